"""How sure an accuracy is, and whether two systems really differ on the same documents."""

from dataclasses import dataclass

import numpy as np

from factorscope.arrays import Array

Z95 = 1.959963984540054


def wilson_interval(accuracy: Array | float, total: int) -> tuple[Array, Array]:
    """The 95% score interval, which stays inside [0, 1] and is not empty at 0 or 1."""
    spread = Z95 * np.sqrt(accuracy * (1 - accuracy) / total + (Z95 / total) ** 2 / 4)
    centre, shrink = accuracy + Z95**2 / (2 * total), 1 + Z95**2 / total
    return np.clip((centre - spread) / shrink, 0, 1), np.clip((centre + spread) / shrink, 0, 1)


@dataclass(frozen=True)
class PairedDifference:
    difference: float  # first accuracy less second
    low: float  # 95% interval (Agresti and Min's adjusted Wald)
    high: float
    p_value: float  # McNemar's exact test, two-sided
    only_first: int  # documents that only the first system gets right
    only_second: int

    def text(self) -> str:
        """In points, such as "+2.1 (+0.7 to +3.6)"."""
        return f"{100 * self.difference:+.1f} ({100 * self.low:+.1f} to {100 * self.high:+.1f})"


def paired_difference(first_correct: Array, second_correct: Array) -> PairedDifference:
    """Whether two systems really differ in accuracy on the same documents.

    Parameters
    ----------
    first_correct, second_correct : bool arrays of shape (documents,)
        Whether each system is right on each document, as `result.correct()` gives.

    Returns
    -------
    PairedDifference
        `difference` is the first accuracy less the second, `low` and `high` its 95% interval, and
        `p_value` that of McNemar's exact test. `only_first` and `only_second` count the documents
        that just one gets right.

    Examples
    --------
    >>> import numpy as np
    >>> from factorscope import paired_difference
    >>> gap = paired_difference(np.arange(100) < 90, np.arange(100) < 80)
    >>> gap.difference, round(gap.p_value, 3)
    (0.1, 0.002)
    """
    from scipy.special import bdtr

    wins = int(np.sum(first_correct & ~second_correct))
    losses = int(np.sum(second_correct & ~first_correct))
    total = len(first_correct) + 2
    centre = (wins - losses) / total
    spread = Z95 * np.sqrt(wins + losses + 1 - (wins - losses) ** 2 / total) / total
    p_value = min(1.0, 2 * float(bdtr(min(wins, losses), wins + losses, 0.5)))
    low, high = max(centre - spread, -1), min(centre + spread, 1)
    return PairedDifference((wins - losses) / len(first_correct), low, high, p_value, wins, losses)
