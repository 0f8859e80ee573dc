"""A figure's mean and standard deviation over runs that differ only in their seed."""

from collections.abc import Iterable
from numbers import Integral
from statistics import fmean, stdev
from typing import NamedTuple

from factorscope.errors import InputError, require_range
from factorscope.runtime.seeds import MAX_SEED

MAX_SEEDS = 100


class Spread(NamedTuple):
    mean: float
    deviation: float | None  # the sample's, with n − 1; None for one run

    def text(self, scale: float = 1, digits: int = 2) -> str:
        """Such as "4.12 ± 0.30", or the one run's figure."""
        return " ± ".join(f"{scale * part:.{digits}f}" for part in self if part is not None)


def spread_of(values: Iterable[float]) -> Spread:
    runs = list(map(float, values))
    return Spread(fmean(runs), stdev(runs) if len(runs) > 1 else None)


def seed_range(first: int, count: int) -> range:
    """The seeds that `--seed FIRST --seeds COUNT` runs."""
    if not isinstance(count, Integral):
        raise InputError(f"The number of seeds must be a whole number, not {count!r}.")
    require_range("The number of seeds", count, 1, MAX_SEEDS)
    require_range("The last seed", first + count - 1, 0, MAX_SEED)
    return range(first, first + count)
