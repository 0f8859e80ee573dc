"""What every page shares: settings that are Parameters, jobs that follow them, and cards."""

import asyncio
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from typing import Any, ClassVar
from urllib.parse import urlencode

import panel as pn
import param
from bokeh.document import Document
from panel.io.state import set_curdoc

from factorscope.errors import InputError
from factorscope_dashboard.plots.notebook import KERNEL_LOCK, load_in_notebook, styles_inline
from factorscope_dashboard.plots.notes import Plot
from factorscope_dashboard.serving.clock import Clock
from factorscope_dashboard.serving.jobs import JOBS, Work, sentence_for
from factorscope_dashboard.serving.requests import Answer, Requests
from factorscope_dashboard.ui.cards import FULL, Card
from factorscope_dashboard.ui.compare import same
from factorscope_dashboard.ui.page_view import PageView
from factorscope_dashboard.ui.settings import Result, Slider, Text, as_text, by_label, parse

PROGRESS_SECONDS = 0.2  # between looks at unfinished work
NUDGE_SECONDS = 0.1  # after a refresh
REST_SECONDS = 0.25  # a slider or a text that has not changed for so long has been let go

# Setting a `Result` to what it was must not wake those who watch it.
param.parameterized.Comparator.equalities[Answer] = lambda a, b: same(vars(a), vars(b))


class Tab(param.Parameterized):
    """A part of a page with jobs and cards of its own. Only the open tab is asked for them."""

    label: ClassVar[str]

    def __init__(self, page: Any) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self.page = page

    def request(self) -> None:
        """As `Page.request`."""

    def cards(self) -> Iterable[Card]:
        raise NotImplementedError


class Page(pn.viewable.Viewer):
    """Shown by the dashboard, or alone in a notebook cell: `ThemesPage(corpus="multidogo")`.

    After every change of a setting and every result of a job, it runs `settle`, `request`, and
    then `sidebar` and `cards`. They run on the event loop, so must be quick.
    """

    title: ClassVar[str] = ""
    tab_classes: ClassVar[Mapping[str, type[Tab]]] = {}
    figure_of: ClassVar[Mapping[str, str]] = {}  # setting -> the card that a phone shows for it
    takes_clicks: ClassVar[bool] = True  # on the buttons in its cards
    tab: Any = param.Selector(objects=[""], label="The tab")

    def __init__(self, *, visitor: str = "notebook", **settings: Any) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self.visitor = visitor
        self.notices: list[str] = []  # shown until the visitor's next move
        self.address: str | None = None  # the page's name in the URL, if the URL is ours to write
        self.tabs = {name: tab(self) for name, tab in self.tab_classes.items()}
        self._requests = Requests(self._wake, visitor)
        self._views: list[PageView] = []
        self._scopes: dict[str, Hashable] = {}
        self._clock: Clock | None = None
        self._depth = 0  # of nested `_changing` blocks
        self._moves = self._refreshes = 0  # counted, so that only the latest one's timer acts
        self._held = False  # a slider is being dragged, or a text typed
        self._look_due = False  # `_look_at_jobs` is scheduled
        if self.tabs:
            self.adjust(
                "tab", options={name: name for name in self.tabs}, default=next(iter(self.tabs))
            )
        self.set(**settings)
        self.param.watch(self._assigned, self.setting_names)

    # What a page defines.

    def settle(self) -> None:
        """`adjust` the settings whose options, limits or defaults depend on others."""

    def request(self) -> None:
        """`ask` for the jobs that the settings call for, and keep their answers in `Result`s."""
        if self.tabs:
            self.tabs[self.tab].request()

    def sidebar(self) -> Iterable[Any]:
        """Names of settings, `Heading`s, `Button`s, `Download`s or any Panel objects."""
        return ()

    def more_settings(self) -> Iterable[Any]:
        """The same, folded away."""
        return ()

    def disabled(self) -> Collection[str]:
        """The names of the settings and buttons that are greyed."""
        return ()

    def cards(self) -> Iterable[Card]:
        return self.tabs[self.tab].cards()

    # Settings.

    @property
    def setting_names(self) -> list[str]:
        """In the order of their declaration: each may depend on those before it."""
        return [n for n in self.param if n != "name" and not isinstance(self.param[n], Result)]

    def set(self, **settings: Any) -> None:
        """Change settings together. Those that are refused raise an `InputError`."""
        with self._changing():
            refusals = self._take(settings)
        if refusals:
            raise InputError(refusals[0])

    def moved(self) -> dict[str, Any]:
        """The settings that a link must carry: those that are not at their defaults."""
        return {
            name: getattr(self, name)
            for name in self.setting_names
            if getattr(self, name) != self.param[name].default
            and not getattr(self.param[name], "private", False)
        }

    def link(self) -> str | None:
        if self.address is None:
            return None
        moved = {name: as_text(value) for name, value in self.moved().items()}
        return "?" + urlencode({"page": self.address, **moved}, safe=":,")

    def follow_link(self, query: Mapping[str, str]) -> None:
        """Take what is good of a URL's settings, and say what is not. The rest are reset."""
        with self._changing():
            for name in self.moved().keys() - query.keys():
                setattr(self, name, self.param[name].default)
            refusals = self._take({name: v for name, v in query.items() if name != "page"})
            self.notices += [f"{refusal} The link's value is ignored." for refusal in refusals]

    def adjust(
        self,
        name: str,
        *,
        scope: Hashable = None,
        options: Mapping[str, str] | None = None,
        complete: bool = True,
        **slots: Any,
    ) -> None:
        """From `settle`: change a setting's `default`, `bounds`, `stops` or menu `options`.

        Its value returns to the default if it was there, is no longer allowed, or if `scope` has
        changed. While a menu is not `complete`, a link may name any value.
        """
        setting, value = self.param[name], getattr(self, name)
        keep = self._scopes.get(name, scope) == scope and value != setting.default
        unchecked = options is not None and not setting.check_on_set
        self._scopes[name] = scope
        if options is not None:
            listed = options if complete or not keep else {value: value, **options}
            slots |= {"objects": by_label(listed), "check_on_set": complete}
        for slot, content in slots.items():
            setattr(setting, slot, content)
        try:
            value = parse(setting, value) if keep else setting.default
        except InputError as refusal:
            value = setting.default
            if unchecked:
                self.notices.append(f"{refusal} The link's value is ignored.")
        setattr(self, name, value)

    def nearest_stop(self, name: str, value: float) -> float:
        return float(min(self.param[name].stops, key=lambda stop: abs(stop - value)))

    def _take(self, settings: Mapping[str, Any]) -> list[str]:
        """Assign the valid settings, in order. Returns a message for each that is refused."""
        names, refusals = self.setting_names, []
        for name in names:
            if name in settings:
                self.settle()
                try:
                    setattr(self, name, self.parse(name, settings[name]))
                except InputError as error:
                    refusals.append(str(error))
        self.settle()
        unknown = [name for name in settings if name not in names]
        return refusals + [f"There is no setting {name[:40]!r} here." for name in unknown[:3]]

    def parse(self, name: str, value: Any) -> Any:
        return parse(self.param[name], value)

    # Jobs.

    def ask(
        self, key: Hashable, work: Work, *, long: bool = False, after: Answer | None = None
    ) -> Answer:
        """From `request`: the result of `work`, which `key` names among all visitors' jobs.

        It runs on another thread, so bind its arguments now. A `long` job has a lane of its own.
        Until `after` is done, it can only be recalled.
        """
        return self._requests.ask(key, work, long, after)

    def recall(self, key: Hashable) -> Any:
        """A finished job's result, or None. It starts nothing."""
        job = self._requests.find(key)
        return job.value if job and job.done else None

    def prefetch(self, key: Hashable, work: Work) -> None:
        """From `request`: compute this in idle time, as it may be asked for next."""
        self._requests.prefetch(key, work)

    async def fetch(self, key: Hashable, work: Callable[[], bytes]) -> bytes:
        """For a `Download`: make a file as a job. If it fails, a notice says why."""
        loop, news = asyncio.get_running_loop(), asyncio.Event()

        def watcher(result: bool) -> None:
            loop.call_soon_threadsafe(news.set)

        job = JOBS.watch(key, work, watcher, visitor=self.visitor)
        while not job.done:
            await news.wait()
            news.clear()
        if job.error:
            self.act(partial(self.notices.append, job.error))
            raise asyncio.CancelledError  # so that Panel sends no file
        content: bytes = job.value
        return content

    def cancel(self) -> None:
        self._requests.cancel()

    def resume(self) -> None:
        self._requests.resume()

    # Showing it.

    def __panel__(self) -> Any:
        load_in_notebook()
        view = PageView(self)
        self._views.append(view)
        self.refresh(view)
        return view.frame

    def connect(self, kept: Mapping[str, Any]) -> None:
        """A browser has drawn the page. `kept` is what was typed before it lost its connection."""
        self._clock = Clock()
        with self._changing():
            self._take(kept)

    def act(self, action: Callable[[], object]) -> None:
        """Carry out what the visitor did, and show what follows."""
        self.notices.clear()
        with self._changing(), self._faults_as_notices():
            action()

    def move(self, name: str, value: Any) -> None:
        """From a widget. While a slider or a text keeps changing, no new job starts."""
        setting = self.param[name]
        if self._clock and isinstance(setting, Slider | Text):
            self._held = True
            self._moves += 1
            self._clock.later(REST_SECONDS, partial(self._let_go, self._moves))
            if isinstance(setting, Slider) and setting.scale.scrub:
                with self._changing(refresh=False):  # the browser has drawn it already
                    self._take({name: value})
                self._show_status()
                return
        self.act(partial(self.set, **{name: value}))

    def refresh(self, new_view: PageView | None = None) -> None:
        if not self._views:
            return
        views = [view for view in self._views if view.connected or view is new_view]
        cards: list[Card] = []
        cells = [view.cell_document for view in views if view.cell_document]
        with self._changing(refresh=False), styles_inline(cells), pn.io.hold():
            with self._faults_as_notices():
                self._request_until_settled()
                cards = list(self.cards())
            for view in views:
                try:
                    view.update(cards, self._requests.status(self._held))
                except Exception as error:  # the controls must go on working
                    self.notices.append(sentence_for(error))
                    view.update([], self._requests.status(self._held))
        self._push()
        self._refreshes += 1
        if self._clock:
            self._clock.later(NUDGE_SECONDS, partial(self._nudge, self._refreshes))

    def forget(self, view: PageView) -> None:
        self._views = [other for other in self._views if other is not view]
        if not self._views:
            self.close()

    def close(self) -> None:
        with self._requests.round():  # which asks for nothing, and so leaves every job
            self._views.clear()

    def _request_until_settled(self) -> None:
        """An answer can change a menu or a default, and so what there is to ask for."""
        self.settle()
        before = None
        while before != (values := [getattr(self, name) for name in self.setting_names]):
            before = values
            with self._requests.round(held=self._held):
                self.request()
            self.settle()

    @contextmanager
    def _changing(self, *, refresh: bool = True) -> Iterator[None]:
        """However many settings change within it, the page is refreshed once, at the end."""
        # In a notebook, what is bound to a setting lies in another cell's document. With this one
        # current, Panel would share stylesheets between the two, which Bokeh refuses.
        in_cell = any(view.cell_document for view in self._views)
        with KERNEL_LOCK, set_curdoc(Document() if in_cell else None):
            self._depth += 1
            try:
                yield
            finally:
                self._depth -= 1
            if refresh and not self._depth:
                self.refresh()

    @contextmanager
    def _faults_as_notices(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            self.notices.append(sentence_for(error))

    def _assigned(self, *events: Any) -> None:
        with KERNEL_LOCK:
            if not self._depth:
                self.refresh()

    def _let_go(self, move: int) -> None:
        if move == self._moves:
            self._held = False
            self.refresh()

    def _wake(self, result: bool) -> None:
        """From a job's thread. A result is shown at once, mere progress a few times a second."""
        if self._clock and (result or not self._look_due):
            self._look_due = True
            self._clock.later(0 if result else PROGRESS_SECONDS, self._look_at_jobs)

    def _look_at_jobs(self) -> None:
        self._look_due = False
        if self._requests.has_news():
            self.refresh()
        else:
            self._show_status()

    def _nudge(self, refresh: int) -> None:
        """Panel can keep back a message queued during an earlier write, until another follows."""
        if refresh == self._refreshes:
            for view in self._views:
                if view.connected and not view.cell_document:
                    view.state.nudge = refresh

    def _show_status(self) -> None:
        for view in self._views:
            if view.connected:
                view.state.status = self._requests.status(self._held)

    def _push(self) -> None:
        """In a notebook, changes to Bokeh's own models wait for this."""
        pn.io.push_notebook(*(view.frame for view in self._views if view.connected))


class Figures(Page):
    """Plots in a notebook cell, with their legends, captions and downloads."""

    takes_clicks = False

    def __init__(self, *plots: Plot, source: str = "") -> None:
        self._plots, self._source = plots, source
        super().__init__()

    def cards(self) -> Iterable[Card]:
        for number, plot in enumerate(self._plots, 1):
            yield Card(f"figure-{number}", partial(_itself, plot), source=self._source, span=FULL)


def _itself(plot: Plot) -> Plot:
    return plot
