import numpy as np
import pytest

from factorscope.corpora.text.splits import linked_units, stratified_split

SHARES = (0.6, 0.2, 0.2)


def test_links_chain_across_keys_and_skip_empty_ones():
    units = linked_units(["a", "a", "b", "", ""], ["", "x", "x", "", ""])
    assert units[0] == units[1] == units[2]
    assert len(set(units)) == 3


def test_each_theme_gets_its_shares_and_the_seed_decides():
    labels = np.repeat([0, 1, 2], [100, 10, 2])
    first, again, other = (stratified_split(labels, np.arange(112), SHARES, s) for s in (1, 1, 2))
    sizes = [np.bincount(first[labels == theme], minlength=3).tolist() for theme in range(3)]
    assert sizes == [[60, 20, 20], [6, 2, 2], [1, 0, 1]]
    assert first.tolist() == again.tolist() != other.tolist()


@pytest.mark.parametrize("seed", range(5))
def test_units_of_mixed_themes_stay_whole(seed):
    random = np.random.default_rng(seed)
    labels, units = random.geometric(0.4, 600) - 1, random.integers(60, size=600)
    split = stratified_split(labels, units, SHARES, seed)
    assert len(set(zip(units, split, strict=True))) == len(set(units))
    assert set(labels[split == 0]) == set(labels)
    assert np.bincount(split) / 600 == pytest.approx(SHARES, abs=0.08)
