"""Several runs side by side, as in Table 1 of the visual-thoughts paper."""

import json
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations
from typing import Any

from mindseye.core.record import Record
from mindseye.store import RunFolder
from mindseye.verdict import wording
from mindseye.verdict.between import Lineup, Pooled
from mindseye.verdict.matching import data_sets
from mindseye.verdict.scoresheet import chosen_strategies
from mindseye.verdict.summary import Contrast, Summary


class Entry(Record):
    path: str
    model: str
    data: str
    """The name of its column."""
    summary: Summary


class SideBySide(Record):
    runs: tuple[Entry, ...]
    differences: dict[str, dict[str, str]]
    """Each setting that is not the same in all runs, with its value in each."""
    warnings: tuple[str, ...]
    comparisons: tuple[Contrast, ...] = ()
    pooled: tuple[Pooled, ...] = ()
    sets_overlap: bool = False
    """Whether two columns have items in common, which a mean of them would count twice."""


def side_by_side(folders: Sequence[RunFolder], summaries: Sequence[Summary]) -> SideBySide:
    lineup, paths = Lineup(folders), [str(folder.path) for folder in folders]
    items = {path: set(rows.tolist()) for path, rows in zip(paths, lineup.places, strict=True)}
    sets = _name_sets(dict(zip(paths, summaries, strict=True)), data_sets(list(items.values())))
    repeats = Counter((one.model, sets[path]) for path, one in zip(paths, summaries, strict=True))
    runs = []
    for path, one in zip(paths, summaries, strict=True):
        apart = f" ({path})" * (repeats[one.model, sets[path]] > 1)
        model = one.model + apart if one.model else path
        runs.append(Entry(path=path, model=model, data=sets[path], summary=one))
    return SideBySide(
        runs=tuple(runs),
        differences=_differences(dict(zip(paths, map(recipe, folders), strict=True))),
        warnings=tuple(_warnings(runs, items)),
        comparisons=tuple(lineup.contrasts(lineup.by_setup())),
        pooled=tuple(lineup.pooled()),
        sets_overlap=any(sets[a] != sets[b] and items[a] & items[b] for a, b in combinations(paths, 2)),
    )


def _name_sets(summaries: Mapping[str, Summary], sets: Sequence[int]) -> dict[str, str]:
    """By run, the name of its column. Runs share one if they scored the same items in the same way."""
    columns: dict[object, dict[str, Summary]] = {}
    for (path, one), number in zip(summaries.items(), sets, strict=True):
        columns.setdefault((number, one.scorer, one.score_by), {})[path] = one
    names = [_name_set(list(runs.values())) for runs in columns.values()]
    found: dict[str, str] = {}
    for name, runs in zip(names, columns.values(), strict=True):
        apart = f" ({next(iter(runs))})" * (names.count(name) > 1)
        found |= dict.fromkeys(runs, name + apart)
    return found


def _name_set(summaries: Sequence[Summary]) -> str:
    """A file of replies is as a rule named after its model, and says nothing of its items."""
    named = [one for one in summaries if not one.imported] or summaries
    largest = max(named, key=lambda one: one.items)
    if not largest.data or (largest.imported and len({one.data for one in named}) > 1):
        return wording.count(largest.items, "item")
    return largest.data + " (synthetic)" * largest.synthetic


def recipe(folder: RunFolder, strategies: Sequence[str] | None = None) -> dict[str, dict[str, str]]:
    """All that decided the results, by topic and name."""
    stored, facts = folder.strategies(), folder.facts
    scoring = {
        "scorer": facts.scorer,
        "score_by": facts.score_by,
        "judge": ", ".join(folder.judges()) or "none",
    }
    topics: dict[str, Mapping[str, Any] | None] = {
        "settings": facts.settings | scoring,
        "strategies": {name: stored[name] or "defaults" for name in chosen_strategies(folder, strategies)},
        **facts.model_dump(include={"tools", "data", "prices", "versions"}),
    }
    return {
        topic: {
            name: value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, sort_keys=True)
            for name, value in values.items()
        }
        for topic, values in topics.items()
        if values
    }


def _differences(recipes: Mapping[str, dict[str, dict[str, str]]]) -> dict[str, dict[str, str]]:
    found = {}
    names = (
        (topic, name) for one in recipes.values() for topic in one if topic != "data" for name in one[topic]
    )
    for topic, name in dict.fromkeys(names):
        values = {path: own.get(topic, {}).get(name, "-") for path, own in recipes.items()}
        # The table itself shows which strategies a run lacks, and their tools go with them.
        if len(set(values.values()) - ({"-"} if topic in ("strategies", "tools") else set())) > 1:
            found[name if topic == "settings" else f"{topic}: {name}"] = values
    return found


def _warnings(runs: Sequence[Entry], items: Mapping[str, set[int]]) -> Iterator[str]:
    for one, other in combinations(runs, 2):
        shared = len(items[one.path] & items[other.path])
        if one.data == other.data and items[one.path] != items[other.path]:
            yield (
                f"{one.path} ({wording.count(one.summary.items, 'item')}) and {other.path} "
                f"({other.summary.items:,}) share a column but do not hold the same items. "
                f"Their test uses the {shared:,} that both have."
            )
        if shared and (one.summary.scorer, one.summary.score_by) != (
            other.summary.scorer,
            other.summary.score_by,
        ):
            yield f"{one.path} and {other.path} are scored in different ways, so they are not compared."
    for run in runs:
        for name, own in run.summary.strategies.items():
            if own.errors:
                yield (
                    f"{run.path}: {name} ended in an error on {own.errors:,} of {own.items:,} items, "
                    "which its figures leave out."
                )
        yield from (f"{run.path}: {warning}" for warning in run.summary.warnings)
