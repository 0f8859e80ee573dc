"""The settings that say how the visitor's own recordings are read."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any, ClassVar

from factorscope.corpora.speech_corpora import COLUMN_ROLES, TIME_ROLES, TIME_UNITS
from factorscope_dashboard.pages.corpus_page import (
    AUTO,
    column_menu,
    column_name,
    encoding_menu,
    header_menu,
)
from factorscope_dashboard.pages.speakers.base import YES_OR_NO, SpeechPage
from factorscope_dashboard.pages.speakers.study import Speech
from factorscope_dashboard.serving.requests import Answer
from factorscope_dashboard.ui.settings import Result, menu

if TYPE_CHECKING:
    from factorscope.corpora.speech.recording_files import RecordingsPreview

ROLES = COLUMN_ROLES + TIME_ROLES
MANIFEST_SETTINGS = (*(f"{role}_column" for role in ROLES), "time_unit", "header")
_NEEDED = {"path": "the files", "speaker": "the speakers", "phrase": "the phrases, if any"}


class ReadingPage(SpeechPage):
    reading_settings: ClassVar = (*MANIFEST_SETTINGS, "encoding", "audio_channel")

    path_column = column_menu(
        "File column", "The column that names each recording, from the manifest's folder."
    )
    speaker_column = column_menu("Speaker column", "The column that says who speaks.")
    phrase_column = column_menu(
        "Phrase column", "The column that says what is said. With none, all takes are one phrase."
    )
    gender_column = column_menu(
        "Gender column", "With this column, men and women are trained and tested apart."
    )
    split_column = column_menu(
        "Split column", "Background or evaluation. With none, the first half of the speakers train."
    )
    start_column = column_menu("Start column", "Where a take starts, if it is part of a file.")
    end_column = column_menu("End column", "Where it ends. With none, at the end of its file.")
    time_unit = menu(
        {AUTO: "by the header"} | {unit: unit for unit in TIME_UNITS},
        "Time unit",
        "That of starts and ends: seconds, unless a header such as start_ms says otherwise.",
    )
    header = header_menu()
    encoding = encoding_menu()
    audio_channel = menu(
        {"": "The loudest"},
        "Audio channel",
        "Which channel of a stereo file holds the speaker. Channels are never mixed.",
    )

    preview = Result("The first rows of the visitor's own recordings.")

    def settle(self) -> None:
        super().settle()
        preview: RecordingsPreview | None = self.recall(("recordings", self._previewed()))
        columns = preview.header if preview else None
        for role in ROLES:
            found = preview.columns.get(role) if preview else None
            optional = role not in ("path", "speaker")
            self.adjust_column(f"{role}_column", columns, found, optional=optional)
        count = preview.audio_channels if preview else 0
        channels = {str(number): f"Channel {number}" for number in range(1, count + 1)}
        # Until its columns are chosen, a manifest's files have not been looked at.
        known = bool(preview and not self._missing_columns(preview))
        self.adjust("audio_channel", options={"": "The loudest", **channels}, complete=known)

    def file_options(self) -> dict[str, Any]:
        chosen = self.reading if self.corpus in self.own else {}
        columns = ((role, chosen.get(f"{role}_column")) for role in ROLES)
        channel = chosen.get("audio_channel", "")
        return {
            "columns": tuple((role, column_name(value)) for role, value in columns if value),
            "audio_channel": int(channel) if channel.isdecimal() else None,
            "encoding": chosen.get("encoding"),
            "time_unit": chosen.get("time_unit"),
            "header": YES_OR_NO.get(chosen.get("header", AUTO)),
        }

    def request(self) -> None:
        """Recordings whose columns are yet to be chosen are not read, so nothing fails."""
        self.preview, self.question = Answer(None, "done"), ""
        if self.corpus in self.own:
            previewed = self._previewed()
            self.preview = self.ask(("recordings", previewed), previewed.preview)
            self.question = self._missing_columns(self.preview.value)
        ready = Answer(None, "failed", self.question) if self.question else self.preview
        self.catalogue = self.ask_catalogue(self.study, ready)

    def _previewed(self) -> Speech:
        """With only the settings that a preview reads."""
        return replace(self.speech, channel=None, gaussianise=None, audio_channel=None)

    def _missing_columns(self, preview: "RecordingsPreview | None") -> str:
        if not preview or preview.form != "manifest":
            return ""
        spare = set(preview.header) - {*preview.columns.values(), ""}
        missing = [
            what
            for role, what in _NEEDED.items()
            if role not in preview.columns
            and getattr(self, f"{role}_column") == AUTO
            and (spare or role != "phrase")
        ]
        return f"Which column holds {', and which '.join(missing)}?" if missing else ""
