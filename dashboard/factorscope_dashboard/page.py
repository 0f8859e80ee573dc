"""What every page shares. A page lists its controls and cards for the settings as they now are."""

import asyncio
import base64
import io
import time
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import replace
from functools import partial
from threading import RLock, Timer
from typing import Any, ClassVar
from urllib.parse import urlencode

import panel as pn
from panel.io.state import set_curdoc

from factorscope.corpora.files.tables import write_csv
from factorscope.errors import InputError
from factorscope_dashboard.asking import Requests
from factorscope_dashboard.board import Board
from factorscope_dashboard.cards import FULL, Answer, Card
from factorscope_dashboard.controls import HIDDEN, Button, Choice, Control, Dropper, Slider
from factorscope_dashboard.plots.plot import Plot
from factorscope_dashboard.serving.jobs import Work, sentence_for
from factorscope_dashboard.uploads import Transfer, Uploads

PROGRESS_SECONDS = 0.2  # between news of unfinished work


class Page(pn.viewable.Viewer):
    """Shown by the dashboard, or alone in a notebook cell: `ThemesPage(corpus="multidogo")`."""

    title: ClassVar[str] = ""
    tabs: ClassVar[Mapping[str, str]] = {}  # value -> label; the choice is the setting "tab"

    def __init__(self, *, visitor: str = "notebook", **settings: Any) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self.visitor, self.uploads = visitor, Uploads(visitor)
        self.notices: list[str] = []  # shown until the visitor's next move
        self.address: str | None = None  # the page's name in the URL, if the URL is ours to write
        self._values: dict[str, Any] = {}
        self._controls: dict[str, Control] = {}
        self._requests = Requests(self._hear_news, visitor)
        self._boards: list[Board] = []
        self._cards: dict[str, Card] = {}
        self._downloads: dict[Hashable, tuple[str, Work]] = {}
        self._transfer: Transfer | None = None
        self._lock = RLock()
        self._schedule: Callable[[Callable[[], None]], object] = _scheduler()
        self._held = self._news_due = False
        self._last_news = 0.0
        if refusals := self._take(settings):
            raise InputError(refusals[0])

    # What a page defines. Both run on the event loop after every change, so must be quick.

    def controls(self) -> Iterable[Control]:
        """Yield them in order: each may depend on the values of those before it."""
        return ()

    def cards(self) -> Iterable[Card]:
        raise NotImplementedError

    # What a page uses.

    def __getitem__(self, name: str) -> Any:
        return self._values[name]

    def get(self, name: str, default: Any = None) -> Any:
        return self._values.get(name, default)

    def moved(self) -> dict[str, Any]:
        """The settings that a link must carry: those that are not at their defaults."""
        return {
            name: self[name]
            for name, control in self._controls.items()
            if control.in_url and self[name] != control.default
        }

    def nearest_stop(self, name: str, value: float) -> float:
        slider = self._controls[name]
        assert isinstance(slider, Slider)
        return min(slider.stops, key=lambda stop: abs(stop - value))

    def set(self, **settings: Any) -> None:
        """Move controls."""
        with self._lock:
            refusals = self._take(settings)
            self.refresh()
        if refusals:
            raise InputError(refusals[0])

    def ask(
        self, key: Hashable, work: Work, *, long: bool = False, after: Answer | None = None
    ) -> Answer:
        """From `cards`: the result of `work`, which `key` names among all visitors' jobs.

        It runs on another thread, so bind its arguments now. A `long` job has a lane of its own.
        Until `after` is done, it can only be recalled.
        """
        return self._requests.ask(key, work, long, after)

    def ask_each(self, asks: Mapping[Any, Callable[..., Answer]], after: Answer) -> Answer:
        """Call each `ask(after=)` so that they run in turn. The value holds those that are done."""
        values, waiting = {}, None
        for name, ask in asks.items():
            answer = ask(after=waiting or after)
            if answer.done:
                values[name] = answer.value
            waiting = waiting or (None if answer.done else answer)
        return replace(waiting, value=values or None) if waiting else Answer(values, "done")

    def recall(self, key: Hashable) -> Any:
        """From `controls`: a finished job's result, or None."""
        job = self._requests.find(key)
        return job.value if job and job.done else None

    def wish(self, key: Hashable, work: Work) -> None:
        """From `cards`: compute this in idle time, as it may be asked for next."""
        self._requests.wish(key, work)

    def download(self, filename: str, key: Hashable, work: Callable[[], bytes]) -> None:
        """Make a file as a job, then hand it to the browser."""
        self._downloads[key] = filename, work

    def follow_link(self, address: str, query: Mapping[str, str]) -> None:
        """Take what is good of a URL's settings, and say what is not."""
        self.address = address
        self.notices = [f"{refusal} The link's value is ignored." for refusal in self._take(query)]

    def refresh(self) -> None:
        in_one_message = pn.io.hold if pn.state.curdoc and pn.state.loaded else nullcontext
        with self._lock, in_one_message():
            if not self._boards:
                return
            self._take({})
            with self._requests.round(held=self._held), self._faults_as_notices():
                self._cards = {}
                self._cards = {card.name: card for card in self.cards()}
                self._deliver_downloads()
            shown = [control for control in self._controls.values() if control.place != HIDDEN]
            frame = {
                "title": self.title,
                "tabs": list(self.tabs.items()),
                "controls": [control.describe() for control in shown],
            }
            view = {"settings": self._values, "notices": self.notices, "url": self._url()}
            for board in self._boards:
                board.present(frame, view, list(self._cards.values()))
            self._show_status()

    def close(self) -> None:
        with self._lock, self._requests.round():
            self._boards.clear()
            self._cards.clear()
            self._abandon_transfer()

    def __panel__(self) -> Board:
        if not pn.state.curdoc and not pn.extension._loaded:
            pn.extension(inline=True)
        with self._lock:
            self._boards.append(board := Board(self._receive))
            self.refresh()
        return board

    def _take(self, settings: Mapping[str, Any]) -> list[str]:
        """Settle every control's value, in order. Gives a sentence for each one refused."""
        old, before, refusals = self._values, self._controls, []
        self._values, self._controls = {}, {}
        for control in self._all_controls():
            name = control.name
            self._controls[name], self._values[name] = control, control.default
            # A value that was left at its default follows the default.
            if (
                (was := before.get(name))
                and was.scope == control.scope
                and old[name] != was.default
            ):
                with suppress(InputError):
                    self._values[name] = control.parse(old[name])
            try:
                if name in settings:
                    self._values[name] = control.parse(settings[name])
            except InputError as error:
                refusals.append(str(error))
        unknown = [name for name in settings if name not in self._controls]
        return refusals + [f"There is no setting {name[:40]!r} here." for name in unknown[:3]]

    def _all_controls(self) -> Iterable[Control]:
        if self.tabs:
            yield Choice(
                "tab", "The tab", "", options=self.tabs, default=next(iter(self.tabs)), place=HIDDEN
            )
        yield from self.controls()

    @contextmanager
    def _faults_as_notices(self) -> Iterator[None]:
        """Whatever goes wrong, the browser gets an answer and the controls go on working."""
        try:
            yield
        except Exception as error:
            self.notices = [sentence_for(error)]

    def _url(self) -> str | None:
        if self.address is None:
            return None
        return "?" + urlencode({"page": self.address, **self.moved()}, safe=":,")

    def _show_status(self) -> None:
        for board in self._boards:
            board.write(status=self._requests.status())

    def _deliver_downloads(self) -> None:
        for key, (filename, work) in list(self._downloads.items()):
            answer = self.ask(key, work)
            if answer.done:
                self._send_file(filename, answer.value)
            elif answer.error:
                self.notices = [answer.error]
            if answer.state != "computing":
                del self._downloads[key]

    def _send_file(self, filename: str, content: bytes) -> None:
        self._boards[-1].send(file=filename, content=base64.b64encode(content).decode())

    def _hear_news(self, result: bool) -> None:
        """From a job's thread. Mere progress is passed on a few times a second."""
        if self._news_due:
            return
        now = time.monotonic()
        if result or now - self._last_news > PROGRESS_SECONDS:
            self._news_due, self._last_news = True, now
            self._schedule(self._show_news)

    def _show_news(self) -> None:
        with self._lock:
            self._news_due = False
            if self._requests.has_news():
                self.refresh()
            else:
                self._show_status()

    def _receive(self, board: Board, message: dict[str, Any]) -> None:
        with self._lock:
            board.heard = message["number"]
            self._held = bool(message.get("held"))
            self.notices = []
            with self._faults_as_notices():
                self._act(board, message)
            if message["do"] != "chunk" or not self._transfer:
                self.refresh()

    def _act(self, board: Board, message: dict[str, Any]) -> None:
        control = self._controls.get(message.get("control", ""))
        card = self._cards.get(message.get("card", ""))
        match message["do"]:
            case "set":
                self.notices = self._take(message["settings"])
            case "cancel":
                self._requests.cancel()
            case "resume":
                self._requests.resume()
            case "press" if isinstance(control, Button) and not control.disabled:
                control.action()
            case "upload" | "chunk" if isinstance(control, Dropper):
                self._take_upload(board, control, message)
            case "csv" if card:
                write_csv(text := io.StringIO(newline=""), *board.plot_of(card.name).rows())
                self._send_file(
                    f"{board.file_stem(card.name)}.csv", text.getvalue().encode("utf-8-sig")
                )
            case "pick" | "tap" | "select" | "close" as event if card:
                if handler := getattr(card, f"on_{event}"):
                    handler(*message["with"])

    def _take_upload(self, board: Board, dropper: Dropper, message: dict[str, Any]) -> None:
        try:
            if message["do"] == "upload":
                self._abandon_transfer()
                self._transfer = self.uploads.receive(dropper.subject, message["files"])
            elif self._transfer and (
                upload := self._transfer.write(base64.b64decode(message["content"]))
            ):
                self._transfer = None
                dropper.action(upload)
        except OSError as error:
            self._abandon_transfer()
            raise InputError(f"The server could not keep the upload: {error.strerror}.") from error
        except InputError:
            self._abandon_transfer()
            raise
        finally:
            board.send(more=self._transfer is not None)

    def _abandon_transfer(self) -> None:
        if self._transfer:
            self._transfer.abandon()
        self._transfer = None


def _scheduler() -> Callable[[Callable[[], None]], object]:
    """How another thread gets a call made where this session or notebook expects it."""
    document: Any = pn.state.curdoc
    if document and document.session_context:
        # Asked of the server, since Bokeh 3.10 builds a session on a thread that has no loop.
        server_loop = document.session_context.server_context.application_context.io_loop

        def with_document(call: Callable[[], None]) -> None:
            with set_curdoc(document):
                call()

        def on_loop(call: Callable[[], None]) -> None:
            if document.session_context:
                document.add_next_tick_callback(partial(with_document, call))

        return partial(server_loop.add_callback, on_loop)
    try:
        return asyncio.get_running_loop().call_soon_threadsafe
    except RuntimeError:
        return lambda call: Timer(0, call).start()


class Figures(Page):
    """Plots in a notebook cell, with their legends, captions and downloads."""

    def __init__(self, *plots: Plot, source: str = "") -> None:
        self._plots, self._source = plots, source
        super().__init__()

    def cards(self) -> Iterable[Card]:
        for number, plot in enumerate(self._plots, 1):
            yield Card(f"figure-{number}", plot, source=self._source, span=FULL)
