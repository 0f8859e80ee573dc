"""Each plot of each page, as the files that its card offers."""

import csv
import os
import time
from pathlib import Path

import holoviews as hv
import numpy as np
import pytest
from matplotlib.text import Text

from factorscope import det_curve, load_transcripts
from factorscope.corpora.text.transcripts import UNJUDGED
from factorscope_dashboard.pages import PAGES
from factorscope_dashboard.plots.notes import notes_of
from factorscope_dashboard.plots.saving import as_file, formats_of
from factorscope_dashboard.plots.speaker_tables import (
    TABLE_ROWS,
    comparison_table,
    paper_table,
    scores_table,
)
from factorscope_dashboard.plots.style import EXTENT, GUIDE, panels
from factorscope_dashboard.plots.word_errors import ErrorPoint, word_error_plot

SWEEP = {"spaces": 6, "topics": 10, "iterations": 10, "view_words": 40}
THEMES = {**SWEEP, "gaussians": 4, "size": 20}
SPEAKERS = {"gaussians": 4, "speaker_rank": 2, "channel_rank": 1, "ivector_size": 5}
VISITS = [
    *(("themes", THEMES | {"tab": tab}) for tab in ("accuracy", "topics", "efr", "errors", "data")),
    *(("themes", THEMES | {"tab": tab}) for tab in ("learning", "review")),
    ("themes", THEMES | {"tab": "try", "transcript": "I left my umbrella on the tram"}),
    *(("speakers", SPEAKERS | {"tab": tab}) for tab in ("systems", "errors", "sampling", "data")),
    ("dirichlet", SWEEP),
    ("views", THEMES),
    *((lesson, {}) for lesson in ("lda", "efr", "det", "tied")),
]


def finished_cards(page, errors=()):
    page.__panel__()  # a page asks for its jobs once it has a view
    deadline, cards = time.monotonic() + 300, []
    while not cards or any(card.state == "computing" for card in cards):
        assert time.monotonic() < deadline
        time.sleep(0.05)
        page.refresh()
        cards = list(page.cards())
    assert {card.error for card in cards if card.error} == {*errors} and page.notices == []
    page.close()
    return cards


def check_files(name, plot, source):
    """To look at them, set FACTORSCOPE_KEEP_PLOTS to a folder."""
    files = {suffix: as_file(plot, suffix, source) for suffix in formats_of(plot).values()}
    if folder := os.environ.get("FACTORSCOPE_KEEP_PLOTS"):
        for suffix, content in files.items():
            Path(folder, f"{name}.{suffix}").write_bytes(content)
    header, *rows = csv.reader(files["csv"].decode("utf-8-sig").splitlines(keepends=True))
    assert {len(row) for row in rows} <= {len(header)}
    if "synthetic" in source:
        assert all(b"synthetic" in files[suffix] for suffix in files.keys() - {"pdf", "png"})
    if "tex" in files:
        assert files["tex"].count(b" \\\\\n") == 1 + len(notes_of(plot).cells.rows)
        assert not set(files["tex"].decode()) - set(map(chr, range(256))) - set("…×—’“”→")
    if panels(plot):
        check_figure(plot, len(rows))


def check_figure(plot, rows):
    sheet = hv.render(plot, backend="matplotlib")
    named = [text.get_text().replace("\n", " ") for key in sheet.legends for text in key.texts]
    assert named == [key.label for key in notes_of(plot).legend]
    for axes, panel in zip(sheet.axes, panels(plot), strict=False):
        elements = [one for one in panel.traverse(specs=[hv.Element]) if len(one)]
        marks = [*axes.lines, *axes.collections, *axes.patches, *axes.images, *axes.texts]
        assert len(marks) >= len(elements)
        assert any(not one.group.startswith((GUIDE, EXTENT)) for one in elements) and rows
        assert sheet.bbox.padded(2).count_contains(axes.get_tightbbox().corners()) == 4
    assert not any("$" in text.get_text() for text in sheet.findobj(Text))  # no maths, unset


@pytest.mark.parametrize(
    ("name", "settings"), VISITS, ids=lambda v: v if isinstance(v, str) else v.get("tab", "")
)
@pytest.mark.slow
def test_a_pages_plots(name, settings):
    cards = finished_cards(PAGES[name].load()(**settings))
    plots = [(card, plot) for card in cards if card.plot and formats_of(plot := card.plot())]
    assert plots
    for card, plot in plots:
        check_files(f"{name}-{settings.get('tab', '')}-{card.name}", plot, card.source)


@pytest.mark.parametrize("lesson", ["dirichlet", "views", "efr"])
def test_a_lesson_on_few_labels_on_none_and_on_unchosen_columns(lesson, tmp_path):
    calls = load_transcripts("transit", wer=0).to_frame().head(80).drop(columns="split")
    calls.loc[40:, "theme"] = None
    settings = THEMES | {"wer": 0.2} | ({"cloud": "real"} if lesson == "efr" else {})
    question = "Which column holds the transcripts? Choose it on the Data tab of the Themes page."
    for name, table, errors in (
        ("few", calls, []),
        ("none", calls[["id", "text"]], [UNJUDGED.sentence]),
        ("unchosen", calls.rename(columns={"text": "said"}), [question]),
    ):
        table.to_csv(path := tmp_path / f"{name}.csv", index=False)
        cards = finished_cards(PAGES[lesson].load()(corpus=path, **settings), errors)
        titles = [notes_of(card.plot()).title for card in cards if card.plot]
        assert errors or len(titles) == len(cards)


def test_the_plots_of_slow_tabs_and_uploads():
    det = det_curve(np.arange(5.0), np.arange(9.0) - 6)
    rates = {"cvector": (0.8, 0.7, 0.9), "tfidf_svm": (0.7, 0.6, 0.8)}
    points = [ErrorPoint("calls", wer, wer == 0.3, rates) for wer in (0, 0.3, 0.5)]
    for name, plot in {
        "word-errors": word_error_plot(points),
        "table-1": paper_table({(row, "male"): None for row in TABLE_ROWS}, quoted=True),
        "scores": scores_table(det, None, []),
        "comparison": comparison_table(("a", "b"), [det, det], {}),
    }.items():
        check_files(name, plot, "made up (synthetic)")
