"""Calls from a job's thread, made on a page's event loop."""

import asyncio
from collections.abc import Callable
from typing import Any

import panel as pn
from panel.io.state import set_curdoc


class Clock:
    """Lets any thread have a call made where this session or notebook expects it."""

    def __init__(self) -> None:
        self._loop, self._document = asyncio.get_running_loop(), pn.state.curdoc
        self._served = bool(self._document and self._document.session_context)

    def later(self, seconds: float, call: Callable[[], None]) -> None:
        if not self._loop.is_closed():
            self._loop.call_soon_threadsafe(self._loop.call_later, seconds, self._run, call)

    def _run(self, call: Callable[[], None]) -> None:
        document: Any = self._document

        def with_document() -> None:
            with set_curdoc(document):
                call()

        if not self._served:
            call()
        elif document.session_context:  # or the visitor has left
            document.add_next_tick_callback(with_document)
