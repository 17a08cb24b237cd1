"""A run's graded results as arrays with one entry an item, so that large runs stay small in memory."""

import sys
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mindseye.controls.control import is_control
from mindseye.core.cells import Cell
from mindseye.core.outcome import Outcome, Status
from mindseye.core.problem import Example
from mindseye.core.units import UNITS, Unit, common_unit, measure
from mindseye.core.usage import Prices, Usage
from mindseye.errors import unknown_name
from mindseye.stats import Clusters, Floats, Indices
from mindseye.stats.clusters import links
from mindseye.store import RunFolder

DIRECT = "direct"
NO_CATEGORY = "(no category)"


class Tally:
    """A running total of costs."""

    def __init__(self) -> None:
        self._parts: list[Usage] = []

    def add(self, usage: Usage) -> None:
        self._parts.append(usage)
        if len(self._parts) > 500:
            self._parts = [self.total]

    @property
    def total(self) -> Usage:
        return Usage.total(self._parts)


class Checked(NamedTuple):
    """A cell, without its text."""

    confidence: float
    """NaN if it is never let through."""
    passed: dict[str, bool]
    """By check, for what was written first."""
    replaced: bool
    first_right: bool | None

    @classmethod
    def of(cls, cell: Cell, first_right: bool | None) -> "Checked":
        passed = {name: one.passed for name, one in (cell.replaced or cell).findings.items()}
        confidence = np.nan if cell.reason or cell.confidence is None else cell.confidence
        return cls(confidence, passed, cell.replaced is not None, first_right)


@dataclass
class Column:
    """One strategy's results, by item. NaN marks a missing score or an unknown cost."""

    scores: Floats
    predictions: list[str | None]
    status: list[Status | None]
    """None where the strategy was not run."""
    costs: Floats
    """[item, cost or repeat cost, unit]"""
    statuses: Counter[str] = field(default_factory=Counter)
    methods: Counter[str] = field(default_factory=Counter)
    failures: dict[int, str] = field(default_factory=dict)
    confidences: dict[int, float] = field(default_factory=dict)
    fields: dict[int, Mapping[str, bool]] = field(default_factory=dict)
    cells: dict[int, dict[str, Checked]] = field(default_factory=dict)
    judged: set[int] = field(default_factory=set)
    answered_cost: Tally = field(default_factory=Tally)
    failed_cost: Tally = field(default_factory=Tally)
    judge_cost: Tally = field(default_factory=Tally)

    @classmethod
    def empty(cls, size: int) -> "Column":
        return cls(
            np.full(size, np.nan), [None] * size, [None] * size, np.full((size, 2, len(UNITS)), np.nan)
        )

    def add(self, row: int, outcome: Outcome, prices: Prices | None) -> None:
        grade = outcome.grade
        self.status[row] = grade.status
        self.statuses[grade.status] += 1
        if grade.judged:
            self.judged.add(row)
        if grade.judge_cost is not None:
            self.judge_cost.add(grade.judge_cost)
        if grade.status == "error":
            self.failures[row] = sys.intern(grade.error or "no message")
            self.failed_cost.add(outcome.cost)
            return
        self.methods[outcome.method or "text"] += 1
        self.answered_cost.add(outcome.cost)
        self.costs[row] = [
            [measure(usage, unit, prices) for unit in UNITS] for usage in (outcome.cost, outcome.repeat_cost)
        ]
        if grade.score is not None:
            self.scores[row] = grade.score
        if grade.status == "ok" and outcome.confidence is not None:
            self.confidences[row] = outcome.confidence
        if grade.status == "ok" and outcome.cells:
            cells = outcome.cells.items()
            self.cells[row] = {name: Checked.of(cell, grade.replaced.get(name)) for name, cell in cells}
        if grade.fields:
            self.fields[row] = grade.fields
        if grade.status == "ok" and grade.prediction is not None:
            self.predictions[row] = sys.intern(grade.prediction)

    def has(self, *statuses: str | None) -> NDArray[np.bool_]:
        return np.array([status in statuses for status in self.status], dtype=bool)

    @property
    def answered(self) -> int:
        return self.statuses.total() - self.statuses["error"]

    def cost(self, unit: Unit | None, *, repeat: bool = False) -> Floats:
        if unit is None:
            return np.full(len(self.scores), np.nan)
        return self.costs[:, int(repeat), UNITS.index(unit)]


@dataclass(frozen=True)
class Scoresheet:
    rows: dict[str, int]
    """Each item's place in the arrays."""
    clusters: Indices
    categories: dict[str, Indices]
    groups: Indices
    """Each item's group as a number, or -1 if it has none or a part of the group was left out."""
    strategies: dict[str, Column]
    controls: dict[str, Column]
    prices: Prices | None
    unit: Unit | None
    boxed: Sequence[Example] = ()
    """The items that have gold boxes."""
    paged: Sequence[str] = ()
    """The ids of those that have evidence pages."""
    by_group: bool = False
    target: float | None = None
    on_fallback: Collection[str] = ()
    """The strategies that a second model had a part in. The controls run on the first."""
    cascades: Collection[str] = ()
    """Those of them that give it only what is in doubt."""

    def tested(self, scores: Floats) -> Floats:
        """As the tests take them. By group, its first item holds the product of all, and the rest NaN."""
        if not self.by_group:
            return scores
        grouped = np.flatnonzero(self.groups >= 0)
        _, first, numbers = np.unique(self.groups[grouped], return_index=True, return_inverse=True)
        products = np.ones((len(first), *scores.shape[1:]))
        np.multiply.at(products, numbers, scores[grouped])
        tested = np.full_like(scores, np.nan)
        tested[grouped[first]] = products
        return tested

    @property
    def baseline(self) -> str | None:
        return baseline_among(self.strategies)


def baseline_among(strategies: Collection[str]) -> str | None:
    return DIRECT if DIRECT in strategies else next(iter(strategies), None)


def chosen_strategies(folder: RunFolder, strategies: Sequence[str] | None = None) -> list[str]:
    """By default all that the folder has, without the traces behind the controls."""
    stored = folder.strategies()
    own = [name for name in stored if not is_control(name)]
    for name in strategies or ():
        if name not in stored:
            raise unknown_name("strategy", name, own)
    return own if strategies is None else [name for name in dict.fromkeys(strategies) if name in own]


def load(folder: RunFolder, strategies: Sequence[str] | None, ids: Collection[str] | None) -> Scoresheet:
    wanted = None if ids is None else set(ids)
    rows: dict[str, int] = {}
    clusters, facts = Clusters(), folder.facts
    # Imported replies need not name their images, so one question for all is a prompt and not a problem.
    wording = not facts.imported or _varied(example.problem.question for example in folder.examples())
    categories: dict[str, list[int]] = {}
    groups: list[str | None] = []
    cut_groups, boxed, paged = set(), [], []
    for example in folder.examples():
        if wanted is not None and example.id not in wanted:
            cut_groups.add(example.group)
            continue
        if example.category is not None:
            categories.setdefault(example.category, []).append(len(rows))
        rows[example.id] = len(rows)
        groups.append(example.group)
        boxed += [example] if example.boxes and example.problem.images else []
        paged += [example.id] if example.evidence_pages else []
        clusters.add(links(example, wording=wording))

    prices = facts.prices

    def column(name: str) -> Column:
        result = Column.empty(len(rows))
        for outcome in folder.outcomes(name):
            # A writer may have added the item since the items were read.
            if (row := rows.get(outcome.id)) is not None:
                result.add(row, outcome, prices)
        return result

    own = {name: column(name) for name in chosen_strategies(folder, strategies)}
    controls = {name: column(name) for name in folder.strategies() if is_control(name)}
    controls = {name: results for name, results in controls.items() if results.statuses}
    matched = [one for name, one in own.items() if not controls or name not in facts.on_fallback]
    whole = [group for group in dict.fromkeys(groups) if group is not None and group not in cut_groups]
    numbers: dict[str | None, int] = {group: number for number, group in enumerate(whole)}
    return Scoresheet(
        rows=rows,
        clusters=clusters.labels(),
        categories={name: np.array(members, dtype=np.intp) for name, members in categories.items()},
        groups=np.array([numbers.get(group, -1) for group in groups], dtype=np.intp),
        strategies=own,
        controls=controls,
        prices=prices,
        unit=_unit([*matched, *controls.values()], prices),
        on_fallback=facts.on_fallback,
        cascades=tuple(facts.cascades),
        boxed=boxed,
        paged=paged,
        by_group=facts.score_by == "group",
        target=facts.target,
    )


def _varied(texts: Iterator[str]) -> bool:
    first = next(texts, None)
    return any(text != first for text in texts)


def _unit(columns: list[Column], prices: Prices | None) -> Unit | None:
    """One strategy whose cost is unknown in every unit must not stop the others from being matched."""
    totals = [column.answered_cost.total for column in columns if column.answered]
    return common_unit([total for total in totals if common_unit([total], prices)], prices)
