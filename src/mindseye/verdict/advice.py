"""The one rule of advice: the cheapest option whose score is within `min_lift` of the best."""

import math
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from mindseye.core.units import Unit
from mindseye.stats import Floats, Indices, paired_lift
from mindseye.verdict import wording
from mindseye.verdict.findings import at_equal_cost, is_placebo
from mindseye.verdict.pairs import Side, sides_of
from mindseye.verdict.scoresheet import Scoresheet
from mindseye.verdict.summary import Comparison, StrategySummary

_GIVEN = re.compile(r"(?:^|[(=])given(?:$|[:(),])")
# Scores that differ only by rounding are equal.
_SLACK = 1e-9


@dataclass(frozen=True, eq=False)
class Option:
    """A strategy of a run, or a set-up of a study."""

    name: str
    side: Side
    cost: float | None
    unit: Unit | None

    @property
    def scores(self) -> Floats:
        """An error is no use to anyone, so it counts as wrong."""
        return np.where(self.side.failed, 0, self.side.scores)


def is_for_use(strategy: str, side: Side) -> bool:
    """`given` and the placebos show what matters, and are no way to answer new files."""
    tried = (side.failed | ~np.isnan(side.scores)).any()
    return bool(tried) and not (is_placebo(strategy) or _GIVEN.search(strategy))


class Contest:
    """Options that are set against each other. Each is ranked on the items that it shares with the widest."""

    def __init__(self, options: Sequence[Option], clusters: Indices, min_lift: float) -> None:
        self._clusters, self._min_lift = clusters, min_lift
        widest = max(options, key=lambda one: (~np.isnan(one.scores)).sum(), default=None)
        gaps = {one: one.scores - widest.scores for one in options} if widest else {}
        self._standing = {one: float(np.nanmean(gap)) for one, gap in gaps.items() if not np.isnan(gap).all()}

    def near_best(self) -> list[Option]:
        least = max(self._standing.values(), default=0) - self._min_lift - _SLACK
        return [one for one, standing in self._standing.items() if standing >= least]

    def cheapest(self, options: Collection[Option]) -> Option:
        """Of those whose cost is unknown, the first is taken for the cheapest."""
        return min(
            options,
            key=lambda one: (math.inf, 0) if one.cost is None else (one.cost, -self._standing.get(one, 0)),
        )

    def explain(self, chosen: Option, usual: Option, shown_better: bool) -> str:
        """What to use in place of `usual`, and how sure that is. `shown_better` is the strict verdict."""
        return " ".join([self.gain(chosen, usual, shown_better, interval=True), *self.caveats(chosen, usual)])

    def gain(self, chosen: Option, usual: Option, shown: bool, *, interval: bool = False) -> str:
        lift = None if chosen is usual else paired_lift(chosen.scores, usual.scores, self._clusters)
        if not lift:
            return f"Use {chosen.name}: it scores {_percent(chosen.scores)}."
        both = ~np.isnan(chosen.scores + usual.scores)
        scores = f"{_percent(chosen.scores[both])} against {_percent(usual.scores[both])} for {usual.name}"
        if (np.isnan(chosen.scores) != np.isnan(usual.scores)).any():
            scores += f" on the {wording.count(lift.n, 'item')} that both have"
        sure = "is shown" if shown else "is likely, but not yet shown" if lift.low > 0 else "may be chance"
        said = f"That gain {sure}" if lift.lift > 0 else "The difference is within --min-lift"
        ends = f" ({wording.points(lift.low)} to {wording.points(lift.high)} points)" * interval
        return f"Use {chosen.name}: {scores}{_price(chosen, usual)}. {said}{ends}."

    def caveats(self, chosen: Option, usual: Option) -> list[str]:
        """The nearest rival, and errors."""
        others = [one for one in self._standing if one not in (chosen, usual)]
        rivals = [max(others, key=self._standing.__getitem__)] if others else []
        failed = any(one.side.failed.any() for one in (chosen, usual, *rivals))
        errors = ["Errors count as wrong here."] if failed else []
        return [*filter(None, (self._against(one, chosen) for one in rivals)), *errors]

    def _against(self, rival: Option, chosen: Option) -> str | None:
        if not (lift := paired_lift(rival.scores, chosen.scores, self._clusters)):
            return None
        gap = f"{100 * abs(lift.lift):.1f} points {'more' if lift.lift > 0 else 'less'}"
        said = f"{rival.name} scores {gap if abs(lift.lift) > _SLACK else 'the same'}{_price(rival, chosen)}."
        if _SLACK < lift.lift <= self._min_lift + _SLACK:
            said += f" It would have to gain over {100 * self._min_lift:.3g} (--min-lift)."
        if lift.high > self._min_lift:
            said += f" On new items it could prove up to {100 * lift.high:.0f} points better."
        return said


def advise(
    results: Scoresheet,
    strategies: Mapping[str, StrategySummary],
    comparisons: Sequence[Comparison],
    min_lift: float,
) -> tuple[str | None, str | None]:
    """A run's strategy to use, and the words that say so."""
    unit = results.unit
    # Two models' tokens do not add up to a cost. Then the less of the second, the cheaper.
    unknown = results.on_fallback if unit == "tokens" else ()
    alone = set(results.on_fallback) - set(results.cascades)
    sides = sorted(sides_of(results).items(), key=lambda one: (one[0] != results.baseline, one[0] in alone))
    options = [
        Option(name, side, strategies[name].cost[unit] if unit and name not in unknown else None, unit)
        for name, side in sides
        if is_for_use(name, side)
    ]
    if not (options and comparisons):
        return None, None
    contest = Contest(options, results.clusters, min_lift)
    chosen, usual = contest.cheapest(contest.near_best()), options[0]
    verdicts = {one.against: one for one in comparisons if one.strategy == chosen.name}
    shown = usual.name in verdicts and verdicts[usual.name].verdict == "helps"
    controls = [one for one in verdicts.values() if one.kind == "control"]
    said = [contest.gain(chosen, usual, shown), *at_equal_cost(controls), *contest.caveats(chosen, usual)]
    return chosen.name, " ".join(said)


def _percent(scores: Floats) -> str:
    """With the digits of the tables, so that the two never seem to differ."""
    return wording.percent(float(np.nanmean(scores))).replace(".0%", "%")


def _price(one: Option, other: Option) -> str:
    if not (one.cost and other.cost and one.unit and one.unit == other.unit):
        return ""
    measure = {"flops": "compute", "money": "cost", "tokens": "tokens"}[one.unit]
    times = wording.number(float(f"{one.cost / other.cost:.2g}"))
    return f", for about the same {measure}" if times == "1" else f", for {times} times the {measure}"
