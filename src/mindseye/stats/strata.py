"""Scores over several data sets, of which each counts the same whatever its size."""

import math
from dataclasses import replace

import numpy as np
from scipy import special

from mindseye.stats.arrays import Floats, Indices
from mindseye.stats.clusters import cluster_sums
from mindseye.stats.estimates import ALPHA, Lift, accuracy_interval, paired_lift


def _weights(values: Floats, sets: Indices) -> Floats:
    """They add up to 1, and are 0 where a value is not known."""
    known = ~np.isnan(values)
    sizes = np.bincount(sets, known)
    return np.where(known, 1 / np.maximum(sizes[sets] * np.count_nonzero(sizes), 1), 0)


def mean_of_sets(values: Floats, sets: Indices) -> float:
    """The mean of the means of the sets that have a known value."""
    return float(np.nansum(values * _weights(values, sets)))


def mean_interval(
    scores: Floats, clusters: Indices, sets: Indices, alpha: float = ALPHA
) -> tuple[float, float] | None:
    """Wilson's interval, on the number of equal, independent items that the weighted clusters are worth.

    It takes no credit for the sets' own levels, so it errs on the wide side where these differ.
    """
    known = ~np.isnan(scores)
    if len(np.unique(sets[known])) < 2:
        return accuracy_interval(scores, clusters, alpha)
    weights, mean = _weights(scores, sets)[known], mean_of_sets(scores, sets)
    sums, shares = (cluster_sums(one, clusters[known])[0] for one in (weights * scores[known], weights))
    # One over the number of such items. With no spread to go by, a cluster is worth one item.
    noise = float(np.square(shares).sum())
    if 1e-9 < mean < 1 - 1e-9 and len(sums) > 1:
        variance = float(np.square(sums - mean * shares).sum()) * len(sums) / (len(sums) - 1)
        noise = max(float(np.square(weights).sum()), variance / (mean * (1 - mean)))
    pull = float(special.ndtri(alpha / 2)) ** 2 * noise
    centre = (mean + pull / 2) / (1 + pull)
    margin = math.sqrt(max(pull * mean * (1 - mean), 0) + pull**2 / 4) / (1 + pull)
    return max(0.0, min(mean, centre - margin)), min(1.0, max(mean, centre + margin))


def mean_lift(scores: Floats, against: Floats, clusters: Indices, sets: Indices) -> Lift | None:
    """`paired_lift` for the mean of sets. Only its `n`, `lift`, `low`, `high` and `p` are of use."""
    weights = _weights(scores - against, sets)
    if not weights.any():
        return None
    # An item of the smallest set stays whole, and so do the clusters that the interval adds for safety.
    weights = weights / weights.max()
    lift = paired_lift(scores * weights, against * weights, clusters)
    assert lift is not None
    scale = lift.n / float(weights.sum())
    return replace(
        lift, lift=lift.lift * scale, low=max(-1.0, lift.low * scale), high=min(1.0, lift.high * scale)
    )
