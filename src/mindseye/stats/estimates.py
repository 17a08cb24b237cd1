"""Accuracy and paired lift, with intervals that allow for clusters, and Holm's correction."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import special

from mindseye.stats.arrays import Floats, Indices
from mindseye.stats.clusters import cluster_sums
from mindseye.stats.signflip import sign_flip_p

ALPHA = 0.05
POWER = 0.8
_ROUNDING = 1e-9


@dataclass(frozen=True)
class Noise:
    """What a set of pairs can show. `level` is always the uncorrected p that a verdict needs."""

    items: int
    clusters: int
    differing: float
    """The number of clusters in which the two sides differ."""
    deviation: float
    """The standard deviation of the lift when the clusters' signs are random."""

    def could_show(self, level: float) -> bool:
        return bool(2.0 ** (1 - self.differing) < level)

    def detectable(self, level: float) -> float | None:
        """About the smallest true lift that is found four times in five. None if no lift could be."""
        if self.clusters < _clean_wins(level):
            return None
        return min(1.0, max(self._bounds(level)))

    def items_needed(self, lift: float, level: float) -> int:
        """About how many such items find a true lift of this size four times in five."""
        for_wins, above_noise = self._bounds(level)
        return math.ceil(self.items * max(for_wins / lift, (above_noise / lift) ** 2))

    def _bounds(self, level: float) -> tuple[float, float]:
        """Where pairs seldom differ the noise is tiny, and the limit is getting enough wins at all."""
        enough_wins = float(special.gammaincinv(_clean_wins(level), POWER)) / self.clusters
        return enough_wins, (_z(level) + float(special.ndtri(POWER))) * self.deviation


def _clean_wins(level: float) -> int:
    return math.ceil(math.log2(2 / level))


def _z(level: float) -> float:
    return -float(special.ndtri(level / 2))


@dataclass(frozen=True)
class Lift:
    n: int
    clusters: int
    lift: float
    low: float
    high: float
    p: float
    better: int
    worse: int
    fixed: float
    broken: float
    noise: Noise


def paired_lift(scores: Floats, against: Floats, labels: Indices, alpha: float = ALPHA) -> Lift | None:
    """Compare scores from 0 to 1 on the items where both are known. None if there is no such item."""
    differences = scores - against
    paired = ~np.isnan(differences)
    differences = differences[paired]
    if not (n := len(differences)):
        return None
    sums, sizes = cluster_sums(differences, labels[paired])
    lift = float(differences.mean())
    p = _guarded_p(differences, sums)
    low, high = _agree_with_test(*_lift_interval(sums, sizes, alpha), lift, p, alpha)
    return Lift(
        n=n,
        clusters=len(sums),
        lift=lift,
        low=max(-1.0, min(low, lift)),
        high=min(1.0, max(high, lift)),
        p=p,
        better=int((differences > _ROUNDING).sum()),
        worse=int((differences < -_ROUNDING).sum()),
        fixed=float(differences[differences > 0].sum()),
        broken=float(np.abs(differences[differences < 0]).sum()),
        noise=Noise(n, len(sums), int(np.count_nonzero(sums)), float(np.sqrt(np.square(sums).sum())) / n),
    )


def _guarded_p(differences: Floats, sums: Floats) -> float:
    """Against an average of samples, equal strategies differ by many small wins and a rare large loss.

    A small set may hold none of the losses, and flipping signs would then find an effect. So where
    scores are fractional the test must also pass with one more cluster, which goes the other way.
    """
    p = sign_flip_p(sums)
    gaps = np.abs(differences)
    averaged_away = float((gaps * (1 - gaps)).sum())
    if averaged_away < 1e-9:
        return p
    loss = min(math.sqrt(averaged_away), 1.0) * len(differences) / len(sums)
    total = float(sums.sum())
    return 1.0 if loss >= abs(total) else max(p, sign_flip_p(np.append(sums, -math.copysign(loss, total))))


def _lift_interval(sums: Floats, sizes: Floats, alpha: float) -> tuple[float, float]:
    """A cluster-robust interval, after adding one cluster that is all won and one that is all lost.

    The two keep it from shrinking to a point when no pair differs.
    """
    if len(sums) < 2:
        return -1.0, 1.0
    quantile = special.stdtrit(len(sums) - 1, 1 - alpha / 2)
    typical = sizes.mean()
    sums, sizes = np.append(sums, [typical, -typical]), np.append(sizes, [typical, typical])
    centre = sums.sum() / sizes.sum()
    margin = quantile * np.sqrt(np.square(sums - centre * sizes).sum()) / sizes.sum()
    return float(centre - margin), float(centre + margin)


def _agree_with_test(low: float, high: float, lift: float, p: float, alpha: float) -> tuple[float, float]:
    """The exact test decides whether zero is inside. If the interval differs, the test sets its near end."""
    if (low > 0 or high < 0) == (p < alpha):
        return low, high
    near = lift * (1 - _z(alpha) / max(_z(p), 1e-9))
    return (near, high) if lift > 0 else (low, near)


def accuracy_interval(scores: Floats, labels: Indices, alpha: float = ALPHA) -> tuple[float, float] | None:
    """Wilson's interval, on the number of independent items that the clusters are worth."""
    known = ~np.isnan(scores)
    if not (n := int(known.sum())):
        return None
    sums, sizes = cluster_sums(scores[known], labels[known])
    share, count = float(sums.sum()) / n, len(sums)
    inflation = float(np.square(sizes).sum()) / n
    if 0 < share < 1 and count > 1:
        variance = float(np.square(sums - share * sizes).sum()) * count / (count - 1) * (n - 1) / n
        inflation = max(1.0, variance / (n * share * (1 - share)))
    pull = _z(alpha) ** 2 * inflation / n
    centre = (share + pull / 2) / (1 + pull)
    margin = math.sqrt(pull * share * (1 - share) + pull**2 / 4) / (1 + pull)
    return max(0.0, min(share, centre - margin)), min(1.0, max(share, centre + margin))


def holm(p_values: Sequence[float], family: int = 0) -> list[float]:
    """Adjusted so that the chance of any false finding is at most the level asked for.

    The `family` may be larger, if some of its p-values are not at hand.
    """
    family = max(family, len(p_values))
    order = np.argsort(p_values, kind="stable")
    stepped = np.maximum.accumulate(np.asarray(p_values)[order] * np.arange(family, family - len(order), -1))
    return [min(1.0, float(value)) for value in stepped[np.argsort(order)]]
