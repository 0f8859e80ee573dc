"""The numbers in the speaker plots, against plain counting."""

from statistics import NormalDist

import holoviews as hv
import numpy as np
import pytest

from factorscope.scoring.det import det_curve
from factorscope_dashboard.plots.det_curves import MARKS, det_plot
from factorscope_dashboard.plots.notes import notes_of, to_frame
from factorscope_dashboard.plots.thresholds import histogram_plot, ladder_of, operating_plot
from factorscope_dashboard.ui.drawing import Drawing

RANDOM = np.random.default_rng(0)
IS_TARGET = RANDOM.random(2000) < 0.2
NOISE = RANDOM.normal(size=2000)
SCORES = {
    "usual": NOISE + 3 * IS_TARGET,
    "tied": np.round(NOISE + 2 * IS_TARGET),
    "all tied": np.zeros(2000),
    "perfect": NOISE + 100 * IS_TARGET,
    "chance": NOISE,
    "backwards": NOISE - 100 * IS_TARGET,
    "tiny": (NOISE + 2 * IS_TARGET) * 1e-9,
    "offset float32": (NOISE + 2 * IS_TARGET + 5000).astype(np.float32),
    "within (-1, 0)": -1 / (1 + np.exp(NOISE + 2 * IS_TARGET)),
    "a few far below": np.where(np.arange(2000) < 40, -1e10, NOISE + 3 * IS_TARGET),
    "a few far above": np.where(np.arange(2000) < 40, 1e38, NOISE + 3 * IS_TARGET),
}


@pytest.mark.parametrize("scores", SCORES.values(), ids=SCORES)
def test_every_stop_counts_and_lists_its_trials(scores):
    ladder, scores = ladder_of(scores, IS_TARGET), scores.astype(float)
    assert 10 <= len(ladder.stops) <= 500
    assert set(ladder.points.values()) <= set(ladder.stops)
    rungs = ladder.rungs(float(scores[0]))
    for at in range(0, len(rungs["threshold"]), 7):
        accepted = scores >= (threshold := rungs["threshold"][at])
        wanted = {
            "hits": IS_TARGET & accepted,
            "misses": IS_TARGET & ~accepted,
            "alarms": ~IS_TARGET & accepted,
            "rejections": ~IS_TARGET & ~accepted,
        }
        assert rungs["misses"][at] == wanted["misses"].sum()
        assert rungs["false_alarms"][at] == wanted["alarms"].sum()
        for outcome, mask in wanted.items():
            assert sorted(ladder.trials(outcome, threshold)) == np.flatnonzero(mask).tolist()
    for name in ("det08", "det10"):
        at = np.searchsorted(rungs["threshold"], ladder.points[name])
        assert rungs[name][at] == pytest.approx(getattr(ladder.det, name))


@pytest.mark.parametrize("plot", [histogram_plot, operating_plot])
def test_another_threshold_or_other_scores_update_the_figure_in_place(plot):
    ladder, other = ladder_of(SCORES["usual"], IS_TARGET), ladder_of(SCORES["usual"] * 2, IS_TARGET)
    drawing = Drawing(plot(ladder, 0.0))
    assert drawing.update(plot(ladder, 1.234)) and drawing.update(plot(other, 1.0))
    [frames] = notes_of(plot(other, 1.0)).frames
    for group in frames.columns:
        for name, column in frames.at(1.0, group).items():
            np.testing.assert_array_equal(drawing.sources[group].data[name], column)


@pytest.mark.parametrize("kind", list(SCORES)[6:])
def test_scores_of_any_scale_fill_many_bars_and_have_short_thresholds(kind):
    ladder = ladder_of(SCORES[kind], IS_TARGET)
    plot = histogram_plot(ladder, ladder.points["eer"])
    assert (to_frame(plot)["nontarget_share"] > 0).sum() > 25
    texts = notes_of(plot).frames[0].captions["threshold"]
    assert len(set(texts)) == len(texts) and np.median([len(text) for text in texts]) <= 9


def test_histograms_and_the_order_of_errors():
    scores = SCORES["usual"]
    ladder = ladder_of(scores, IS_TARGET)
    bins = to_frame(histogram_plot(ladder, 1.0)).query("series == 'bin'")
    for side, mask in [("target", IS_TARGET), ("nontarget", ~IS_TARGET)]:
        counts, _ = np.histogram(scores[mask], ladder.edges)
        assert list(bins[f"{side}_share"]) == pytest.approx(counts / mask.sum())
    assert scores[ladder.trials("misses", 1.0)[0]] == scores[IS_TARGET].min()
    assert scores[ladder.trials("alarms", 1.0)[0]] == scores[~IS_TARGET].max()


@pytest.mark.parametrize("scores", SCORES.values(), ids=SCORES)
def test_every_mark_of_a_det_curve_is_in_view(scores):
    drawing = Drawing(det_plot((scores[IS_TARGET], scores[~IS_TARGET])))
    [figure] = drawing.figures
    for axis, shown in [("x", figure.x_range), ("y", figure.y_range)]:
        assert all(shown.start < drawing.sources[m].data[axis][0] < shown.end for m in MARKS)


def test_the_shade_ends_at_thirty_errors():
    det = det_curve(SCORES["usual"][IS_TARGET], SCORES["usual"][~IS_TARGET])
    [shade] = det_plot(det).traverse(specs=[hv.Rectangles])
    assert NormalDist().cdf(shade["x1"][0]) * det.nontargets == pytest.approx(30)
    assert NormalDist().cdf(shade["y1"][1]) * det.targets == pytest.approx(30)
