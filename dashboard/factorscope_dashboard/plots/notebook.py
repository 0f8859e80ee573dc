"""What a notebook needs to show a plot or a page, with no request to another host."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache, partial
from threading import RLock
from typing import Any

import holoviews as hv
import panel as pn
from bokeh.models import ImportedStyleSheet, InlineStyleSheet
from bokeh.models.ui.ui_element import UIElement
from panel.io.notebook import block_comm
from panel.io.resources import CDN_DIST, DIST_DIR

# A kernel may handle comm messages and run cells on different threads, and `block_comm` is global.
KERNEL_LOCK = RLock()


@cache
def load_in_notebook() -> None:
    """Once, and only under a kernel. Panel warns if VS Code or Colab lacks jupyter_bokeh."""
    shell: Any = "IPython" in sys.modules and sys.modules["IPython"].get_ipython()
    if not hasattr(shell, "kernel"):
        return
    _load_scripts()
    hv.Store.set_display_hook("html+js", hv.core.Dimensioned, partial(_display, shell))
    cell = shell.get_parent().get("metadata", {}).get("cellId")

    def load_again(run: Any) -> None:
        """The scripts are this cell's output, so running it again would drop them."""
        if cell and run.cell_id == cell:
            with shell.builtin_trap:  # the extensions do nothing without the builtin get_ipython
                _load_scripts()

    shell.events.register("pre_run_cell", load_again)


def _load_scripts() -> None:
    """Inline, so that no other host is asked for them."""
    comms = pn.config.comms
    hv.extension("bokeh", inline=True, logo=False)
    # HoloViews picks VS Code's or Colab's comms, even without jupyter_bokeh.
    pn.config.comms = comms  # type: ignore[misc]
    pn.extension(inline=True)


def _display(shell: Any, plot: Any) -> Any:
    """Our plots are shown by Panel, as HoloViews' own display links to stylesheets on a CDN."""
    from holoviews.ipython.display_hooks import pprint_display

    if any("part_of" in vars(part) or "notes" in vars(part) for part in plot.traverse()):
        return shell.display_formatter.format(pn.panel(plot))
    return pprint_display(plot)


@contextmanager
def styles_inline(documents: Sequence[Any]) -> Iterator[None]:
    """Hold back the changes to these cells' documents, for a later `push_notebook`.

    Panel links an updated pane to stylesheets on its CDN, even when told to keep them inline.
    """
    if not documents:
        yield
        return
    with block_comm():
        yield
        for document in documents:
            for model in list(document.select({"type": UIElement})):
                model.stylesheets = list(map(_inlined, model.stylesheets))


def _inlined(sheet: Any) -> Any:
    if not (isinstance(sheet, ImportedStyleSheet) and str(sheet.url).startswith(CDN_DIST)):
        return sheet
    path = DIST_DIR / str(sheet.url).removeprefix(CDN_DIST).split("?")[0]
    return InlineStyleSheet(css=path.read_text(encoding="utf-8"))
