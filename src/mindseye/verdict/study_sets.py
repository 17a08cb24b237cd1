"""A study's runs on one list of rows: the items of each data set in turn."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean

import numpy as np

from mindseye.core.record import Record
from mindseye.core.units import Unit
from mindseye.stats import Clusters, Floats, Indices
from mindseye.stats.clusters import links
from mindseye.store import RunFolder
from mindseye.verdict.between import Lineup, as_one
from mindseye.verdict.pairs import Side
from mindseye.verdict.summary import Summary


class DataName(Record):
    label: str
    part: str | None = None

    def __str__(self) -> str:
        return f"{self.label} {self.part}" if self.part else self.label


@dataclass(frozen=True)
class Finished:
    """One run of a study."""

    data: DataName
    folder: RunFolder
    summary: Summary
    ids: Collection[str]
    """The items that were asked for. The folder may hold more, from a higher limit."""
    commands: Mapping[str, dict[str, str]]
    """By strategy."""


@dataclass(frozen=True, eq=False)
class Entrant:
    """A strategy of one model at one size, over all data sets and seeds."""

    number: int
    """Shared by the strategies of the same runs."""
    strategy: str
    side: Side
    runs: Sequence[Sequence[Finished]]
    """For each data set, a run for each seed."""

    @property
    def first(self) -> Finished:
        return self.runs[0][0]

    @property
    def model(self) -> str:
        return self.first.summary.model or ""

    @property
    def fallback(self) -> str:
        return str(self.first.folder.facts.fallback.get("model", ""))

    @property
    def is_fallback_alone(self) -> bool:
        return any(one.second == self.strategy for one in self.first.folder.facts.cascades.values())

    @property
    def image_size(self) -> int | None:
        size: int | None = self.first.folder.facts.settings.get("image_size")
        return size

    @property
    def scores(self) -> Floats:
        """An error is no use to anyone, so it counts as wrong."""
        return np.where(self.side.failed, 0, self.side.scores)

    def errors(self, runs: Iterable[Finished]) -> int:
        return sum(run.summary.strategies[self.strategy].errors for run in runs)

    def cost(self, runs: Iterable[Finished], unit: Unit | None) -> float | None:
        """Of one item."""
        costs = (run.summary.strategies[self.strategy].cost[unit] if unit else None for run in runs)
        return fmean(known) if (known := [cost for cost in costs if cost is not None]) else None


class Joined:
    """Every data set has the same models, sizes and seeds, in the same order."""

    def __init__(self, runs: Sequence[Finished]) -> None:
        self.data = list(dict.fromkeys(run.data for run in runs))
        self._runs = [[run for run in runs if run.data == name] for name in self.data]
        self._lineups = [Lineup([run.folder for run in own]) for own in self._runs]
        self._rows: list[Indices] = []
        clusters = Clusters()
        for number, (own, lineup) in enumerate(zip(self._runs, self._lineups, strict=True)):
            asked = {
                row: example
                for run, places in zip(own, lineup.places, strict=True)
                for row, example in zip(places.tolist(), run.folder.examples(), strict=True)
                if example.id in run.ids
            }
            self._rows.append(np.array(list(asked), dtype=np.intp))
            for row, example in asked.items():
                # Sets may share images or items. Their groups only share names.
                shared = links(example.model_copy(update={"group": None}))
                clusters.add([(number, lineup.clusters[row]), *shared])
        self.clusters = clusters.labels()
        self.sets = np.repeat(np.arange(len(self.data)), list(map(len, self._rows)))

    def rows_of(self) -> Iterator[tuple[DataName, Indices]]:
        return ((name, np.flatnonzero(self.sets == number)) for number, name in enumerate(self.data))

    def entrants(self) -> Iterator[Entrant]:
        places = {str(run.folder.path): place for place, run in enumerate(self._runs[0])}
        for number, first in enumerate(self._lineups[0].by_setup()):
            seeds = [places[path] for path in first.paths]
            runs = [[own[place] for place in seeds] for own in self._runs]
            lined = [as_one([lineup.runs[place] for place in seeds]) for lineup in self._lineups]
            for name in runs[0][0].summary.strategies:
                parts = (vars(one.sides[name][rows]) for one, rows in zip(lined, self._rows, strict=True))
                side = Side(*map(np.concatenate, zip(*(part.values() for part in parts), strict=True)))
                yield Entrant(number, name, side, runs)
