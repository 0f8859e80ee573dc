"""What a notebook must load before it can show a plot or a page."""

import sys
from functools import cache

import holoviews as hv
import panel as pn


@cache
def load_in_notebook() -> None:
    """Once, and only under a kernel. The scripts go inline, so no other host is asked for them."""
    shell = "IPython" in sys.modules and sys.modules["IPython"].get_ipython()
    if hasattr(shell, "kernel"):
        hv.extension("bokeh", inline=True, logo=False)
        pn.extension(inline=True)
