"""The rule of advice over several data sets, in whose mean each set counts the same."""

from collections.abc import Iterator, Sequence

import numpy as np

from mindseye.stats import ALPHA, Floats, Lift
from mindseye.stats.strata import mean_lift, mean_of_sets
from mindseye.verdict import wording
from mindseye.verdict.advice import Option
from mindseye.verdict.comparing import Bar, judge_family
from mindseye.verdict.pairs import Pair
from mindseye.verdict.study_sets import Joined

# Scores that differ only by rounding are equal.
_SLACK = 1e-9


class ContestOfSets:
    """Options, from the cheapest on. Each is ranked on the items that it shares with the widest."""

    def __init__(self, options: Sequence[Option], joined: Joined, min_lift: float) -> None:
        self._joined, self._min_lift = joined, min_lift
        widest = max(options, key=lambda one: (~np.isnan(one.scores)).sum(), default=None)
        gaps = {one: one.scores - widest.scores for one in options} if widest else {}
        self._standing = {one: mean_of_sets(gap, joined.sets) for one, gap in gaps.items()}

    def near_best(self) -> list[Option]:
        least = max(self._standing.values(), default=0) - self._min_lift - _SLACK
        return [one for one, standing in self._standing.items() if standing >= least]

    def explain(self, chosen: Option, usual: Option) -> Iterator[str]:
        """How sure the gain over `usual` is, and what the best of the others could still gain."""
        if chosen is not usual and (gain := self._lift(chosen.scores, usual.scores)):
            # Any of the others could have been chosen, and a gain through the other's errors is none.
            worst = self._lift(chosen.scores, np.where(usual.side.failed, 1, usual.scores))
            shown = worst and worst.lift > 0 and max(gain.p, worst.p) * (len(self._standing) - 1) < ALPHA
            sure = (
                "is shown" if shown else "is likely, but not yet shown" if gain.low > 0 else "may be chance"
            )
            yield (
                f"Its gain of {100 * gain.lift:.1f} points over the cheapest, {usual.name}, {sure} "
                f"({wording.points(gain.low)} to {wording.points(gain.high)})."
            )
        others = [one for one in self._standing if one not in (chosen, usual)]
        rival = max(others, key=self._standing.__getitem__, default=None)
        if rival and (lift := self._lift(rival.scores, chosen.scores)) and lift.high >= self._min_lift:
            yield f"On new items {rival.name} could prove up to {100 * lift.high:.0f} points better."

    def exceptions(self, chosen: Option) -> Iterator[str]:
        """The sets whose loss the mean hides. Any pair on any set could have been the one to name."""
        count, names, pairs = len(self._standing), [], []
        for name, rows in self._joined.rows_of():
            for one in self._standing:
                clusters = self._joined.clusters[rows]
                pair = Pair(one.name, chosen.name, "baseline", one.side[rows], chosen.side[rows], clusters)
                if one is not chosen and pair.lift:
                    names.append(name)
                    pairs.append(pair)
        judged = judge_family(pairs, Bar(family=len(self._joined.data) * count * (count - 1) // 2))
        for name in dict.fromkeys(names):
            better = [
                one for its, one in zip(names, judged, strict=True) if its == name and one.verdict == "helps"
            ]
            if best := max(better, key=lambda one: one.lift, default=None):
                yield (
                    f"On {name}, {best.strategy} is shown to do better, by {100 * best.lift:.1f} points "
                    f"({wording.lift_interval(best)})."
                )

    def _lift(self, scores: Floats, against: Floats) -> Lift | None:
        return mean_lift(scores, against, self._joined.clusters, self._joined.sets)
