"""The exact paired test: how often would random signs on the clusters give a total this far from zero?"""

import math

import numpy as np
from scipy import special

from mindseye.stats.arrays import Floats

# Fractional sums are rounded to this many steps an item. Every whole number up to 8 divides it.
_STEPS = 840
# Additions allowed for one exact distribution, about a tenth of a second.
_MAX_WORK = 1e8


def sign_flip_p(sums: Floats) -> float:
    """Two-sided. When every sum is -1, 0 or 1, this is the exact McNemar test."""
    steps = np.rint(sums * _STEPS).astype(np.int64)
    steps = steps[steps != 0]
    if steps.sum() == 0:
        return 1.0
    steps //= np.gcd.reduce(np.abs(steps))
    sizes = np.abs(steps)
    minority = int(min(steps[steps > 0].sum(), -steps[steps < 0].sum()))
    if sizes.max() == 1:
        tail = special.bdtr(minority, len(sizes), 0.5)
    elif minority * len(sizes) <= _MAX_WORK:
        tail = _chance_of_at_most(minority, sizes.tolist())
    else:
        # Only hundreds of differing clusters get here, and the sum of so many flips is close to normal.
        tail = special.ndtr(-(abs(steps.sum()) - 1) / math.hypot(*sizes.tolist()))
    return min(1.0, 2 * float(tail))


def _chance_of_at_most(limit: int, sizes: list[int]) -> float:
    """The chance that a subset of `sizes`, picked by fair coins, adds up to `limit` or less."""
    chances = np.zeros(limit + 1)
    chances[0] = 1.0
    for size in sizes:
        if size <= limit:
            chances[size:] += chances[:-size]
        chances *= 0.5
    return float(chances.sum())
