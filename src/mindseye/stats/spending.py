"""Alpha spending: how one chance of a false verdict is shared out over any number of looks at the results.

The levels add up to at most the whole, so the bound holds however the looks overlap.
"""

from collections.abc import Sequence
from typing import NamedTuple

from mindseye.stats.estimates import ALPHA

# What the first look at all the items takes of what is left. The rest is for strategies that come later.
WHOLE_SHARE = 0.95
# A look at a part that brings this many new clusters takes half of what is left, and a small trial little.
HALF_AT_CLUSTERS = 300
LEAST_SHARE = 0.02


class Spent(NamedTuple):
    level: float
    whole: bool


def next_level(spent: Sequence[Spent], new_clusters: int, *, whole: bool) -> float:
    """The corrected p below which the next look gives a verdict. `whole` if it covers all the items."""
    left = ALPHA - sum(look.level for look in spent)
    # With shares of a half, a third and so on, what is left shrinks slowly.
    if whole:
        earlier = sum(look.whole for look in spent)
        return left * (1 / (earlier + 1) if earlier else WHOLE_SHARE)
    share = max(LEAST_SHARE, new_clusters / (new_clusters + HALF_AT_CLUSTERS))
    return left * min(share, 1 / (len(spent) + 2))
