"""Runs against each other on the items that they share, and runs of several seeds as one."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from mindseye.core.problem import Example
from mindseye.core.record import Record, digest_of
from mindseye.stats import ALPHA, Clusters, Floats, Indices, paired_lift
from mindseye.store import RunFolder
from mindseye.verdict import wording
from mindseye.verdict.comparing import judge_family, score
from mindseye.verdict.matching import Items, item_keys
from mindseye.verdict.pairs import Pair, Side, sides_of
from mindseye.verdict.scoresheet import baseline_among, load
from mindseye.verdict.summary import Comparison, Contrast, Score


class Pooled(Record):
    """Runs that differ only in seed. An item's score is its mean over them, so it counts once."""

    runs: tuple[str, ...]
    strategies: dict[str, Score]
    comparisons: tuple[Comparison, ...]


@dataclass(frozen=True)
class Lined:
    """One run, or several seeds of one, on the rows of a `Lineup`."""

    paths: tuple[str, ...]
    scoring: tuple[str, str]
    sides: dict[str, Side]

    @property
    def name(self) -> str:
        return " + ".join(self.paths)


class Lineup:
    """Runs with a row for each distinct item of any of them."""

    def __init__(self, folders: Sequence[RunFolder]) -> None:
        rows: dict[str, int] = {}
        self.places = places = [
            np.array([rows.setdefault(key, len(rows)) for key in keys], dtype=np.intp)
            for keys in item_keys([_items(folder) for folder in folders])
        ]
        sheets = [load(folder, None, None) for folder in folders]
        links: list[list[tuple[int, int]]] = [[] for _ in rows]
        for number, (own, sheet) in enumerate(zip(places, sheets, strict=True)):
            for row, cluster in zip(own.tolist(), sheet.clusters.tolist(), strict=True):
                links[row].append((number, cluster))
        clusters = Clusters()
        for keys in links:
            clusters.add(keys)
        self.clusters = clusters.labels()
        self.runs = [
            Lined(
                (str(folder.path),),
                (folder.facts.scorer, folder.facts.score_by),
                {name: _spread(side, own, len(rows)) for name, side in sides_of(sheet).items()},
            )
            for folder, sheet, own in zip(folders, sheets, places, strict=True)
        ]
        self._setups = [(_setup(folder), folder.facts.settings.get("seed")) for folder in folders]

    def by_setup(self) -> list[Lined]:
        """With the runs that differ only in seed taken as one."""
        alike: dict[tuple[str, int], list[Lined]] = {}
        repeats = Counter[tuple[str, object]]()
        for run, (setup, seed) in zip(self.runs, self._setups, strict=True):
            repeats[setup, seed] += 1
            alike.setdefault((setup, repeats[setup, seed]), []).append(run)
        return [as_one(runs) for runs in alike.values()]

    def pooled(self) -> Iterator[Pooled]:
        for one in self.by_setup():
            if len(one.paths) > 1 and (base := baseline_among(one.sides)):
                pairs = (
                    Pair(name, base, "baseline", side, one.sides[base], self.clusters)
                    for name, side in one.sides.items()
                    if name != base
                )
                scores = {name: score(side.scores, self.clusters) for name, side in one.sides.items()}
                yield Pooled(runs=one.paths, strategies=scores, comparisons=tuple(judge_family(pairs)))

    def contrasts(self, runs: Sequence[Lined]) -> list[Contrast]:
        """Each later run against each earlier one, in one family. Scores of two kinds are not compared."""
        found = [
            (run.name, earlier.name, pair)
            for earlier, run in combinations(runs, 2)
            if run.scoring == earlier.scoring
            for pair in self._pairs(run, earlier)
            if pair.lift
        ]
        judged = judge_family(pair for _, _, pair in found)
        return [
            Contrast(run=run, against_run=earlier, **dict(one))
            for (run, earlier, _), one in zip(found, judged, strict=True)
        ]

    def _pairs(self, run: Lined, earlier: Lined) -> list[Pair]:
        names = [(name, name) for name in run.sides if name in earlier.sides]
        if not names and len(run.sides) == len(earlier.sides) == 1:
            names = list(zip(run.sides, earlier.sides, strict=True))
        return [
            Pair(own, other, "baseline", run.sides[own], earlier.sides[other], self.clusters)
            for own, other in names
        ]


def why_blind(earlier: RunFolder, examples: Sequence[Example], strategies: Collection[str]) -> str | None:
    """Why a guard on these items would say nothing, whatever the model answers. It needs no call."""
    earlier_keys, keys = item_keys([_items(earlier), Items(examples, imported=False)])
    shared = np.isin(earlier_keys, keys)
    sheet = load(earlier, None, None)
    sides = sides_of(sheet)
    names = [name for name in sides if name in strategies] or list(sides)
    before = [np.where(shared, sides[name].scores, np.nan) for name in names]
    compared = min((int((shared & sides[name].asked).sum()) for name in names), default=0)
    return _dropped(compared, len(examples)) or _cannot_fail(before, sheet.clusters)


def against_earlier(
    folder: RunFolder, earlier: RunFolder, strategies: Collection[str], ids: Collection[str]
) -> list[Contrast]:
    lineup = Lineup([earlier, folder])
    before, now = lineup.runs
    asked = np.zeros(len(lineup.clusters), dtype=bool)
    asked[lineup.places[1]] = [example.id in ids for example in folder.examples()]
    sides = {
        name: replace(side, scores=np.where(asked, side.scores, np.nan))
        for name, side in now.sides.items()
        if name in strategies
    }
    found = lineup.contrasts([before, replace(now, sides=sides)])
    earlier_scores = [before.sides[one.against].scores + 0 * sides[one.strategy].scores for one in found]
    powerless = _cannot_fail(earlier_scores, lineup.clusters)

    def blind(one: Contrast) -> str | None:
        side = sides[one.strategy]
        return _dropped(one.n, int((~np.isnan(side.scores) | (side.failed & asked)).sum())) or powerless

    return [one.model_copy(update={"blind": blind(one)}) for one in found]


def _dropped(compared: int, items: int) -> str | None:
    if compared * 2 >= items:
        return None
    return (
        f"only {compared:,} of this run's {wording.count(items, 'item')} can be compared. "
        "An item needs the same question, images and answer in both runs, and no error"
    )


def _cannot_fail(before: Sequence[Floats], clusters: Indices) -> str | None:
    """Tries the worst that could happen, which is that every answer is now wrong."""
    falls = [fall for scores in before if (fall := paired_lift(0 * scores, scores, clusters))]
    if any(fall.p * len(falls) < ALPHA for fall in falls):
        return None
    right = max((int(fall.noise.differing) for fall in falls), default=0)
    return (
        f"even a fall to 0% could not be shown, since the earlier run got only "
        f"{wording.count(right, 'independent item')} right of those that both have. Use more items"
    )


def _items(folder: RunFolder) -> Items:
    return Items(folder.examples(), folder.facts.imported)


def _setup(folder: RunFolder) -> str:
    facts = folder.facts
    settings = {name: value for name, value in facts.settings.items() if name != "seed"}
    others = facts.model_dump(mode="json", include={"scorer", "score_by", "data", "tools"})
    return digest_of([settings, others, folder.judges()])


def _spread(side: Side, places: np.ndarray, size: int) -> Side:
    scores, readable = np.full((2, size), np.nan)
    failed, asked = np.zeros((2, size), dtype=bool)
    scores[places], readable[places], failed[places], asked[places] = vars(side).values()
    return Side(scores, readable, failed, asked)


def as_one(runs: Sequence[Lined]) -> Lined:
    """An error or an unreadable reply in one seed holds for the item."""
    sides = {}
    for name in dict.fromkeys(name for run in runs for name in run.sides):
        own = [run.sides[name] for run in runs if name in run.sides]
        asked = np.array([side.asked for side in own])
        with np.errstate(invalid="ignore"):
            scores, readable = (
                np.where(asked, values, 0).sum(axis=0) / asked.sum(axis=0)
                for values in ([side.scores for side in own], [side.readable for side in own])
            )
        failed = np.logical_or.reduce([side.failed for side in own])
        sides[name] = Side(scores, readable, failed, np.logical_or.reduce(asked))
    return Lined(tuple(path for run in runs for path in run.paths), runs[0].scoring, sides)
