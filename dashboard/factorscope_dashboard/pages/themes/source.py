"""Where a page's transcripts come from, and what the readers say of them, in the page's words."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from factorscope.corpora.transcript_sources import load_transcripts
from factorscope.errors import InputError
from factorscope.runtime.cache import StageCache
from factorscope_dashboard.serving.jobs import JOBS, QueueingCache
from factorscope_dashboard.serving.memory import bytes_in
from factorscope_dashboard.uploads import Upload, paths_hidden

if TYPE_CHECKING:
    from factorscope.corpora.text.transcript_files import Preview
    from factorscope.corpora.text.transcripts import Transcripts

SHEET = "to-label"  # starts the file name of each sheet that the Review tab gives out

# The readers name options of the command line, where a page has menus.
_MENUS = {
    'give --label ""': "choose “no column” as the Theme column",
    'give --id ""': "choose “no column” as the Id column",
    "--label can": "the Theme column menu can",
    "to --turns-of": "in the menu Turns of",
    "--layout ": "Layout: ",
    "say --header": "choose Header: yes",
    "--encoding overrides": "the Encoding menu overrides",
    "--encoding ": "Encoding: ",
    "run factorscope suggest": "open the Review tab",
}


def in_page_words(message: str) -> str:
    for option, menu in _MENUS.items():
        message = message.replace(option, menu)
    return message


@contextmanager
def _errors_for_a_page() -> Iterator[None]:
    try:
        with paths_hidden():
            yield
    except InputError as error:
        raise InputError(in_page_words(str(error))) from error


def is_sheet(name: str) -> bool:
    return bool(re.fullmatch(rf"{SHEET}.*\.(csv|tsv|xlsx)", name.casefold()))


@dataclass(frozen=True)
class Source:
    """The arguments of `load_transcripts`."""

    where: str | Path | Upload
    options: tuple[tuple[str, Any], ...] = ()
    version: int = 0  # of a notebook's own path

    @property
    def cache(self) -> StageCache:
        return self.where.cache if isinstance(self.where, Upload) else QueueingCache()

    def arguments(self) -> tuple[str | Path, dict[str, Any]]:
        """With the paths of an upload's files, which a browser knows by name alone.

        Its filled-in sheets add their labels, the latest last.
        """
        options = dict(self.options)
        if not isinstance(self.where, Upload):
            return self.where, options
        files = self.where.files
        others = [file for file in files if not is_sheet(file.name)] or files
        chosen = [file for file in others if file.name == options.get("labels_file")]
        sheets = sorted({*files} - {*others}, key=lambda file: (file.stat().st_mtime_ns, file))
        options["labels_file"] = [*chosen, *sheets] or None
        return others[0] if len(others) == 1 else self.where.folder, options

    def preview(self) -> "Preview":
        from factorscope.corpora.text.transcript_files import preview

        where, options = self.arguments()
        with _errors_for_a_page():
            return preview(where, rows=6, **options)

    def load(self) -> "Transcripts":
        corpus: Transcripts | None = JOBS.workspace.get(self)
        if corpus is None:
            where, options = self.arguments()
            with _errors_for_a_page():
                corpus = load_transcripts(where, **options, cache=self.cache)
            corpus = replace(corpus, notes=list(map(in_page_words, corpus.notes)))
            if isinstance(self.where, Upload):  # several files are named after their folder
                old, new = self.where.id, self.where.label
                name, *notes = (text.replace(old, new) for text in (corpus.name, *corpus.notes))
                corpus = replace(corpus, name=name, notes=notes)
            corpus = JOBS.workspace.keep(self, corpus, bytes_in(corpus))
        return corpus
