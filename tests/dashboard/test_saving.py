"""Plots as files: what each format holds, read back by other programs."""

import csv
import io
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from xml.etree import ElementTree

import holoviews as hv
import matplotlib as mpl
import numpy as np
import pytest
from matplotlib.colors import to_hex
from PIL import Image

from factorscope.errors import InputError
from factorscope_dashboard.plots.colours import BLUE, theme_style
from factorscope_dashboard.plots.confusion import confusion_plot
from factorscope_dashboard.plots.det_curves import det_plot
from factorscope_dashboard.plots.efr_stages import efr_plot
from factorscope_dashboard.plots.markup import bar, tag
from factorscope_dashboard.plots.notes import Cells, Notes, annotated, table
from factorscope_dashboard.plots.saving import as_file, formats_of, save_plot
from factorscope_dashboard.plots.style import figure, styled

AWKWARD = ["$5 or $6", "_hidden", "<unk>", "Жалоба", r"a{b}&%#~^\c", "[x] --y"]
RANDOM = np.random.default_rng(0)
SCORES = RANDOM.normal(2, 1, 200), RANDOM.normal(0, 1, 200)


def words_of(svg):
    texts = ElementTree.fromstring(svg).iterfind(".//{*}text")
    return ["".join(text.itertext()) for text in texts]


def line_plot(source="toy (synthetic)"):
    line = styled(hv.Curve([(1, 1), (100, 3)], label="line"), color=BLUE, line_dash="dashed")
    return annotated(figure([line], "Across", "Up", logx=True), "A {line}", source=source)


def little_table():
    name = tag("b", "α – <one>") + tag("small", "long words", class_="about")
    rows = [[name, bar(0, 1, BLUE), tag("b", "9.5 ★") + tag("small", "9–10")], ["two", "", "1"]]
    cells = Cells(["System", tag("span", "0%"), "Test (%)"], rows)
    return table({"test": [0.095, 0.01]}, "Mine", cells=cells, source="toy (synthetic)")


def test_formats_suit_the_plot():
    assert list(formats_of(line_plot())) == ["PDF", "SVG", "PNG", "CSV"]
    assert list(formats_of(little_table())) == ["LaTeX", "PNG", "CSV"]
    assert formats_of(Notes("words")) == formats_of(None) == {}


def test_44_themes_are_named_as_typed_and_drawn_as_their_keys():
    themes = sorted([*AWKWARD, *(f"theme {n}" for n in range(38))])
    plot = efr_plot(RANDOM.normal(size=(132, 4)), themes * 3)
    assert set(themes) <= set(words_of(as_file(plot, "svg")))
    sheet = hv.render(plot, backend="matplotlib")
    [legend], clouds = sheet.legends, sheet.axes[3].collections
    assert sheet.bbox.count_contains(legend.get_window_extent().corners()) == 4
    assert legend.get_window_extent().y1 < sheet.axes[3].get_tightbbox().y0
    assert len(sheet.axes) == 4 and len(clouds) == 6  # one for each shape
    colours = [to_hex(colour) for cloud in clouds for colour in cloud.get_facecolors()]
    assert sorted(colours) == sorted([theme_style(n)[0] for n in range(44)] * 3)


def test_a_pdf_is_a_column_wide_with_truetype_fonts():
    pdf = as_file(line_plot(), "pdf")
    assert b"/MediaBox [ 0 0 226.77" in pdf and b"/FontFile2" in pdf and b"/Type3" not in pdf
    assert Image.open(io.BytesIO(as_file(line_plot(), "png", width=127))).width == 3000


def test_overlays_and_options_of_a_user_are_printed(tmp_path):
    dot = hv.Scatter([(-1, -1)], label="dot").opts(color="red", size=12, marker="square")
    plot = det_plot({"ours": SCORES}) * hv.Curve([(-2, -1), (-1, -2)], label="theirs") * dot
    sheet = hv.render(plot.opts(xlabel="FA", xlim=(-3, 1), title="Own"), backend="matplotlib")
    [axes], [legend] = sheet.axes, sheet.legends
    assert (axes.get_xlabel(), axes.get_ylabel(), axes.get_xlim()) == ("FA", "Misses (%)", (-3, 1))
    assert to_hex(axes.collections[-1].get_facecolor()[0]) == "#ff0000"
    keys = dict(zip((t.get_text() for t in legend.texts), legend.legend_handles, strict=True))
    assert keys["theirs"].get_color() == axes.lines[-1].get_color() and "dot" in keys
    hv.save(plot, tmp_path / "det.svg", backend="matplotlib")
    assert "<!-- Own -->" in (tmp_path / "det.svg").read_text()
    assert hv.render(hv.Curve([1, 2]), backend="matplotlib").get_figwidth() == 4  # not ours


def test_a_colour_bar_stands_beside_its_axes():
    image = styled(hv.Image(np.eye(3)), colorbar=True, clabel="Fit")
    axes, scale = hv.render(annotated(figure([image], "a", "b"), "Grid"), backend="matplotlib").axes
    assert axes.bbox.x1 < scale.bbox.x0 and scale.get_ylabel() == "Fit"


def test_a_colour_maps_clear_shades_stay_clear():
    boxes = hv.Rectangles([(0, 0, 1, 1, 0.0), (1, 1, 2, 2, 1.0)], vdims="shade")
    styled(boxes, color="shade", cmap=[f"{BLUE}00", f"{BLUE}ff"])
    [axes] = hv.render(annotated(figure([boxes], "", ""), ""), backend="matplotlib").axes
    assert axes.collections[0].get_facecolors()[:, 3].tolist() == [0, 1]


def test_synthetic_data_is_marked_in_every_file():
    for plot in (line_plot(), line_plot() * hv.HLine(2), det_plot({"a": SCORES}) + line_plot()):
        assert "toy (synthetic)" in words_of(as_file(plot, "svg"))
    assert "Synthetic data" in words_of(as_file(line_plot(), "svg", titled=False))
    assert b"synthetic" in as_file(line_plot(), "csv", "another name")
    assert b"synthetic" in as_file(little_table(), "tex")
    assert "synthetic" in Image.open(io.BytesIO(as_file(little_table(), "png"))).info["Title"]
    real = as_file(line_plot("calls.csv"), "csv").decode("utf-8-sig")
    assert next(csv.reader(real.splitlines())) == ["series", "x", "y"]


def test_latex_holds_the_cells_without_bars_or_descriptions():
    lines = as_file(little_table(), "tex").decode().splitlines()
    assert lines[lines.index(r"\toprule") + 1 : lines.index(r"\bottomrule")] == [
        r"System & Test (\%) \\",
        r"\midrule",
        r"\textbf{$\alpha$ -- \textless{}one\textgreater{}} & \textbf{9.5 $\star$} (9--10) \\",
        r"two & 1 \\",
    ]


def test_latex_compiles(tmp_path, tex):
    names = [name for name in AWKWARD if name.isascii()]
    save_plot(confusion_plot(names, np.eye(len(names), dtype=int), "é_x"), tmp_path / "a.tex")
    save_plot(little_table(), tmp_path / "b.tex")
    start = r"\documentclass{article}\usepackage{booktabs,graphicx}\begin{document}"
    (tmp_path / "paper.tex").write_text(start + r"\input{a}\input{b}\end{document}")
    subprocess.run(["pdflatex", "-halt-on-error", "paper"], cwd=tmp_path, check=True)
    text = subprocess.check_output(["pdftotext", "paper.pdf", "-"], cwd=tmp_path, text=True)
    assert all(words in text for words in ("$5 or $6", "<unk>", "[x] --y", "α – <one>", "9–10"))


def test_a_wide_table_spans_the_page_under_stacked_headings():
    cells = Cells(["Women, RSR2015"] * 12, [["0.123"] * 12])
    tex = as_file(table({"a": [1]}, "Wide", cells=cells), "tex").decode()
    assert r"\begin{table*}" in tex and tex.count(r"\shortstack[r]{Women,\\RSR2015}") == 11


def test_threads_get_their_own_files_and_leave_matplotlib_as_it_was():
    plots = [line_plot(f"corpus {n}") for n in range(4)]
    alone, before = [as_file(plot, "pdf") for plot in plots], dict(mpl.rcParams)
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda plot: as_file(plot, "pdf"), plots)) == alone
    assert dict(mpl.rcParams) == before and len(set(alone)) == 4


@pytest.mark.parametrize("name", ["a.pdf", "a.svg", "a.PNG", "a.csv"])
def test_only_our_own_file_is_replaced(tmp_path, name):
    (path := tmp_path / name).write_text("thesis")
    with pytest.raises(InputError, match="already exists"):
        save_plot(line_plot(), path)
    assert path.read_text() == "thesis"
    save_plot(line_plot(), path, force=True)
    first = path.read_bytes()
    save_plot(line_plot("other (synthetic)"), path)
    assert path.read_bytes() != first


def test_bad_requests_are_named(tmp_path):
    for plot, name, options, message in [
        (line_plot(), "a.tex", {}, r"as \.pdf, \.svg, \.png, \.csv; not as a\.tex"),
        (line_plot(), "a.pdf", {"width": 3.3}, "millimetres"),
        ([1, 2], "a.pdf", {}, "not list"),
    ]:
        with pytest.raises(InputError, match=message):
            save_plot(plot, tmp_path / name, **options)


def test_matplotlib_is_loaded_when_first_needed():
    script = """
import sys, holoviews as hv
from factorscope_dashboard.plots import saving, simplex
plot = simplex.simplex_plot(1)
saving.as_file(plot, "csv")
assert "matplotlib.pyplot" not in sys.modules
assert round(25.4 * hv.render(plot, backend="matplotlib").get_figwidth()) == 80
assert hv.Store.current_backend == "bokeh"
"""
    subprocess.run([sys.executable, "-c", script], check=True)
