"""A figure or table as plain data, so that a page can update it in place and a report can print it.

Figures are Bokeh's own: the numbers live in named sources, apart from the code that draws them.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from bokeh.models import BoxZoomTool, ColumnDataSource, CustomJSTickFormatter, HoverTool
from bokeh.plotting import figure
from markupsafe import Markup

from factorscope_dashboard.plots.markup import tag

Columns = Mapping[str, Any]  # name -> array or list, all of one length
Sources = Mapping[str, ColumnDataSource]
Sheet = tuple[Sequence[object], Iterable[Iterable[object]]]  # header, rows

FONT = '-apple-system, BlinkMacSystemFont, "Segoe UI", Roboto, Helvetica, Arial, sans-serif'


class Key(NamedTuple):
    """An entry of a legend."""

    label: str
    colour: str
    mark: str = "line"  # or "dashed", "band", "ring", or one of colours.MARKERS


@dataclass(frozen=True)
class Plot:
    title: str
    reading: str  # a sentence or two on how to read it
    data: Mapping[str, Columns] = field(default_factory=dict)
    # draw(sources, *shape) gives a figure, or several to stand side by side. A page calls it again
    # only if `draw` or `shape` changes, so it is a module's function and reads no data itself.
    draw: Callable[..., Any] | None = None
    shape: tuple[Any, ...] = ()
    legend: Sequence[Key] = ()
    html: Markup = field(default_factory=Markup)  # a table or text, under any figures
    sheet: Callable[[], Sheet] | None = None  # the CSV, where it is not the first of `data`
    # JavaScript that runs in the browser whenever a control moves or the data changes. It sees
    # `sources`, the controls' live `settings`, and `card`, the element that holds `html`.
    follow: str = ""
    hint: str = (
        ""  # what can be clicked: it follows `reading` on a page, and is left out of a report
    )

    def figures(self) -> tuple[list[Any], dict[str, ColumnDataSource]]:
        """New Bokeh figures, and the sources that they draw."""
        sources = {
            name: ColumnDataSource(dict(columns), syncable=False)
            for name, columns in self.data.items()
        }
        drawn = self.draw(sources, *self.shape) if self.draw else []
        return drawn if isinstance(drawn, list) else [drawn], sources

    def rows(self) -> Sheet:
        if self.sheet:
            return self.sheet()
        columns = next(iter(self.data.values()))
        return list(columns), zip(*columns.values(), strict=True)

    def legend_html(self) -> Markup:
        return Markup().join(
            tag("span", tag("i", class_=mark, style=f"color:{colour}"), label)
            for label, colour, mark in self.legend
        )


def new_figure(x_label: str, y_label: str, *, height: int = 280, **options: Any) -> Any:
    """Bare axes that fill their card's width. Drag to zoom; double-click to reset.

    The greys here suit any ground. On a page, look/tokens.css overrides them for light and dark.
    """
    options.setdefault("tools", [BoxZoomTool(match_aspect=options.get("match_aspect", False))])
    plot: Any = figure(
        x_axis_label=x_label,
        y_axis_label=y_label,
        height=height,
        sizing_mode="stretch_width",
        toolbar_location=None,
        background_fill_color=None,
        border_fill_color=None,
        outline_line_color=None,
        min_border_right=14,
        **options,
    )
    for axis in plot.axis:
        axis.update(
            axis_label_text_font=FONT,
            axis_label_text_font_size="13px",
            axis_label_text_font_style="normal",
            axis_label_text_color="#6f7884",
            major_label_text_font=FONT,
            major_label_text_font_size="12px",
            major_label_text_color="#6f7884",
            axis_line_color="#858d99",
            major_tick_line_color="#858d99",
            major_tick_in=0,
            major_tick_out=4,
            minor_tick_line_color=None,
        )
    for grid in plot.grid:
        grid.grid_line_color = "#858d9930"
    plot.title.update(text_font=FONT, text_font_size="13px", text_color="#6f7884")
    return plot


def add_hover(plot: Any, renderers: list[Any], tips: list[tuple[str, str]], **options: Any) -> None:
    """Bokeh shows `@column` as text. Keep users' words in columns, never in `tips` itself."""
    plot.add_tools(HoverTool(renderers=renderers, tooltips=tips, **{"limit": 1, **options}))


def percent_axis(axis: Any) -> None:
    """Ticks in per cent, for data in fractions."""
    axis.formatter = CustomJSTickFormatter(code="return `${+(100 * tick).toFixed(2)}`")
