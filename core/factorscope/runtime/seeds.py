"""Seeds that depend on what is computed, never on when or where."""

import hashlib
from numbers import Integral
from typing import Any

from factorscope.errors import require_range

MAX_SEED = 2**32 - 1


def as_seed(random_state: Any) -> int:
    """scikit-learn's `random_state` (a number, a RandomState or None) as a number."""
    if isinstance(random_state, Integral):
        require_range("The seed", int(random_state), 0, MAX_SEED)
        return int(random_state)
    from sklearn.utils import check_random_state

    return int(check_random_state(random_state).randint(2**31 - 1))


def content_seed(*parts: bytes) -> int:
    """63 bits drawn from the content."""
    return int.from_bytes(hashlib.blake2b(b"".join(parts), digest_size=8).digest()) >> 1
