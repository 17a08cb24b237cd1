"""Other ways to spend a strategy's compute, each matched to its mean cost."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from mindseye.controls.control import Attempt, settings_in
from mindseye.controls.planning import BUILT_IN
from mindseye.core.units import Unit
from mindseye.report import wording
from mindseye.report.scoresheet import Scoresheet
from mindseye.report.summary import Match, Point
from mindseye.stats import Floats
from mindseye.store import RunFolder

# Costs that differ only by rounding are equal.
_SLACK = 1e-9


@dataclass(frozen=True)
class Ladder:
    """A control at each setting that was run."""

    name: str
    upper_bound: bool
    settings: list[float]
    scores: Floats
    """[item, setting]"""
    costs: Floats
    unit: Unit | None

    def curve(self) -> tuple[Point, ...]:
        """On the items that have every setting, so that its points can be compared."""
        known = ~np.isnan(self.scores + self.costs)
        rungs = np.flatnonzero(known.any(axis=0))
        whole = known[:, rungs].all(axis=1)
        return tuple(
            Point(
                setting=self.settings[rung],
                cost=float(self.costs[whole, rung].mean()),
                accuracy=float(self.scores[whole, rung].mean()),
            )
            for rung in (rungs if whole.any() else ())
        )

    def match(self, strategy: str, scores: Floats, spent: Floats) -> tuple[Match, Floats | None]:
        """The mix of two neighbouring settings that costs what the strategy did, and its item scores."""

        def unmatched(reason: str) -> tuple[Match, None]:
            return Match(strategy=strategy, control=self.name, matched=False, reason=reason), None

        scored = ~np.isnan(self.scores) & ~np.isnan(scores)[:, None]
        rungs = np.flatnonzero(scored.any(axis=0)).tolist()
        if not rungs:
            return unmatched("no item has a score from both")
        if np.isnan((self.costs + spent[:, None])[scored]).any():
            return unmatched("a cost is unknown")
        if not self.costs[scored].any():
            return unmatched("the model reported no cost")
        for lower, upper in zip([rungs[0], *rungs], rungs, strict=False):
            items = scored[:, lower] & scored[:, upper]
            if not items.any():
                continue
            target = float(spent[items].mean())
            least, most = (float(self.costs[items, rung].mean()) for rung in (lower, upper))
            if lower == upper and target < least * (1 - _SLACK):
                return unmatched(f"{self._versus(target, 'less', lower, least)}, the least possible")
            if target <= most * (1 + _SLACK):
                share = float(np.clip((target - least) / (most - least), 0, 1)) if most > least else 0.0
                below, above = self.scores[:, lower], self.scores[:, upper]
                mixed = np.where(items, below + share * (above - below), np.nan)
                match = Match(
                    strategy=strategy,
                    control=self.name,
                    matched=True,
                    setting=self.settings[lower] + share * (self.settings[upper] - self.settings[lower]),
                    cost=least + share * (most - least),
                    accuracy=float(mixed[items].mean()),
                )
                return match, mixed
            reached = upper
        return unmatched(f"{self._versus(target, 'more', reached, most)}, the most that was run")

    def _versus(self, target: float, relation: str, rung: int, cost: float) -> str:
        own, other = wording.amount(target, self.unit), wording.amount(cost, self.unit)
        return f"it costs {own}, {relation} than {wording.setting(self.name, self.settings[rung])} ({other})"


def ladders(folder: RunFolder, results: Scoresheet) -> list[Ladder]:
    found = [
        _ladder(
            name,
            control.upper_bound,
            [made and control.score(made) for made in attempts(results, control.pool)],
            results,
        )
        for name, control in BUILT_IN.items()
    ]
    for name, saved in folder.facts.controls.items():
        rungs = saved.rungs[results.unit or "tokens"]
        # An item whose label has changed since then has no attempts.
        graded = zip(results.rows, attempts(results, saved.pool), strict=True)
        found.append(
            _ladder(name, saved.upper_bound, [made and rungs.get(item, []) for item, made in graded], results)
        )
    return [ladder for ladder in found if ladder.settings]


def attempts(results: Scoresheet, pool: str) -> list[list[Attempt]]:
    """Each item's graded answers in a control's pool."""
    by_item: list[list[Attempt]] = [[] for _ in results.rows]
    for setting, name in settings_in(pool, list(results.controls)).items():
        column = results.controls[name]
        parts = (column.scores, column.cost(results.unit), column.cost(results.unit, repeat=True))
        for made, prediction, numbers in zip(
            by_item, column.predictions, np.column_stack(parts).tolist(), strict=True
        ):
            if not math.isnan(numbers[0]):
                made.append(Attempt(setting, prediction, *numbers))
    return by_item


def _ladder(name: str, upper_bound: bool, by_item: Sequence[Sequence[Any]], results: Scoresheet) -> Ladder:
    settings = sorted({float(setting) for rungs in by_item for setting, _, _ in rungs})
    places = {setting: place for place, setting in enumerate(settings)}
    scores, costs = np.full((2, len(by_item), len(settings)), np.nan)
    for row, rungs in enumerate(by_item):
        for setting, score, cost in rungs:
            scores[row, places[setting]], costs[row, places[setting]] = score, cost
    return Ladder(name, upper_bound, settings, results.tested(scores), costs, results.unit)
