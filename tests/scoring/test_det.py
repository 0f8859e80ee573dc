import numpy as np
import pytest
from llreval.pav_rocch import PAV, ROCCH
from llreval.quick_eval import tarnon_2_eer_cllr_mincllr
from llreval.utils import tarnon_2_scoreslabels
from scipy.special import logit

from factorscope.errors import InputError
from factorscope.runtime import archive
from factorscope.scoring.det import det_curve


def scores(seed):
    """Either side may be the larger, and odd seeds have many ties."""
    rng = np.random.default_rng(seed)
    tar, non = (rng.normal(mean, 1.5, rng.integers(1, 3000)) for mean in (2, -1))
    return (tar.round(seed % 3), non.round(seed % 3)) if seed % 2 else (tar, non)


@pytest.mark.parametrize("seed", range(8))
def test_metrics_equal_llreval(seed):
    tar, non = scores(seed)
    curve = det_curve(tar, non)
    expected = tarnon_2_eer_cllr_mincllr(tar, non)
    assert (curve.eer, curve.cllr, curve.min_cllr) == pytest.approx(expected, abs=1e-6)
    hull = ROCCH(PAV(*tarnon_2_scoreslabels(tar, non)))
    for cost, prior in [(curve.det08, 0.1 / 1.09), (curve.det10, 0.001)]:
        assert cost == pytest.approx(hull.Bayes_error_rate(logit(prior)) / prior)


def test_points_and_costs_equal_counting_at_every_threshold():
    rng = np.random.default_rng(0)
    for _ in range(200):
        tar, non = (rng.integers(0, 12, rng.integers(1, 12)) for _ in range(2))
        curve = det_curve(tar, non)
        assert curve.miss == pytest.approx([(tar < t).mean() for t in curve.thresholds])
        assert curve.false_alarm == pytest.approx([(non >= t).mean() for t in curve.thresholds])
        area = np.trapezoid(curve.false_alarm, curve.miss)  # wrong if a corner is lost
        assert area == pytest.approx((np.sign(non - tar[:, None]).mean() + 1) / 2)
        costs = [0.6 * (tar < t).mean() + 0.7 * (non >= t).mean() for t in range(13)]
        assert curve.min_cost(0.3, 2, 1).cost == pytest.approx(min(costs) / 0.6)


@pytest.mark.parametrize(
    ("tar", "non", "eer"),
    [([1, 3], [0, 2], 0.25), ([1, 1], [1, 1, 1], 0.5), ([2], [1], 0), ([0], [1], 0.5)],
)
def test_small_cases_have_the_right_eer_and_finite_plot_points(tar, non, eer):
    curve = det_curve(tar, non)
    assert curve.eer == eer
    assert np.isfinite(curve.probits()).all()


def test_thinning_keeps_the_metrics_and_the_shape():
    rng = np.random.default_rng(1)
    curve = det_curve(rng.normal(2, 1, 50_000), rng.normal(0, 1, 50_000))
    thin = curve.thinned(500)
    assert len(thin.miss) < 1200 < len(curve.miss)
    assert (thin.det08_point, thin.det10_point) == (curve.det08_point, curve.det10_point)
    (x, y), (thin_x, thin_y) = curve.probits(), thin.probits()
    assert np.abs(np.interp(y - x, thin_y - thin_x, thin_y + thin_x) - (y + x)).max() < 0.03


def test_a_curve_is_storable(tmp_path):
    with (tmp_path / "curve").open("wb") as file:
        archive.write(file, det_curve([1, 3], [0, 2]))
    assert archive.read(tmp_path / "curve").det10_point.threshold == 3


@pytest.mark.parametrize(
    ("tar", "non", "cause"),
    [([1], [], "no non-target"), ([], [1], "no target"), ([1, np.nan], [0], "score 2 is nan")],
)
def test_bad_scores_are_named(tar, non, cause):
    with pytest.raises(InputError, match=cause):
        det_curve(tar, non)
