"""A cascade's table, and the words around it."""

from collections.abc import Iterator

from mindseye.io.terminal import Table
from mindseye.verdict import wording
from mindseye.verdict.summary import CascadeSummary, Way

_LABELS = {"first": "first alone", "second": "second alone", "random": "at random", "cascade": "cascade"}


def table(cascade: CascadeSummary) -> Table:
    share = wording.percent(cascade.passed_on)
    passed_on = {"first": "0%", "second": "100%", "random": share, "cascade": share}
    rows = [
        [
            _LABELS[name],
            passed_on[name],
            wording.percent(way.score),
            wording.item_cost(way.cost, cascade.unit),
            *_lift(way),
        ]
        for name, way in cascade.ways.items()
    ]
    cost = "second model's cost" if cascade.unit == "tokens" else "cost"
    header = ["way", "passed on", "score", cost, "cascade's lift", "95% interval", "verdict"]
    return Table(header, rows, (0, 6))


def _lift(way: Way) -> list[str]:
    if way.lift is None:
        return ["-", "-", "-"]
    return [wording.points(way.lift.lift), wording.lift_interval(way.lift), way.lift.verdict]


def notes(cascade: CascadeSummary) -> Iterator[str]:
    if cascade.passed_on:
        yield (
            f"Of the cells, {cascade.first} left {wording.percent(cascade.cells_passed_on)} to "
            f"{cascade.second}, and {wording.percent(cascade.cells_to_review)} still go to review. "
            "At random is what to expect if as many items were drawn by lot, and given to the second whole."
        )
    for name in ("first", "second"):
        if (lift := cascade.ways[name].lift) and lift.note:
            yield f"Against the {_LABELS[name]}: {lift.note}"
    if cascade.left_out:
        yield (
            f"The scores leave out {wording.count(cascade.left_out, 'item')}, on which a model failed or "
            "there is no gold answer. The same command tries a failed call again."
        )
