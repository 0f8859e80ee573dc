"""Where a visitor drops files, chooses among their uploads and deletes one."""

from base64 import b64decode
from collections.abc import Mapping
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, ClassVar

import param
from panel.custom import JSComponent

from factorscope.errors import InputError
from factorscope_dashboard.look import look
from factorscope_dashboard.plots.markup import tag
from factorscope_dashboard.ui.widgets import Button, html_pane
from factorscope_dashboard.uploads import GONE, MAX_UPLOAD_BYTES, Transfer, Upload, distinct_labels

if TYPE_CHECKING:
    from factorscope_dashboard.pages.corpus_page import CorpusPage

TERMS = f"Up to {MAX_UPLOAD_BYTES // 2**20:,} MB. Only this browser sees what it uploads."


class Dropper(JSComponent):
    """Declares its files, then sends each chunk when the last is on the server's disk.

    Panel's FileDropper holds whole files in memory, cannot be refused or stopped from Python, and
    does not say which files were dropped together.
    """

    label = param.String()
    reply = param.Dict({}, doc="The `id` of the last message, `more` if wanted, and any `error`.")
    focused = param.Integer(doc="Raise it to move the keyboard's focus here.")

    _esm = look("dropper.js")
    _stylesheets: ClassVar = [look("dropper.css")]


class UploadBox:
    """The uploads of one `subject`, among which the page's menu `setting` chooses."""

    def __init__(self, page: "CorpusPage", setting: str, subject: str) -> None:
        self._page, self._setting, self._subject = page, setting, subject
        self.uploads: dict[str, Upload] = {}
        self.labels: dict[str, str] = {}
        self._transfer: Transfer | None = None
        self._deleting: Upload | None = None

    @property
    def upload(self) -> Upload | None:
        """The one that the menu shows."""
        return self.uploads.get(getattr(self._page, self._setting))

    def settle(self, others: Mapping[str, str]) -> None:
        """Fill the menu with `others`, whose first is the default, and then the uploads."""
        shown = self.upload
        self.uploads = self._page.uploads.of(self._subject)
        self.labels = distinct_labels(self.uploads)
        if shown and shown.id not in self.uploads:  # deleted in another tab
            self._page.notices.append(GONE)
        options = {**others, **{name: f"Yours: {label}" for name, label in self.labels.items()}}
        self._page.adjust(self._setting, options=options, default=next(iter(options)))

    def require(self, value: str) -> None:
        if value.startswith("upload-") and value not in self._page.param[self._setting].objects:
            raise InputError(GONE)

    def controls(self, label: str) -> list[Any]:
        """For a card: the place to drop files, and Delete with its question."""
        self._dropper.label = label
        if self._deleting != self.upload:
            self._deleting = None
        if not (upload := self.upload):
            return [self._dropper]
        name = f"delete-{self._setting}"
        # Delete stays in its place, so the second half of a double click confirms nothing.
        items = [self._dropper, Button(name, "Delete this upload", "", partial(self._ask, upload))]
        if not self._deleting:
            return items
        question = f"Delete {self.labels[upload.id]}, and all that was computed from it?"
        self._question.object = str(tag("p", question, role="alert"))
        confirm = Button(f"{name}-yes", "Yes, delete it", "", partial(self._delete, upload))
        return [*items, self._question, confirm, Button(f"{name}-no", "Keep it", "", self._keep)]

    def abandon(self) -> None:
        """Drop what has come of an unfinished upload."""
        if self._transfer:
            self._transfer.abandon()
        self._transfer = None

    @cached_property
    def _dropper(self) -> Dropper:
        dropper = Dropper(margin=0)  # type: ignore[no-untyped-call]
        dropper.on_msg(self._receive)
        return dropper

    @cached_property
    def _question(self) -> Any:
        return html_pane("")

    def _receive(self, event: Any) -> None:
        upload, error = None, ""
        try:
            upload = self._take(event.data)
        except InputError as refusal:
            error = str(refusal)
        except OSError as fault:
            error = f"The server could not keep the upload: {fault.strerror}."
        if upload or error:
            self.abandon()
        if upload:
            self._page.act(partial(self._page.set, **{self._setting: upload.id}))
        self._dropper.reply = {"id": event.data["id"], "more": bool(self._transfer), "error": error}

    def _take(self, message: dict[str, Any]) -> Upload | None:
        if "chunk" in message and self._transfer:
            return self._transfer.write(b64decode(message["chunk"]))
        self.abandon()
        if "files" in message:
            files = [(str(name), int(size)) for name, size in message["files"]]
            joining = self._upload_to_join([name for name, _ in files])
            self._transfer = self._page.uploads.receive(self._subject, files, joining)
        return None

    def _upload_to_join(self, names: list[str]) -> Upload | None:
        """The upload on show, as it now is on disk, if files of these names belong to it."""
        if not self.upload:
            return None
        shown = self._page.uploads.of(self._subject).get(self.upload.id)
        return shown if shown and self._page.joins(self._setting, shown, names) else None

    def _ask(self, upload: Upload) -> None:
        self._deleting = upload

    def _keep(self) -> None:
        self._deleting = None
        self._dropper.focused += 1  # the button that had the focus is about to go

    def _delete(self, upload: Upload) -> None:
        upload.delete()
        self.uploads.pop(upload.id, None)
        self._keep()
