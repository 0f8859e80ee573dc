"""`factorscope report`: either experiment as one offline HTML file."""

import re
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from factorscope.errors import InputError
from factorscope_dashboard.cli.enrolment import AudioChannel
from factorscope_dashboard.cli.options import (
    Jobs,
    Scheduler,
    Seed,
    column,
    reads_transcripts,
    whole_numbers,
    working,
)
from factorscope_dashboard.cli.outputs import (
    Force,
    check_outputs,
    named_recordings,
    report_output,
)

if TYPE_CHECKING:
    from factorscope_dashboard.report.document import Report

app = typer.Typer()


@app.command()
@reads_transcripts()
def report(
    source: Annotated[str, typer.Argument(help="Any SOURCE of the themes or speakers command.")],
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", help="The file. factorscope-CORPUS.html here, if omitted."),
    ] = None,
    subject: Annotated[
        str | None, typer.Option(help="themes or speakers. Told from the source if omitted.")
    ] = None,
    systems: Annotated[str | None, typer.Option(help="Such as gmm,tmfa. All if omitted.")] = None,
    gaussians: Annotated[
        str | None, typer.Option(help="Themes: UBM sizes, such as 32,64. Speakers: one size.")
    ] = None,
    split: Annotated[str | None, column("The column of the split.")] = None,
    group: Annotated[
        str | None,
        typer.Option(help="Themes: the column of groups. Speakers: male, female, or all to pool."),
    ] = None,
    *,
    reading: dict[str, Any],
    spaces: Annotated[int | None, typer.Option(help="Themes: LDA spaces.")] = None,
    topics: Annotated[int | None, typer.Option(help="Themes: topics in each space.")] = None,
    iterations: Annotated[int | None, typer.Option(help="Themes: Gibbs sweeps.")] = None,
    size: Annotated[str | None, typer.Option(help="Themes: c-vector sizes.")] = None,
    path: Annotated[str | None, column("Speakers: the column of files.")] = None,
    speaker: Annotated[str | None, column("Speakers: the column of speakers.")] = None,
    phrase: Annotated[str | None, column("Speakers: the column of phrases.")] = None,
    gender: Annotated[str | None, column("Speakers: the column of genders.")] = None,
    audio_channel: AudioChannel = None,
    channel: Annotated[float | None, typer.Option(help="Speakers: channel variation.")] = None,
    gaussianise: Annotated[bool | None, typer.Option(help="Speakers: warp the features.")] = None,
    speaker_rank: Annotated[int | None, typer.Option(help="Speakers: speaker factors.")] = None,
    channel_rank: Annotated[int | None, typer.Option(help="Speakers: channel factors.")] = None,
    enrolment_takes: Annotated[int | None, typer.Option(help="Speakers: takes that enrol.")] = None,
    phrase_dependent: Annotated[
        bool | None, typer.Option("--phrase-dependent", help="Speakers: a background per phrase.")
    ] = None,
    paper_table: Annotated[
        bool | None, typer.Option("--paper-table", help="Speakers: add the paper's Table 1.")
    ] = None,
    force: Force = False,
    seed: Seed = 0,
    jobs: Jobs = -1,
    scheduler: Scheduler = None,
) -> None:
    """Write either experiment's figures and tables as one HTML file that works offline."""
    given = {name: value for name, value in locals().items() if value is not None} | reading
    if output:  # before the source is opened
        check_outputs(report_output(output), inputs=[source, given.get("labels_file")], force=force)
    subject = _subject(source, subject, given)
    with working(jobs, scheduler):
        made = _themes(source, given) if subject == "themes" else _speakers(source, given)

    from factorscope.runtime.archive import replacing

    output = _checked_output(made.corpus, given)
    html = made.html().encode(errors="replace")
    with replacing(output) as file:
        file.write(html)
    print(output)


_SWEEP = ("spaces", "topics", "iterations")
_READING = ("text", "label", "id", "labels_file", "header", "sheet", "layout", "language", "wer")
_MODEL = ("speaker_rank", "channel_rank", "enrolment_takes", "phrase_dependent")
_COLUMNS = ("path", "speaker", "phrase", "gender")
_OWN_OPTIONS = {
    "themes": (*_SWEEP, *_READING, "size"),
    "speakers": (*_MODEL, *_COLUMNS, "audio_channel", "channel", "gaussianise", "paper_table"),
}


def _subject(source: str, asked: str | None, given: dict[str, Any]) -> str:
    from factorscope_dashboard.report.subject import subject_of

    if asked not in (None, *_OWN_OPTIONS):
        raise InputError(f"--subject takes themes or speakers, not {asked!r}.")
    used = {s: [name for name in names if name in given] for s, names in _OWN_OPTIONS.items()}
    telling = {"text", "label", "labels_file", "layout", *_COLUMNS}
    named = [s for s, names in used.items() if {*names} & telling]
    subject = asked or (
        named[0] if named and Path(source).exists() else subject_of(source, given.get("encoding"))
    )
    for other, names in used.items():
        if names and other != subject:
            option = names[0].removesuffix("_file").replace("_", "-")
            raise InputError(f"--{option} is for {other}, and this is a report on {subject}.")
    return subject


def _some(given: dict[str, Any], *names: str) -> dict[str, Any]:
    return {name: given[name] for name in names if name in given}


def _numbers(given: dict[str, Any], name: str, usual: Sequence[int]) -> Sequence[int]:
    return whole_numbers(f"--{name}", given[name]) if name in given else usual


def _systems(given: dict[str, Any], every: dict[str, str]) -> list[str]:
    listed = given.get("systems", "all").lower()
    return list(every if listed == "all" else dict.fromkeys(map(str.strip, listed.split(","))))


def _checked_output(corpus: str, given: dict[str, Any], named: Iterable[Path] = ()) -> Path:
    """The file to write, whose usual name is only known once the corpus is read."""
    name = re.sub(r"[^\w.]+", "-", corpus)[:60].strip("-.")
    output: Path = given.get("output", Path(f"factorscope-{name}.html"))
    inputs = [given["source"], given.get("labels_file")]
    check_outputs(report_output(output), inputs=inputs, named=named, force=given["force"])
    return output


def _themes(source: str, given: dict[str, Any]) -> "Report":
    from factorscope.corpora.transcript_sources import load_transcripts
    from factorscope.experiments.themes import settings as themes
    from factorscope.experiments.themes.experiment import ThemeExperiment
    from factorscope.experiments.themes.summary import summarise
    from factorscope_dashboard.report.themes import themes_report

    settings = themes.ThemeSettings(**_some(given, *_SWEEP, "seed"))
    counts = _numbers(given, "gaussians", themes.TABLE_GAUSSIANS)
    request = counts, _numbers(given, "size", themes.TABLE_SIZES), _systems(given, themes.SYSTEMS)
    themes.check_request(*request)
    reading = _some(given, *_READING, "group", "split", "encoding", "seed")
    corpus = load_transcripts(source, **reading)
    print(*corpus.notes, sep="\n", file=sys.stderr)
    _checked_output(corpus.name, given)
    return themes_report(summarise(ThemeExperiment(corpus, settings), *request))


def _speakers(source: str, given: dict[str, Any]) -> "Report":
    from factorscope.corpora.speech_corpora import RecordingOptions
    from factorscope.corpora.utterance_sources import load_utterances
    from factorscope.experiments.speakers.settings import SYSTEMS, SpeakerSettings
    from factorscope_dashboard.report.speakers import speakers_report

    group = given.get("group", "all").lower()
    gaussians, *more = _numbers(given, "gaussians", [SpeakerSettings.gaussians])
    if more:
        raise InputError("For speakers --gaussians takes one number; --paper-table runs several.")
    settings = SpeakerSettings(group=group, gaussians=gaussians, **_some(given, *_MODEL, "seed"))
    systems = [SpeakerSettings(name).system for name in _systems(given, SYSTEMS)]
    options = RecordingOptions(_some(given, *_COLUMNS, "split"), given.get("audio_channel"))
    front = _some(given, "channel", "gaussianise")
    utterances = load_utterances(source, group=group, options=options, **front)
    print(*utterances.notes, sep="\n", file=sys.stderr)
    _checked_output(utterances.name, given, named_recordings(source, options))
    return speakers_report(
        utterances,
        settings,
        systems,
        groups=[group] * ("group" in given),
        gaussianise=given.get("gaussianise"),
        table="paper_table" in given,
    )
