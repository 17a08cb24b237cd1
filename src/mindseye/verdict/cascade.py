"""A cascade beside each model alone, and beside passing on the same share of the items at random.

Passing on at random is not run. Each item has both models' scores, so its expected score is known.
"""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from mindseye.core.units import Unit, common_unit, measure
from mindseye.core.usage import Usage
from mindseye.stats import Floats, accuracy_interval
from mindseye.store import RunFolder
from mindseye.store.facts import SavedCascade
from mindseye.verdict import wording
from mindseye.verdict.pairs import Pair, Side
from mindseye.verdict.scoresheet import Scoresheet
from mindseye.verdict.summary import CascadeSummary, Comparison, Way

RANDOM = "passing on at random"


def cascades_in(folder: RunFolder, sheet: Scoresheet) -> list["Cascade"]:
    found = (
        Cascade(folder, sheet, name, saved)
        for name, saved in folder.facts.cascades.items()
        if sheet.strategies.keys() >= {name, saved.first, saved.second}
    )
    return [one for one in found if one.items]


class Cascade:
    def __init__(self, folder: RunFolder, sheet: Scoresheet, name: str, saved: SavedCascade) -> None:
        self._sheet, self._name, self._saved = sheet, name, saved
        self._outcomes = {
            one: {sheet.rows[each.id]: each for each in folder.outcomes(one) if each.id in sheet.rows}
            for one in (name, saved.first, saved.second)
        }
        handovers = {row: one.handover for row, one in self._outcomes[name].items() if one.handover}
        self._failed = np.zeros(len(sheet.rows), dtype=bool)
        self._failed[[row for row, one in handovers.items() if one.error]] = True
        scores = {one: sheet.strategies[one].scores for one in self._outcomes}
        self._counts = ~np.isnan(sum(scores.values())) & ~self._failed
        self._handovers = {row: one for row, one in handovers.items() if self._counts[row]}
        self.items = len(self._handovers)
        """Those that both models, and the cascade, have a score for."""
        self._passed = np.full(len(sheet.rows), np.nan)
        self._passed[list(self._handovers)] = [bool(one.passed_on) for one in self._handovers.values()]
        self._share = float(np.nanmean(self._passed)) if self.items else 0.0
        at_random = (1 - self._share) * scores[saved.first] + self._share * scores[saved.second]
        self._scores: dict[str, Floats] = {**scores, RANDOM: at_random}

    def pairs(self) -> list[Pair]:
        """But for the one with the baseline, which every strategy has."""
        sides = {name: Side.of(self._sheet.strategies[name], self._sheet) for name in self._outcomes}
        first, second = sides[self._saved.first], sides[self._saved.second]
        mixed = self._sheet.tested(self._scores[RANDOM])
        sides[RANDOM] = Side(mixed, mixed, first.failed | second.failed, first.asked & second.asked)
        own = sides.pop(self._name)
        return [
            Pair(self._name, name, "cascade", own, side, self._sheet.clusters)
            for name, side in sides.items()
            if name != self._sheet.baseline
        ]

    def summary(self, comparisons: Sequence[Comparison]) -> CascadeSummary:
        saved, handovers = self._saved, list(self._handovers.values())
        lifts = {one.against: one for one in comparisons if one.strategy == self._name}
        unit, costs = self._costs()
        names = {"first": saved.first, "second": saved.second, "random": RANDOM, "cascade": self._name}
        ways = {way: self._way(name, costs[name], lifts.get(name)) for way, name in names.items()}
        cells = sum(len(one.cells) for one in handovers)
        low, high = accuracy_interval(self._passed, self._sheet.clusters) or (0, 1)
        return CascadeSummary(
            strategy=self._name,
            first=handovers[0].first,
            second=handovers[0].second,
            items=self.items,
            left_out=len(self._outcomes[self._name]) - self.items,
            passed_on=self._share,
            passed_on_low=low,
            passed_on_high=high,
            cells_passed_on=sum(len(one.passed_on) for one in handovers) / cells,
            cells_to_review=sum(len(one.reasons) for one in handovers) / cells,
            unit=unit,
            ways=ways,
            headline=" ".join(_in_words(self._name, handovers[0].second, self._share, ways, unit)),
        )

    def _way(self, name: str, cost: float | None, lift: Comparison | None) -> Way:
        scores = self._sheet.tested(np.where(self._counts, self._scores[name], np.nan))
        ends = accuracy_interval(scores, self._sheet.clusters)
        mean = float(np.nanmean(scores)) if ends else None
        return Way(score=mean, low=ends and ends[0], high=ends and ends[1], cost=cost, lift=lift)

    def _costs(self) -> tuple[Unit | None, Mapping[str, float | None]]:
        """The mean for an item. At random too, the first model answers all, and tools run once."""
        totals = {
            name: Usage.total(rows[row].cost for row in self._handovers)
            for name, rows in self._outcomes.items()
        }
        seconds = {name: (total.fallback or Usage()).as_fallback() for name, total in totals.items()}
        prices = self._sheet.prices
        if (unit := common_unit(totals.values(), prices)) is None:
            return None, dict.fromkeys(self._scores)

        def mean(total: Usage) -> float:
            return (measure(total, unit, prices) or 0) / self.items

        # A small model's token is not a big one's, so without prices only the second's are counted.
        costs = {name: mean(total) for name, total in (seconds if unit == "tokens" else totals).items()}
        at_random = costs[self._saved.first] + self._share * mean(seconds[self._saved.second])
        return unit, costs | {RANDOM: at_random}


def _in_words(
    name: str, model: str, share: float, ways: Mapping[str, Way], unit: Unit | None
) -> Iterator[str]:
    if not share:
        yield f"{name} passed nothing on, since the first model left nothing for review. Try --review-below."
        return
    own, second = ways["cascade"], ways["second"]
    spent = {"flops": "compute", "tokens": "tokens"}.get(unit or "", "cost")
    price = f", with {own.cost / second.cost:.0%} of its {spent}" if own.cost and second.cost else ""
    yield (
        f"{name} passed on {share:.0%} of the items to {model}. It scores {wording.percent(own.score)}, "
        f"against {wording.percent(second.score)} for that model alone{price}."
    )
    if lift := ways["random"].lift:
        said = {
            "helps": "It chooses what to pass on better than chance",
            "hurts": "It chooses what to pass on worse than chance",
            "no evidence": "There is no evidence that it chooses what to pass on better than chance",
        }[lift.verdict]
        yield f"{said}: {wording.points(lift.lift)} points ({wording.lift_interval(lift)})."
        yield from filter(None, [lift.note])
    if own.cost and second.cost and own.cost >= second.cost and (own.score or 0) <= (second.score or 0):
        yield "On these items it saves nothing, and gains nothing, over the second model alone."
