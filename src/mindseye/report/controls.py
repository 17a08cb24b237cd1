"""Other ways to spend a strategy's compute, each matched to its mean cost."""

from dataclasses import dataclass

import numpy as np

from mindseye.core.controls import RESOLUTION_PREFIX, SAMPLE_PREFIX, Unit
from mindseye.report import wording
from mindseye.report.results import DIRECT, Column, Scoresheet
from mindseye.report.summary import BEST_OF_N, RESOLUTION, VOTE, Match, Point
from mindseye.stats import Floats, best_of_n_curve, vote_curve

# Costs that differ only by rounding are equal.
_SLACK = 1e-9


@dataclass(frozen=True)
class Ladder:
    """A control at each setting that was run."""

    name: str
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

    def match(self, strategy: str, column: Column) -> tuple[Match, Floats | None]:
        """The mix of two neighbouring settings that costs what the strategy did, and its item scores."""

        def unmatched(reason: str) -> tuple[Match, None]:
            return Match(strategy=strategy, control=self.name, matched=False, reason=reason), None

        spent = column.cost(self.unit)
        scored = ~np.isnan(self.scores) & ~np.isnan(column.scores)[:, None]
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


def ladders(results: Scoresheet) -> list[Ladder]:
    samples = list(_numbered(results, SAMPLE_PREFIX).values())
    found = _sample_ladders(samples, results.unit) if samples else []
    if sizes := _numbered(results, RESOLUTION_PREFIX):
        if DIRECT in results.strategies:
            sizes = dict(sorted({1.0: results.strategies[DIRECT], **sizes}.items()))
        scores = np.column_stack([column.scores for column in sizes.values()])
        costs = np.column_stack([column.cost(results.unit) for column in sizes.values()])
        found.append(Ladder(RESOLUTION, list(sizes), scores, costs, results.unit))
    return found


def samples_are_identical(results: Scoresheet) -> bool:
    """Whether no item's samples ever disagree, as when a server ignores the temperature."""
    columns = _numbered(results, SAMPLE_PREFIX).values()
    pools = 0
    for pool in zip(*(column.predictions for column in columns), strict=True):
        answers = [answer for answer in pool if answer is not None]
        if len(set(answers)) > 1:
            return False
        pools += len(answers) > 1
    return pools > 0


def _numbered(results: Scoresheet, prefix: str) -> dict[float, Column]:
    names = [name for name in results.controls if name.startswith(prefix)]
    return dict(sorted({float(name.removeprefix(prefix)): results.controls[name] for name in names}.items()))


def _sample_ladders(samples: list[Column], unit: Unit | None) -> list[Ladder]:
    scores = np.column_stack([column.scores for column in samples])
    usable = ~np.isnan(scores)
    vote, best = np.full_like(scores, np.nan), np.full_like(scores, np.nan)
    for row in np.flatnonzero(usable.any(axis=1)).tolist():
        pool = [
            (column.predictions[row], score == 1)
            for column, score in zip(samples, scores[row].tolist(), strict=True)
            if score in (0, 1)
        ]
        # A judge may accept a reply from which no answer could be read. It then votes for itself.
        vote[row, : len(pool)] = vote_curve(
            (answer or ("" if right else None), right) for answer, right in pool
        )
        best[row, : len(pool)] = best_of_n_curve(sum(right for _, right in pool), len(pool))

    def mean_cost(*, repeat: bool) -> Floats:
        costs = np.column_stack([column.cost(unit, repeat=repeat) for column in samples])
        mean: Floats = np.where(usable, costs, 0).sum(axis=1) / np.maximum(usable.sum(axis=1), 1)
        return mean[:, None]

    costs = mean_cost(repeat=False) + mean_cost(repeat=True) * np.arange(len(samples))
    counts = [float(n + 1) for n in range(len(samples))]
    return [Ladder(VOTE, counts, vote, costs, unit), Ladder(BEST_OF_N, counts, best, costs, unit)]
