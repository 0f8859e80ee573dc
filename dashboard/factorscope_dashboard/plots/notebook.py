"""What a notebook must load before it can show a plot or a page."""

import sys
from functools import cache
from typing import Any

import holoviews as hv
import panel as pn


@cache
def load_in_notebook() -> None:
    """Once, and only under a kernel. Panel warns if VS Code or Colab lacks jupyter_bokeh."""
    shell: Any = "IPython" in sys.modules and sys.modules["IPython"].get_ipython()
    if not hasattr(shell, "kernel"):
        return
    _load_scripts()
    # The scripts are that cell's output. Running it again would drop them from the saved notebook.
    if cell := shell.get_parent().get("metadata", {}).get("cellId"):
        shell.events.register("pre_run_cell", lambda run: run.cell_id == cell and _load_scripts())


def _load_scripts() -> None:
    """Inline, so that no other host is asked for them."""
    hv.extension("bokeh", inline=True, logo=False)
    pn.extension(inline=True)
