"""The Data tab: an upload, how to read it, what was read, and the files to take away."""

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from factorscope.corpora.speech_corpora import COLUMN_ROLES
from factorscope_dashboard.cards import FULL, Card
from factorscope_dashboard.controls import Button, Choice, Control, Dropper
from factorscope_dashboard.pages.speakers import downloads
from factorscope_dashboard.pages.speakers.base import AUTO, SpeechPage
from factorscope_dashboard.pages.speakers.study import Speech
from factorscope_dashboard.plots.plot import Plot
from factorscope_dashboard.plots.recordings import forms_list, import_report, preview_table
from factorscope_dashboard.uploads import MAX_UPLOAD_BYTES, Upload

if TYPE_CHECKING:
    from factorscope.corpora.speech.recording_files import RecordingsPreview

_COLUMNS = {
    "path": ("File column", "The column that names each recording, from the manifest's folder."),
    "speaker": ("Speaker column", "The column that says who speaks."),
    "phrase": (
        "Phrase column",
        "The column that says what is said. With none, all takes are one phrase.",
    ),
    "gender": ("Gender column", "With this column, men and women are trained and tested apart."),
    "split": (
        "Split column",
        "Background or evaluation. With none, the first half of the speakers train.",
    ),
}
_FORMS = [
    ("Folders", "speaker/phrase/take.wav"),
    ("A manifest", "a table of path, speaker and phrase, with the files it names"),
    ("Kaldi", "wav.scp, utt2spk and text, with the files they name"),
]


def _as_chosen(page: SpeechPage) -> Speech:
    """With only the settings that a preview reads."""
    return replace(page.speech, channel=None, gaussianise=None, audio_channel=None)


def controls(page: SpeechPage) -> Iterator[Control]:
    yield from downloads.controls(page)
    yield Dropper(
        "recordings",
        "Your own recordings, as a zip",
        "WAV, FLAC, Ogg, MP3 or SPHERE, at any rate.",
        action=lambda upload: page.set(corpus=upload.id),
        subject="speakers",
        place="upload",
    )
    if not (own := page.own.get(page["corpus"])):
        return
    if isinstance(own, Upload):
        help = "Removes these recordings from the server, with all that was computed from them."
        yield Button("delete", "Delete this upload", help, action=own.delete, place="upload")
    preview: RecordingsPreview | None = page.learnt("preview", own)
    shared: dict[str, Any] = {"place": "preview", "scope": page["corpus"]}
    for role in COLUMN_ROLES if not preview or preview.form == "manifest" else ():
        found = preview and preview.columns.get(role)
        options = {AUTO: f"found: {found}" if found else "none found"}
        # A column's value is its name after a colon, so no name can be taken for "auto" or "none".
        options |= {
            f":{header}": header for header in (preview.header if preview else ()) if header
        }
        options |= {} if role in ("path", "speaker") else {"none": "no column"}
        yield Choice(
            f"{role}_column",
            *_COLUMNS[role],
            default=AUTO,
            options=options,
            complete=bool(preview),
            **shared,
        )
    channels = page.learnt("channels") or 1
    yield Choice(
        "audio_channel",
        "Audio channel",
        "Which channel of a stereo file holds the speaker. Channels are never mixed.",
        default="",
        options={"": "The loudest", **{str(n): f"Channel {n}" for n in range(1, channels + 1)}},
        complete=bool(page.learnt("channels", _as_chosen(page))),
        **shared,
    )


def cards(page: SpeechPage) -> Iterator[Card]:
    study, catalogue = page.ask_study()
    terms = (
        f"Bring 4 speakers or more, each with {page['enrolment_takes'] + 1} takes of a phrase. "
        f"Up to {MAX_UPLOAD_BYTES // 2**20:,} MB. Only this browser sees what it uploads."
    )
    yield Card("upload", Plot("Bring data in", terms, html=forms_list(_FORMS)))
    yield downloads.card(page, page.source(study, catalogue))
    report = catalogue.card(
        "import-report",
        "What was read",
        lambda read: import_report(read.takes, read.notes),
        source=catalogue.value.takes.name if catalogue.value else "",
        span=FULL,
    )
    preview = list(_preview(page, catalogue.error))
    yield from [report, *preview] if catalogue.error else [*preview, report]


def _preview(page: SpeechPage, said: str) -> Iterator[Card]:
    """With its pickers, unless the files fail to open for the reason that is already `said`."""
    if not (own := page.own.get(page["corpus"])):
        return
    chosen = _as_chosen(page)
    guessed = replace(chosen, columns=())
    first, preview = (page.ask(("recordings", each), each.preview) for each in (guessed, chosen))
    if first.done:
        page.learn("preview", own, first.value)
    if preview.done:
        page.learn("channels", chosen, preview.value.audio_channels)
    if not first.error or first.error != said:
        shown = first if preview.error and first.done else preview
        yield shown.card("preview", "The first rows", preview_table, span=FULL)
