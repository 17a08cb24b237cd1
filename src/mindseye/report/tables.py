"""The main tables of a summary and the words around them, as plain cells."""

from collections.abc import Callable, Iterable, Iterator
from itertools import count, product
from string import ascii_lowercase

from mindseye.io.terminal import Table
from mindseye.verdict import findings, wording
from mindseye.verdict.summary import Comparison, Match, StrategySummary, Summary

_MONEY = "money for 1,000"


def subject(summary: Summary) -> str:
    data = summary.data or "the data"
    if summary.synthetic:
        data += " (synthetic)"
    items = wording.count(summary.items, "item")
    if summary.clusters < summary.items:
        items += f" in {wording.count(summary.clusters, 'cluster')}"
    return f"{summary.model or 'Replies'} on {data}: {items}"


TERMS = {
    "lift": "The gain in points on the same items. The brackets after it hold the range in which "
    "the true gain very likely lies (its 95% interval).",
    "vote": "The same compute spent on asking several times and taking the commonest answer.",
    "best-of-n": "Right if any of those answers is. It takes the gold answer, so it is a ceiling "
    "and not a method.",
    "resolution": "The same compute spent on showing the model a larger image.",
    "cluster": "Items that share an image, a group or their wording. The tests count each cluster once.",
    "group": "Items that the data ties together. A group is right only if all its items are.",
}


def glossary(summary: Summary) -> list[tuple[str, str]]:
    """The terms that this run's page uses, in plain words."""
    rivals = {match.control for match in summary.controls}
    used = {
        "lift": bool(summary.comparisons),
        "vote": "vote" in rivals,
        "best-of-n": "vote" in rivals,
        "resolution": "resolution" in rivals,
        "cluster": summary.clusters < summary.items,
        "group": any(one.groups for one in summary.strategies.values()),
    }
    return [(term, meaning) for term, meaning in TERMS.items() if used[term]]


def accuracy(summary: Summary) -> Table:
    strategies = summary.strategies.values()
    columns: dict[str, Callable[[StrategySummary], str]] = {
        "n": lambda one: f"{one.n:,}",
        "accuracy": lambda one: wording.percent(one.accuracy),
    }
    if summary.measure != "accuracy":
        columns[summary.measure] = lambda one: wording.percent(one.score)
    columns["95% interval"] = lambda one: wording.interval(one.score_low, one.score_high)
    if any(one.groups for one in strategies) and summary.score_by == "item":
        columns["groups"] = lambda one: wording.percent(one.groups.accuracy if one.groups else None)
    columns["unparsed"] = lambda one: f"{one.unparsed:,}"
    if any(one.truncated for one in strategies):
        columns["truncated"] = lambda one: f"{one.truncated:,}"
    if any(one.no_tool_worked is not None for one in strategies):
        columns["no tool worked"] = lambda one: wording.percent(one.no_tool_worked)
    columns["errors"] = lambda one: f"{one.errors:,}"
    for unit in ("tokens", "images", "seconds") if summary.unit else ():
        columns[unit] = _spent(unit)
    if summary.unit == "flops":
        columns["compute"] = _spent("flops")
    if any(one.cost["money"] is not None for one in strategies):
        columns[_MONEY] = _spent("money")
    return _by_strategy(summary, columns)


def costs(summary: Summary) -> Table:
    """Table 2 of the visual-thoughts paper is the columns for text written and image tokens added."""
    base = summary.strategies[summary.baseline].cost["image_tokens"] if summary.baseline else None

    def added(one: StrategySummary) -> str:
        own = one.cost["image_tokens"]
        return wording.number(None if own is None or base is None else own - base)

    return _by_strategy(
        summary,
        {
            "tokens written": _spent("output_tokens"),
            "of them reasoning": _spent("reasoning_tokens"),
            "tokens read": _spent("input_tokens"),
            "of them image": _spent("image_tokens"),
            "image tokens added": added,
            "images": _spent("images"),
            "calls": _spent("calls"),
            "tool calls": _spent("tool_calls"),
            "seconds": _spent("seconds"),
            "compute": _spent("flops"),
            _MONEY: _spent("money"),
        },
    )


def against_lines(summary: Summary) -> Iterator[str]:
    for one in summary.against:
        said = "is worse than" if one.is_worse else "is not shown to be worse than"
        size = f"{findings.size(one)} on {wording.count(one.n, 'item')}"
        yield f"{one.strategy} {said} in {one.against_run}: {size}."


def _spent(field: str) -> Callable[[StrategySummary], str]:
    shown = {"flops": lambda cost: wording.amount(cost, "flops"), "money": wording.for_thousand}.get(
        field, wording.number
    )
    return lambda one: shown(one.cost[field])


def _by_strategy(summary: Summary, columns: dict[str, Callable[[StrategySummary], str]]) -> Table:
    rows = [[name, *(cell(one) for cell in columns.values())] for name, one in summary.strategies.items()]
    return Table(["strategy", *columns], rows)


def opponent(comparison: Comparison, matches: tuple[Match, ...]) -> str:
    if comparison.kind in ("control", "upper bound"):
        for match in matches:
            if (match.strategy, match.control) == (comparison.strategy, comparison.against) and match.setting:
                return (
                    f"{wording.control_name(match.control)}, {wording.setting(match.control, match.setting)}"
                )
    return comparison.against


class Footnotes:
    """Lettered, since a star beside a figure reads as significance."""

    def __init__(self, comparisons: Iterable[Comparison]) -> None:
        notes = dict.fromkeys(one.note for one in comparisons if one.note and one.kind != "upper bound")
        letters = ("".join(one) for size in count(1) for one in product(ascii_lowercase, repeat=size))
        self._marks: dict[str | None, str] = dict(zip(notes, letters, strict=False))

    def verdict(self, one: Comparison) -> str:
        mark = one.kind != "upper bound" and self._marks.get(one.note)
        return f"{wording.verdict(one)} ({mark})" if mark else wording.verdict(one)

    def lines(self) -> list[str]:
        return [f"({mark}) {note}" for note, mark in self._marks.items()]


LIFT_HEADER = ("lift", "95% interval", "better", "worse", "Holm p", "verdict")


def lifts(summary: Summary) -> Table:
    footnotes = Footnotes(summary.comparisons)
    rows = [
        [one.strategy, opponent(one, summary.controls), *lift_cells(one, footnotes)]
        for one in summary.comparisons
    ]
    return Table(["strategy", "against", *LIFT_HEADER], rows, (0, 1, 1 + len(LIFT_HEADER)))


def lift_cells(one: Comparison, footnotes: Footnotes) -> list[str]:
    size = wording.points(one.lift), wording.lift_interval(one)
    return [*size, *changed(one), wording.p_value(one.p_adjusted), footnotes.verdict(one)]


def changed(one: Comparison) -> tuple[str, str]:
    """A control's score is a mean of samples, against which counts of small wins would mislead."""
    return ("-", "-") if one.kind in ("control", "upper bound") else (f"{one.better:,}", f"{one.worse:,}")


def about_lifts(measure: str) -> str:
    return (
        f"Lifts are in points of {measure}. Better and worse count the items whose score rose and fell. "
        "Holm p is corrected for the comparisons that were made together."
    )


def lift_notes(summary: Summary) -> Iterator[str]:
    yield from Footnotes(summary.comparisons).lines()
    if summary.comparisons:
        levels = sorted({one.level for one in summary.comparisons})
        bar = " to ".join(dict.fromkeys(f"{level:.3g}" for level in (levels[0], levels[-1])))
        yield (
            f"{about_lifts(summary.measure)} A verdict needs it below {bar}, so that all looks at this "
            "folder share one 5% chance of a false verdict."
        )
    if any(one.sequential for one in summary.comparisons):
        yield "The results decided when to stop, so the intervals are widened to stay valid."
    if any(match.matched for match in summary.controls):
        yield f"Controls are matched to each strategy's mean cost in {wording.UNIT_NAMES[summary.unit]}."


def missing_controls(summary: Summary) -> str | None:
    rivals = [one for one in summary.comparisons if one.verdict == "helps" or not one.sequential]
    if summary.controls or not rivals:
        return None
    advice = "Add --controls to find out." if summary.unit else "The costs here are unknown."
    advice = "Only mindseye eval can run them." if summary.imported else advice
    return f"With no controls, this does not say whether the compute is better spent elsewhere. {advice}"


def grading_notes(summary: Summary) -> Iterator[str]:
    priced = ", and money is for 1,000 items" * any(one.cost["money"] for one in summary.strategies.values())
    yield f"Costs are means for one item{priced}." if summary.unit else "Costs are unknown."
    if summary.scorer != "auto":
        yield f"Scored by {summary.scorer}. Accuracy is the share of items with the full score."
    by_methods: dict[str, list[str]] = {}
    for name, one in summary.strategies.items():
        parts = [
            wording.METHOD_NAMES.get(method, method) + (f" ({number:,})" if len(one.methods) > 1 else "")
            for method, number in one.methods.items()
        ]
        if parts:
            by_methods.setdefault(wording.listed(parts, "or"), []).append(name)
    for methods, names in by_methods.items():
        yield f"Answers{f' of {wording.listed(names)}' if len(by_methods) > 1 else ''} were {methods}."
    for name, one in summary.strategies.items():
        if one.judged or one.judge_cost:
            cost = wording.spending(one.judge_cost) if one.judge_cost else wording.UNKNOWN
            yield f"A judge model decided {wording.count(one.judged, 'grade')} of {name}. Its cost: {cost}."
