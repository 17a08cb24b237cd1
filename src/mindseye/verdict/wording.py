"""Numbers and names as the terminal and the page both show them."""

from mindseye.controls import Control
from mindseye.controls.planning import BUILT_IN
from mindseye.core.units import Unit
from mindseye.verdict.summary import Comparison, Cost

UNKNOWN = "unknown"
UNIT_NAMES: dict[Unit | None, str] = {
    "flops": "estimated FLOPs",
    "money": "money at the given prices",
    "tokens": "tokens read and written",
    None: "an unknown unit",
}
METHOD_NAMES = {
    "text": "read from the reply",
    "likelihood": "picked as the likeliest letter",
    "cue": 'written after "Answer:"',
    "vote": "chosen by vote",
}


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def listed(words: list[str], joiner: str = "and") -> str:
    return f"{', '.join(words[:-1])} {joiner} {words[-1]}" if len(words) > 1 else "".join(words)


def percent(share: float | None) -> str:
    return "-" if share is None else f"{100 * share:.1f}%"


def interval(low: float | None, high: float | None) -> str:
    return "-" if low is None or high is None else f"{100 * low:.1f} to {100 * high:.1f}"


def points(lift: float) -> str:
    """A small lift keeps a digit that shows its sign, so that no interval seems to end at zero."""
    if abs(lift) < 1e-9:
        return "0.0"
    return f"{100 * lift:+.1f}" if abs(lift) >= 5e-4 else f"{100 * lift:+.1g}"


def lift_interval(comparison: Comparison) -> str:
    return f"{points(comparison.low)} to {points(comparison.high)}"


def p_value(p: float | None) -> str:
    return "-" if p is None else "<0.001" if p < 0.001 else f"{p:.3f}"


def number(value: float | None) -> str:
    if value is None:
        return UNKNOWN
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def amount(value: float | None, unit: Unit | None) -> str:
    if value is None or unit is None:
        return UNKNOWN
    if unit == "flops":
        size, prefix = next((step for step in _FLOPS if value >= step[0]), (1, ""))
        return f"{number(value / size)} {prefix}FLOP"
    return f"{number(value)} tokens" if unit == "tokens" else f"{money(value)} in money"


_FLOPS = ((1e15, "P"), (1e12, "T"), (1e9, "G"), (1e6, "M"))


def money(value: float | None) -> str:
    if value is None:
        return UNKNOWN
    return (
        f"{value:,.2f}"
        if value >= 1
        else f"{value:.8f}".rstrip("0").rstrip(".")
        if value < 1e-4
        else f"{value:.3g}"
    )


def for_thousand(each: float | None) -> str:
    """One item costs too little money to read."""
    return money(None if each is None else 1000 * each)


def item_cost(value: float | None, unit: Unit | None) -> str:
    """For a table's cell."""
    return (
        f"{for_thousand(value)} per 1,000" if unit == "money" and value is not None else amount(value, unit)
    )


def price(value: float | None, unit: Unit | None) -> str:
    """One item's cost, for a sentence."""
    if value is None or unit is None:
        return "an unknown cost"
    return f"{for_thousand(value)} per 1,000 items" if unit == "money" else f"{amount(value, unit)} an item"


def spending(cost: Cost) -> str:
    """A total, in each unit that is known."""
    units: tuple[Unit, ...] = ("tokens", "flops", "money")
    parts = [count(int(cost["calls"]), "call")] if cost["calls"] else []
    parts += [amount(cost[unit], unit) for unit in units if cost[unit]]
    return ", ".join(parts) or UNKNOWN


def setting(control: str, value: float) -> str:
    return BUILT_IN.get(control, Control()).describe(value)


def is_oracle(control: str) -> bool:
    return BUILT_IN.get(control, Control()).upper_bound


def control_name(control: str) -> str:
    return f"{control} (oracle)" if is_oracle(control) else control


def verdict(comparison: Comparison) -> str:
    """An oracle is no rival, so a strategy is only said to be above it or not."""
    if comparison.kind == "upper bound":
        return "above the upper bound" if comparison.verdict == "helps" else "upper bound"
    return comparison.verdict
