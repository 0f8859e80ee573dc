"""Any plot on a sheet, for our own files and for `hv.save` and `hv.render`."""

from typing import Any

import holoviews as hv
from holoviews.plotting.mpl import MPLRenderer
from param.parameterized import bothmethod

from factorscope_dashboard.plots.captions import COLUMN, MAKER, Caption, caption_of
from factorscope_dashboard.plots.notes import Plot, notes_of, notes_within
from factorscope_dashboard.plots.printing.figures import draw_figure
from factorscope_dashboard.plots.printing.paper import print_settings, sheet_file
from factorscope_dashboard.plots.printing.tables import table_sheet
from factorscope_dashboard.plots.style import axis_options, panels

_MM = 25.4  # in an inch


def image_file(plot: Plot, suffix: str, caption: Caption, width: float, titled: bool) -> bytes:
    with print_settings(_letters(plot, caption)):
        title = caption.title if titled else ""
        foot = caption.foot(titled)
        if panels(plot):
            sheet = draw_figure(plot, width / _MM, title, caption.keys, foot).state
        else:
            cells = notes_of(plot).cells
            assert cells
            sheet = table_sheet(cells, width / _MM, title, foot)
        return sheet_file(sheet, suffix, f"{caption.title} · {caption.source}".strip(" ·"), MAKER)


def _letters(plot: Plot, caption: Caption) -> str:
    """A string with every character that may be drawn, from which the fonts are chosen."""
    written = [caption, notes_of(plot).cells, *map(axis_options, panels(plot))]
    for part in panels(plot):
        for element in part.traverse(specs=[hv.Element]):
            written += [element.label, element.dimensions()]
            if isinstance(element, hv.Labels | hv.Text | hv.Bars | hv.HeatMap):
                written.append(element.dframe().to_numpy().tolist())
    return str(written)


class PaperRenderer(MPLRenderer):
    """Draws what holds one of our figures as `save_plot` does, and all else as HoloViews does."""

    @bothmethod
    def get_plot(self: Any, obj: Any, *arguments: Any, **options: Any) -> Any:
        static = isinstance(obj, hv.core.Dimensioned) and not obj.traverse(specs=[hv.HoloMap])
        if not (static and panels(obj) and notes_within(obj)):
            return super().get_plot(obj, *arguments, **options)
        caption = caption_of(obj)
        with print_settings(_letters(obj, caption)):
            return draw_figure(obj, COLUMN / _MM, caption.title, caption.keys, caption.foot(True))


_chosen = hv.Store.renderers["matplotlib"].param.values(onlychanged=True)
hv.Store.renderers["matplotlib"] = PaperRenderer.instance(**_chosen)
