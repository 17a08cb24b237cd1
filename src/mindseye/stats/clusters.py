"""Items that are not independent, because they share something."""

from collections.abc import Hashable, Iterable

import numpy as np
from scipy.cluster.hierarchy import DisjointSet

from mindseye.core.problem import Example
from mindseye.core.record import digest_of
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


def links(example: Example, *, wording: bool = True) -> list[Hashable]:
    """What makes items dependent: an image, a group, or being the same problem in the same `wording`."""
    problem = example.problem
    found: list[Hashable] = [image.digest for image in problem.images]
    if wording and not found and problem.question:
        words = [" ".join(text.casefold().split()) for text in (problem.question, *sorted(problem.choices))]
        gold = dict(zip(problem.letters, problem.choices, strict=True)).get(
            example.answer or "", example.answer
        )
        found.append(
            digest_of([words, gold, problem.model_dump(mode="json", include={"given", "structure"})])
        )
    return found if example.group is None else [*found, ("group", example.group)]


def clusters_of(examples: Iterable[Example]) -> Indices:
    clusters = Clusters()
    for example in examples:
        clusters.add(links(example))
    return clusters.labels()


def cluster_sums(values: Floats, labels: Indices) -> tuple[Floats, Floats]:
    """The sum of the values in each cluster, and the cluster's size."""
    dense = np.unique(labels, return_inverse=True)[1]
    return np.bincount(dense, values).astype(float), np.bincount(dense).astype(float)
