import numpy as np
import pytest

from factorscope.errors import InputError
from factorscope.scoring.det import det_curve
from factorscope.scoring.det_intervals import METRICS, Trials, det_intervals, paired_intervals


def trials(speakers=10, takes=6, gap=2.0, seed=0):
    rng = np.random.default_rng(seed)
    model, test, _ = np.indices((speakers, speakers, takes)).reshape(3, -1)
    ease = rng.normal(gap, 0.7, speakers)
    scores = rng.normal(size=len(model)) + (model == test) * ease[model]
    return Trials(scores, model == test, model, test)


@pytest.mark.parametrize("both_sides", [True, False])
def test_reweighting_equals_repeating_the_drawn_speakers_trials(both_sides):
    scores, is_target, model, test = trials()
    naive = []
    for times in np.random.default_rng([5, 0]).multinomial(10, [0.1] * 10, 32):
        copies = times[model] * np.where(is_target | (not both_sides), 1, times[test])
        drawn, kind = scores.repeat(copies), is_target.repeat(copies)
        curve = det_curve(drawn[kind], drawn[~kind])
        naive.append([getattr(curve, name) for name in METRICS])
    named = Trials(scores, is_target, model.astype(str), test.astype(str) if both_sides else None)
    found = det_intervals(named, replicates=32, seed=5)
    expected = np.column_stack([np.min(naive, axis=0), np.max(naive, axis=0)])
    assert np.array(list(found.values())) == pytest.approx(expected)


def test_copying_trials_does_not_narrow_the_interval():
    once = trials()
    copied = Trials(*(np.tile(column, 20) for column in once))
    assert det_intervals(copied)["eer"] == pytest.approx(det_intervals(once)["eer"])


def test_pairing_finds_a_difference_that_separate_intervals_hide():
    better, worse = trials(gap=2.3), trials(gap=2.0)
    assert det_intervals(better)["eer"][1] > det_intervals(worse)["eer"][0]
    assert paired_intervals(better, worse)["eer"][1] < 0
    assert paired_intervals(better, worse, ratio=True)["eer"][1] < 1


def test_perfect_systems_have_finite_intervals():
    perfect = trials(speakers=3, gap=50)
    assert det_intervals(perfect)["eer"] == (0, 0)
    assert paired_intervals(perfect, perfect, ratio=True)["det08"] == (1, 1)


def test_too_few_speakers():
    with pytest.raises(InputError, match="need 3 speakers"):
        det_intervals(trials(speakers=2))
