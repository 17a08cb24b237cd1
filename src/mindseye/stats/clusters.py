"""Items that are not independent, because they share something."""

from collections.abc import Hashable, Iterable

import numpy as np
from scipy.cluster.hierarchy import DisjointSet

from mindseye.stats.arrays import Floats, Indices


class Clusters:
    """Joins items that share a key, directly or through a chain of other items."""

    def __init__(self) -> None:
        self._items = DisjointSet()
        self._first_with: dict[Hashable, int] = {}

    def add(self, keys: Iterable[Hashable]) -> None:
        item = len(self._items)
        self._items.add(item)
        for key in keys:
            self._items.merge(self._first_with.setdefault(key, item), item)

    def labels(self) -> Indices:
        """A number for each item, equal within a cluster."""
        return np.array([self._items[item] for item in self._items], dtype=np.intp)


def cluster_sums(values: Floats, labels: Indices) -> tuple[Floats, Floats]:
    """The sum of the values in each cluster, and the cluster's size."""
    dense = np.unique(labels, return_inverse=True)[1]
    return np.bincount(dense, values).astype(float), np.bincount(dense).astype(float)
