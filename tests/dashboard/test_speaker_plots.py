"""The numbers in the speaker plots, against plain counting."""

from statistics import NormalDist

import numpy as np
import pytest

from factorscope.scoring.det import det_curve
from factorscope_dashboard.plots.speaker_det import Curve, systems_det_plot
from factorscope_dashboard.plots.thresholds import histogram_plot, ladder_of, operating_plot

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
    assert histogram_plot(ladder, 0.0).figures()[0] and operating_plot(ladder, 0.0).figures()[0]


def test_histograms_and_the_order_of_errors():
    scores = SCORES["usual"]
    ladder = ladder_of(scores, IS_TARGET)
    bins = histogram_plot(ladder, 1.0).data["bins"]
    for side, mask in [("target", IS_TARGET), ("nontarget", ~IS_TARGET)]:
        counts, _ = np.histogram(scores[mask], ladder.edges)
        assert bins[f"{side}_share"] == pytest.approx(counts / mask.sum())
    assert scores[ladder.trials("misses", 1.0)[0]] == scores[IS_TARGET].min()
    assert scores[ladder.trials("alarms", 1.0)[0]] == scores[~IS_TARGET].max()


def test_tiny_scores_get_as_fine_a_slider_as_any():
    stops = ladder_of(SCORES["tiny"], IS_TARGET).stops
    assert ((stops > SCORES["tiny"].min()) & (stops < SCORES["tiny"].max())).sum() > 100


@pytest.mark.parametrize("scores", SCORES.values(), ids=SCORES)
def test_every_mark_of_a_det_curve_is_in_view(scores):
    plot = systems_det_plot([Curve("one", "red", det_curve(scores[IS_TARGET], scores[~IS_TARGET]))])
    [figure], _ = plot.figures()
    for axis, shown in [("x", figure.x_range), ("y", figure.y_range)]:
        assert all(shown.start < place < shown.end for place in plot.data["points"][axis])


def test_the_shade_ends_at_thirty_errors():
    det = det_curve(SCORES["usual"][IS_TARGET], SCORES["usual"][~IS_TARGET])
    few = systems_det_plot([Curve("one", "red", det)]).data["few"]
    assert NormalDist().cdf(few["x"][3]) * det.nontargets == pytest.approx(30)
    assert NormalDist().cdf(few["y"][3]) * det.targets == pytest.approx(30)
