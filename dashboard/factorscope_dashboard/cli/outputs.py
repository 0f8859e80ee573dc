"""The check that every command makes before its work: no output may destroy anything."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain
from os.path import realpath
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from factorscope.errors import InputError
from factorscope.runtime.outputs import Output, text_output

if TYPE_CHECKING:
    from factorscope.corpora.speech_corpora import RecordingOptions

Force = Annotated[
    bool,
    typer.Option("--force", help="Replace a file of another kind, or enrolled speakers."),
]

_KALDI_INDEXES = ("wav.scp", "text")  # these are read with the files beside them


def table_output(
    path: Path | None, header: Sequence[str], optional: Sequence[str] = ()
) -> Output | None:
    start = ",".join(header) + rf"(,{','.join(optional)})?\r?\n"
    return text_output(path, "a table that this command wrote", start) if path else None


def report_output(path: Path) -> Output:
    title = r"<title>.* · (Theme identification|Speaker verification)</title>"
    return text_output(path, "a factorscope report", rf"(?s)<!DOCTYPE html>.*{title}")


def check_outputs(
    *outputs: Output | None,
    inputs: Sequence[Path | str | list[Path] | None],
    named: Iterable[Path] = (),
    force: bool,
) -> None:
    """Refuse an output that is an input, even by force, and one that its own check refuses.

    inputs  the files and folders given to the command
    named   the files that those name in turn, which are only listed if an output exists
    """
    wanted = list(filter(None, outputs))
    places = [Path(realpath(output.path)) for output in wanted]
    for output, place in zip(wanted, places, strict=True):
        if sum(other.is_relative_to(place) for other in places) > 1 and not place.is_dir():
            raise InputError(f"Writing {output.path} would replace another file of this command.")
    if existing := {_identity(output.path): output for output in wanted if output.path.is_file()}:
        lists = (one if isinstance(one, list) else [one] for one in inputs)
        given = [Path(path) for path in chain(*lists) if path]
        # What an earlier run left in a source folder is no input.
        foreign = {identity: output for identity, output in existing.items() if output.loss()}
        _refuse(existing, chain(given, named))
        if foreign:
            _refuse(foreign, _inside(given))
    for output in wanted:
        output.check(force)


def named_recordings(source: str, options: "RecordingOptions") -> Iterator[Path]:
    """The audio files of a speech source, wherever its manifest or wav.scp says that they are."""
    from factorscope.corpora.speech.recording_files import listed_recordings
    from factorscope.corpora.speech_corpora import speech_corpus_name

    path = Path(source)
    if path.exists() and path.suffix.lower() != ".zip" and not speech_corpus_name(source):
        with listed_recordings(path, options) as found:
            yield from (recording.path for recording in found.recordings.values())


def _identity(path: Path) -> tuple[int, int] | None:
    """The same under every name of a file: links of both kinds, and any letter case."""
    with suppress(OSError, ValueError):
        status = path.stat()
        return status.st_dev, status.st_ino
    return None


def _inside(sources: list[Path]) -> Iterator[Path]:
    from factorscope.corpora.files.bundles import bundle_files

    for source in sources:
        if source.is_dir():
            yield from bundle_files(source)
        elif source.name in _KALDI_INDEXES and source.exists():
            yield from source.parent.iterdir()


def _refuse(outputs: dict[tuple[int, int] | None, Output], inputs: Iterable[Path]) -> None:
    for path in inputs:
        if output := outputs.get(_identity(path)):
            raise InputError(
                f"Writing {output.path} would replace {path}, which is among this command's "
                "inputs: choose another name."
            )
