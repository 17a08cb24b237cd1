"""Other ways to spend a strategy's compute, each matched to its mean cost."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from mindseye.controls import Control, Vote
from mindseye.controls.control import Attempt, settings_in
from mindseye.controls.planning import BUILT_IN
from mindseye.core.units import Unit
from mindseye.stats import Floats
from mindseye.store import RunFolder
from mindseye.store.facts import SavedControl
from mindseye.verdict import wording
from mindseye.verdict.pairs import UNREADABLE, Mask, Side
from mindseye.verdict.scoresheet import Column, Scoresheet
from mindseye.verdict.summary import Match, Point

# Costs that differ only by rounding are equal.
_SLACK = 1e-9
_REMEDIES = {
    "error": "ended in an error (run again)",
    "truncated": "were truncated (raise --max-tokens)",
    "unparsed": "were unparsed (use a --judge)",
}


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
    readable: Floats
    """The scores without unparsed and truncated replies."""
    failed: Mask
    """[item]"""
    asked: Mask
    unfit: str | None
    """Why it is no control, if it is none."""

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

    def match(self, strategy: str, scores: Floats, spent: Floats) -> tuple[Match, Side | None]:
        """The mix of two neighbouring settings that costs what the strategy did, and its item scores."""

        def unmatched(reason: str) -> tuple[Match, None]:
            return Match(strategy=strategy, control=self.name, matched=False, reason=reason), None

        if self.unfit:
            return unmatched(self.unfit)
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
                mixed, readable = (
                    one[:, lower] + share * (one[:, upper] - one[:, lower])
                    for one in (self.scores, self.readable)
                )
                match = Match(
                    strategy=strategy,
                    control=self.name,
                    matched=True,
                    setting=self.settings[lower] + share * (self.settings[upper] - self.settings[lower]),
                    cost=least + share * (most - least),
                    accuracy=float(mixed[items].mean()),
                )
                return match, Side(mixed, readable, self.failed & np.isnan(mixed), self.asked)
            reached = upper
        return unmatched(f"{self._versus(target, 'more', reached, most)}, the most that was run")

    def _versus(self, target: float, relation: str, rung: int, cost: float) -> str:
        own, other = wording.item_cost(target, self.unit), wording.item_cost(cost, self.unit)
        setting = wording.setting(self.name, self.settings[rung])
        return f"the strategy costs {own}, {relation} than {self.name} at {setting} ({other})"


def ladders(folder: RunFolder, results: Scoresheet) -> list[Ladder]:
    found = []
    for name, control in BUILT_IN.items():
        rungs = [made and control.score(made) for made in attempts(results, control.pool)]
        found.append(_ladder(name, control, rungs, results, folder))
    for name, saved in folder.facts.controls.items():
        stored = saved.rungs[results.unit or "tokens"]
        # An item whose label has changed since then has no attempts.
        graded = zip(results.rows, attempts(results, saved.pool), strict=True)
        found.append(
            _ladder(name, saved, [made and stored.get(item, []) for item, made in graded], results, folder)
        )
    return [ladder for ladder in found if ladder.asked.any()]


def attempts(results: Scoresheet, pool: str, *, readable: bool = False) -> list[list[Attempt]]:
    """Each item's graded answers in a control's pool."""
    by_item: list[list[Attempt]] = [[] for _ in results.rows]
    for setting, column in _pool(results, pool).items():
        scores = np.where(column.has(*UNREADABLE), np.nan, column.scores) if readable else column.scores
        parts = (scores, column.cost(results.unit), column.cost(results.unit, repeat=True))
        for made, prediction, numbers in zip(
            by_item, column.predictions, np.column_stack(parts).tolist(), strict=True
        ):
            if not math.isnan(numbers[0]):
                made.append(Attempt(setting, prediction, *numbers))
    return by_item


def _pool(results: Scoresheet, pool: str) -> dict[float, Column]:
    return {
        setting: results.controls[name] for setting, name in settings_in(pool, list(results.controls)).items()
    }


def _ladder(
    name: str,
    control: Control | SavedControl,
    by_item: Sequence[Sequence[Any]],
    results: Scoresheet,
    folder: RunFolder,
) -> Ladder:
    settings = sorted({float(setting) for rungs in by_item for setting, _, _ in rungs})
    places = {setting: place for place, setting in enumerate(settings)}
    scores, costs = np.full((2, len(by_item), len(settings)), np.nan)
    for row, rungs in enumerate(by_item):
        for setting, score, cost in rungs:
            scores[row, places[setting]], costs[row, places[setting]] = score, cost
    pool = _pool(results, control.pool)
    failed, asked = np.zeros((2, len(by_item)), dtype=bool)
    for column in pool.values():
        failed |= column.has("error")
        asked |= ~column.has(None)
    readable = _readable(control, scores, places, results)
    return Ladder(
        name=name,
        upper_bound=control.upper_bound,
        settings=settings,
        scores=results.tested(scores),
        costs=costs,
        unit=results.unit,
        readable=results.tested(readable),
        failed=results.tested(np.where(failed, 0.0, 1.0)) == 0,
        asked=asked,
        unfit=_mostly_failed(pool.values())
        or (_never_differ(folder, results) if isinstance(control, Vote) else None),
    )


def _readable(
    control: Control | SavedControl, scores: Floats, places: Mapping[float, int], results: Scoresheet
) -> Floats:
    readable, pool = scores.copy(), _pool(results, control.pool)
    if isinstance(control, Vote):
        lacking = np.any([column.has("error", *UNREADABLE) for column in pool.values()], axis=0)
        for row, made in enumerate(attempts(results, control.pool, readable=True) if lacking.any() else ()):
            if lacking[row]:
                # Where too few samples are left, all of them vote.
                curve = [rung.score for rung in control.score(made)] if made else [math.nan]
                readable[row] = [curve[min(place, len(curve) - 1)] for place in range(len(places))]
        return readable
    for setting, column in pool.items():
        readable[column.has(*UNREADABLE), places.get(setting, slice(None))] = np.nan
    return readable


def _mostly_failed(pool: Iterable[Column]) -> str | None:
    statuses = sum((column.statuses for column in pool), Counter[str]())
    if statuses["ok"] * 2 >= statuses.total():
        return None
    cause = max(_REMEDIES, key=statuses.__getitem__)
    return f"{statuses[cause]:,} of its {statuses.total():,} answers {_REMEDIES[cause]}"


def _never_differ(folder: RunFolder, results: Scoresheet) -> str | None:
    """Samples that reach one answer in other words are true samples."""
    if not same_answers(results):
        return None
    names = settings_in(Vote.pool, list(results.controls)).values()
    for item in results.rows:
        answers = (trace.answer for name in names if (trace := folder.trace(item, name)))
        if len({(one.text, one.reasoning) for one in answers if one and not one.truncated}) > 1:
            return None
    return "its samples never differ, so the model or its server seems to ignore the temperature"


def same_answers(results: Scoresheet) -> bool:
    """Whether no item's samples disagree."""
    answers = [[one.prediction for one in made if one.prediction] for made in attempts(results, Vote.pool)]
    return {len(set(pool)) for pool in answers if len(pool) > 1} == {1}
