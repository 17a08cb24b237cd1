"""Items that are not independent, because they share something."""

from collections.abc import Hashable, Iterable

import numpy as np

from mindseye.stats.arrays import Floats, Indices


class Clusters:
    """Joins items that share a key, directly or through a chain of other items."""

    def __init__(self) -> None:
        self._parents: list[int] = []
        self._first_with: dict[Hashable, int] = {}

    def add(self, keys: Iterable[Hashable]) -> None:
        item = len(self._parents)
        self._parents.append(item)
        for key in keys:
            self._parents[self._root(item)] = self._root(self._first_with.setdefault(key, item))

    def labels(self) -> Indices:
        """A number for each item, equal within a cluster."""
        return np.array([self._root(item) for item in range(len(self._parents))], dtype=np.intp)

    def _root(self, item: int) -> int:
        parents = self._parents
        while parents[item] != item:
            parents[item] = parents[parents[item]]
            item = parents[item]
        return item


def cluster_sums(values: Floats, labels: Indices) -> tuple[Floats, Floats]:
    """The sum of the values in each cluster, and the cluster's size."""
    dense = np.unique(labels, return_inverse=True)[1]
    return np.bincount(dense, values).astype(float), np.bincount(dense).astype(float)
