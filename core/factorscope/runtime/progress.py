"""Progress and cancellation, carried by the context so that the maths needs no extra arguments."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from threading import Event

Listener = Callable[[str, int, int], None]  # stage, steps done, steps in all (0 if unknown)

_listener: ContextVar[Listener | None] = ContextVar("listener", default=None)
_stops: ContextVar[tuple[Event, ...]] = ContextVar("stops", default=())


class Cancelled(Exception):
    """Raised inside work that was asked to stop."""


@contextmanager
def listening(listener: Listener | None) -> Iterator[None]:
    """Send the block's reports to `listener`, from whichever thread makes them."""
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


@contextmanager
def cancellable(stop: Event) -> Iterator[None]:
    """Once `stop` is set, the block's next checkpoint raises `Cancelled`."""
    token = _stops.set((*_stops.get(), stop))
    try:
        yield
    finally:
        _stops.reset(token)


def checkpoint() -> None:
    """Long loops call this a few times a second."""
    if any(stop.is_set() for stop in _stops.get()):
        raise Cancelled


def report(stage: str, done: int, total: int) -> None:
    """Tell the listener how far a stage has come. Also a checkpoint."""
    checkpoint()
    if listener := _listener.get():
        listener(stage, done, total)


@contextmanager
def progress_bar(*, log: bool = False) -> Iterator[None]:
    """Show the block's stages in a terminal or notebook, unless somebody is listening already.

    Elsewhere, with `log`, each stage is named once on standard error.
    """
    if _listener.get():
        yield
        return
    notebook = not log and "ipykernel" in sys.modules  # a command keeps stdout for its results
    if not (notebook or (sys.stderr and sys.stderr.isatty())):
        announce = cache(lambda stage: print(f"{stage}...", file=sys.stderr))
        with listening((lambda stage, done, total: announce(stage)) if log else None):
            yield
        return
    from tqdm import tqdm

    layout = "{desc} |{bar}| {n_fmt}/{total_fmt} [{elapsed}]"
    stream = sys.stdout if notebook else sys.stderr  # a notebook paints standard error red
    with tqdm(total=1, file=stream, bar_format=layout, leave=False, delay=1, miniters=0) as bar:

        def show(stage: str, done: int, total: int) -> None:
            bar.set_description_str(stage, refresh=False)
            bar.total = total or None
            bar.update(done - bar.n)

        with listening(show):
            yield
