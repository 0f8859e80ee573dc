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


def paired_difference(first_correct: Array, second_correct: Array) -> PairedDifference:
    from scipy.special import bdtr

    wins = int(np.sum(first_correct & ~second_correct))
    losses = int(np.sum(second_correct & ~first_correct))
    total = len(first_correct) + 2
    centre = (wins - losses) / total
    spread = Z95 * np.sqrt(wins + losses + 1 - (wins - losses) ** 2 / total) / total
    p_value = min(1.0, 2 * float(bdtr(min(wins, losses), wins + losses, 0.5)))
    low, high = max(centre - spread, -1), min(centre + spread, 1)
    return PairedDifference((wins - losses) / len(first_correct), low, high, p_value, wins, losses)
