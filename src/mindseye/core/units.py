"""The units in which costs are matched."""

from collections.abc import Iterable
from typing import Literal

from mindseye.core.usage import Prices, Usage

Unit = Literal["flops", "money", "tokens"]
UNITS: tuple[Unit, ...] = ("flops", "money", "tokens")


def measure(usage: Usage, unit: Unit, prices: Prices | None) -> float | None:
    if unit == "money":
        return usage.money(prices)
    return usage.flops if unit == "flops" else usage.tokens


def common_unit(costs: Iterable[Usage], prices: Prices | None) -> Unit | None:
    """The most telling unit in which these costs are known. Seconds depend on load, so they never serve."""
    known = list(costs)
    amounts = {unit: [measure(cost, unit, prices) for cost in known] for unit in UNITS}
    common = [unit for unit in UNITS if known and None not in amounts[unit]]
    # Where all is free, money tells no cost from another.
    return next((unit for unit in common if unit != "money" or any(amounts[unit])), None)
