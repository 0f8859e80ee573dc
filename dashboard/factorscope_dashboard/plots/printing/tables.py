"""A table as an image, ruled as in a journal."""

from itertools import accumulate
from typing import Any

from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from factorscope_dashboard.plots.notes import Cells
from factorscope_dashboard.plots.plain_text import printed_cells
from factorscope_dashboard.plots.printing.paper import GAP, finish, inches, new_sheet

_ROW, _SPACE = 0.17, 0.12  # inches: a row's height, and between columns


def table_sheet(cells: Cells, width: float, title: str, foot: str) -> Figure:
    """It is wider than `width` inches if its cells need that."""
    sheet = new_sheet()
    rows, alignment = printed_cells(cells)
    style: dict[str, Any] = {"transform": sheet.dpi_scale_trans}

    def write(words: str, bold: bool) -> Any:
        return sheet.text(0, 0, words, style, weight=700 if bold else 400)

    texts = [[[write(*run) for run in runs] for runs in row] for row in rows]
    widths = {text: inches(text)[0] for text in sheet.texts}
    needed = [[sum(widths[text] for text in cell) for cell in row] for row in texts]
    columns = [max(column) for column in zip(*needed, strict=True)]
    space = max(_SPACE, (width - 2 * GAP - sum(columns)) / max(len(columns) - 1, 1))
    lefts = list(accumulate((column + space for column in columns), initial=GAP))
    width, height = max(width, lefts[-1] - space + GAP), _ROW * len(rows) + 2 * GAP
    bottom, share = finish(sheet, (width, height), title, (), foot)
    top = (bottom + share) * sheet.get_figheight() - GAP
    for number, row in enumerate(texts):
        for place, cell in enumerate(row):
            x = lefts[place]
            if alignment[place] == "r":
                x += columns[place] - needed[number][place]
            for text in cell:
                text.set_position((x, top - _ROW * (number + 0.7)))
                x += widths[text]
    for number, weight in ((0, 0.8), (1, 0.4), (len(rows), 0.8)):
        y = top - _ROW * number
        sheet.add_artist(
            Line2D([GAP, width - GAP], [y, y], linewidth=weight, color="black", **style)
        )
    return sheet
