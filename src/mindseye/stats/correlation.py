"""Whether a measure of items goes with their scores."""

import numpy as np

from mindseye.stats.arrays import Floats, Indices
from mindseye.stats.clusters import cluster_sums
from mindseye.stats.signflip import sign_flip_p


def rank_shares(values: Floats) -> Floats:
    """Ranks scaled to between 0 and 1. Equal values share the middle of their ranks."""
    _, which, repeats = np.unique(values, return_inverse=True, return_counts=True)
    shares: Floats = (np.cumsum(repeats) - repeats / 2)[which] / len(values)
    return shares


def correlate(x: Floats, y: Floats, labels: Indices, *, ranks: bool) -> tuple[float, float] | None:
    """Spearman's coefficient if `ranks`, else Pearson's, and its two-sided p. None if a side never varies.

    The usual p takes rows as independent, which thoughts on one image are not. This one flips the sign
    of each cluster's part of the covariance.
    """
    if len(x) < 3 or np.ptp(x) == 0 or np.ptp(y) == 0:
        return None
    if ranks:
        x, y = rank_shares(x), rank_shares(y)
    products = (x - x.mean()) / x.std() * (y - y.mean()) / y.std()
    return float(np.clip(products.mean(), -1, 1)), sign_flip_p(cluster_sums(products, labels)[0])
