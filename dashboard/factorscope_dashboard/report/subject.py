"""Whether a source holds transcripts or recordings."""

from pathlib import Path, PurePosixPath

from factorscope.corpora.files.bundles import bundle_files, checked_zip, is_bundle
from factorscope.corpora.files.tables import TABLE_SUFFIXES
from factorscope.corpora.speech import recording_files
from factorscope.corpora.speech.audio import AUDIO_SUFFIXES
from factorscope.corpora.speech_corpora import SPEECH_CORPORA
from factorscope.corpora.text import transcript_files
from factorscope.corpora.transcript_sources import TRANSCRIPT_CORPORA, corpus_name
from factorscope.errors import InputError


def subject_of(source: str, encoding: str | None = None) -> str:
    """Either "themes" or "speakers". A table that could be both is refused."""
    if source in SPEECH_CORPORA:
        return "speakers"
    if corpus_name(source):
        return "themes"
    if not (path := Path(source)).exists():
        names = ", ".join(n for n in (*TRANSCRIPT_CORPORA, *SPEECH_CORPORA) if ":" not in n)
        raise InputError(f"{source} is neither a path nor a corpus ({names}).")
    if path.suffix.lower() not in TABLE_SUFFIXES or path.is_dir():
        return "speakers" if any(map(_is_audio, _names(path))) else "themes"
    table = transcript_files.preview(path, encoding=encoding)
    if not any(_is_audio(cell) for row in table.rows for cell in row):
        return "themes"
    if not (table.roles["text"] and table.roles["label"]):
        return "speakers"
    if "speaker" in recording_files.preview(path).columns:
        raise InputError(
            f"{path.name} lists both transcripts with themes and recordings with speakers: "
            "add --subject themes or --subject speakers."
        )
    return "themes"


def _names(path: Path) -> list[str]:
    if path.is_dir():
        return [file.name for file in bundle_files(path)]
    if not is_bundle(path):
        return [path.name]
    with checked_zip(path) as archive:
        return archive.namelist()


def _is_audio(name: str) -> bool:
    file = PurePosixPath(name.lower())
    return file.suffix in AUDIO_SUFFIXES or file.name == "wav.scp"
