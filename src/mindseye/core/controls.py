"""How the traces that feed the controls are named, and the unit in which costs are matched.

A run with controls holds, for each item, a pool of sampled `cot` traces and `direct` at some larger sizes.
"""

from collections.abc import Iterable
from typing import Literal

from mindseye.core.usage import Prices, Usage

CONTROL_PREFIX = "control/"
SAMPLE_PREFIX = f"{CONTROL_PREFIX}sample-"
"""Followed by the sample's number, from 0."""
RESOLUTION_PREFIX = f"{CONTROL_PREFIX}resolution-"
"""Followed by how many times larger the longest edge is than for `direct`. Factor 1 is `direct` itself."""

Unit = Literal["flops", "money", "tokens"]


def measure(usage: Usage, unit: Unit, prices: Prices | None) -> float | None:
    if unit == "money":
        return usage.money(prices)
    return usage.flops if unit == "flops" else usage.tokens


def common_unit(costs: Iterable[Usage], prices: Prices | None) -> Unit | None:
    """The most telling unit in which these costs are known. Seconds depend on load, so they never serve."""
    known = list(costs)
    units: tuple[Unit, ...] = ("flops", "money", "tokens")
    for unit in units:
        if known and all(measure(cost, unit, prices) is not None for cost in known):
            return unit
    return None
