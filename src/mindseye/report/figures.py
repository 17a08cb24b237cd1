"""What each of the page's plots shows."""

from collections.abc import Iterator

from mindseye.core.units import Unit
from mindseye.report.charts import Axis, Chart, Mark, Scale, Series
from mindseye.verdict import wording
from mindseye.verdict.summary import Breakdown, Summary

COLOURS = 8


def styles(summary: Summary) -> dict[str, str]:
    """The CSS class that gives each strategy its colour."""
    others = [name for name in summary.strategies if name != summary.baseline]
    return {
        name: f"c{others.index(name) % COLOURS}" if name in others else "base" for name in summary.strategies
    }


def accuracy_against_cost(summary: Summary) -> Chart | None:
    if (unit := summary.unit) is None:
        return None
    series = []
    for name, style in styles(summary).items():
        one = summary.strategies[name]
        cost = one.cost[unit]
        if cost is not None and one.score is not None:
            title = f"{name}: {wording.percent(one.score)} for {wording.price(cost, unit)}"
            ends = (one.score_low or 0, one.score_high or 0)
            series.append(Series(style, [Mark(cost, one.score, title, ends, name)]))
    for control, points in summary.curves.items():
        marks = [
            Mark(
                point.cost,
                point.accuracy,
                f"{control}, {wording.setting(control, point.setting)}: "
                f"{wording.percent(point.accuracy)} for {wording.price(point.cost, unit)}",
                label=wording.control_name(control) if point is points[-1] else "",
            )
            for point in points
        ]
        series.append(Series(f"control {control}", marks))
    return Chart.of(series, cost_axis(unit), share_axis(summary.measure.capitalize()))


def accuracy_against_coverage(summary: Summary) -> Chart | None:
    series = []
    for name, style in styles(summary).items():
        one = summary.strategies[name]
        marks = [
            Mark(
                point.answered,
                point.score,
                f"{name}, from a confidence of {point.threshold:.3f}: {wording.percent(point.score)}",
                label=name if point is one.coverage[-1] else "",
            )
            for point in one.coverage
        ]
        series.append(Series(style, marks))
    return Chart.of(series, share_axis("Cells let through, the surest first"), share_axis("Right"))


def for_paper(summary: Summary) -> Iterator[Chart]:
    marks = [
        Series(
            styles(summary)[name],
            [Mark(place, one.score, name, (one.score_low or 0, one.score_high or 0), name)],
        )
        for place, (name, one) in enumerate(summary.strategies.items())
        if one.score is not None
    ]
    without_costs = Chart.of(marks, Axis("", lambda _: ""), share_axis(summary.measure.capitalize()))
    by_vbp = lift_against(summary, summary.vbp, "Mean VBP")
    return filter(
        None, [accuracy_against_cost(summary) or without_costs, accuracy_against_coverage(summary), by_vbp]
    )


def cost_axis(unit: Unit) -> Axis:
    if unit == "money":
        return Axis("Money for 1,000 items, at the given prices", wording.for_thousand, may_be_log=True)
    bare = {"flops": "FLOP", "tokens": " tokens"}[unit]
    return Axis(
        f"Mean {wording.UNIT_NAMES[unit]}",
        lambda cost: wording.amount(cost, unit).removesuffix(bare).strip(),
        may_be_log=True,
    )


def share_axis(title: str) -> Axis:
    return Axis(title, lambda share: f"{100 * share:.3g}%", limit=1)


def lift_against(summary: Summary, breakdown: Breakdown | None, title: str) -> Chart | None:
    if breakdown is None:
        return None
    series = []
    for name, style in styles(summary).items():
        found = [(part, one) for part in breakdown.slices for one in part.comparisons if one.strategy == name]
        marks = [
            Mark(
                part.mean or 0,
                one.lift,
                f"{name} at {part.name}: {wording.points(one.lift)} points ({wording.lift_interval(one)})",
                (one.low, one.high),
                name if part is found[-1][0] else "",
            )
            for part, one in found
        ]
        series.append(Series(style, marks))
    return Chart.of(series, Axis(title, wording.number), _LIFT)


def lift_scale(summary: Summary) -> Scale:
    """Places lifts from 0 to 100 per cent of a bar's width."""
    return Scale(_LIFT, [end for one in summary.comparisons for end in (one.low, one.high)], 0, 100, 6)


_LIFT = Axis(
    "Lift in points", lambda lift: f"{100 * lift:+.3g}" if lift else "0", includes_zero=True, limit=1
)
