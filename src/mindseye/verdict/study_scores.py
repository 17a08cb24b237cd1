"""Each strategy's score on each data set of a study, with the mean and the published figures."""

from collections import Counter
from collections.abc import Iterator, Sequence
from statistics import fmean

import numpy as np

from mindseye.core.record import Record
from mindseye.core.units import Unit
from mindseye.stats import Floats, Indices
from mindseye.stats.strata import mean_interval, mean_of_sets
from mindseye.verdict.published import MEAN, Published
from mindseye.verdict.study_sets import Entrant, Joined


class Measured(Record):
    """With errors counted as wrong, and as a mean over seeds."""

    n: int = 0
    errors: int = 0
    score: float | None = None
    low: float | None = None
    high: float | None = None
    cost: float | None = None
    unit: Unit | None = None
    published: float | None = None


class Scores(Record):
    """A row of the table."""

    model: str
    """With what tells it from the others of its name."""
    strategy: str
    by_data: dict[str, Measured]
    mean: Measured
    published_for: str | None = None
    """The model of the published figures, as their source calls it."""


def measured(
    entrant: Entrant, joined: Joined, unit: Unit | None, published: Published | None, model: str
) -> Scores:
    names, same = list(map(str, joined.data)), published and published.same_as(entrant.model)
    figures = published.row(same, entrant.strategy, names) if published and same else {}
    by_data = {}
    for (name, rows), runs in zip(joined.rows_of(), entrant.runs, strict=True):
        cost = entrant.cost(runs, unit)
        by_data[str(name)] = Measured(
            **_score(entrant.scores[rows], joined.clusters[rows], joined.sets[rows]),
            errors=entrant.errors(runs),
            cost=cost,
            unit=None if cost is None else unit,
            published=figures.get(str(name)),
        )
    costs = [one.cost for one in by_data.values() if one.cost is not None]
    mean = Measured(
        **_score(entrant.scores, joined.clusters, joined.sets),
        errors=sum(one.errors for one in by_data.values()),
        cost=fmean(costs) if costs else None,
        unit=unit if costs else None,
        published=figures.get(MEAN),
    )
    source = same.name if same and figures else None
    return Scores(model=model, strategy=entrant.strategy, by_data=by_data, mean=mean, published_for=source)


def _score(scores: Floats, clusters: Indices, sets: Indices) -> dict[str, float]:
    if not (ends := mean_interval(scores, clusters, sets)):
        return {}
    n = int((~np.isnan(scores)).sum())
    return {"n": n, "score": mean_of_sets(scores, sets), "low": ends[0], "high": ends[1]}


def model_names(entrants: Sequence[Entrant]) -> dict[int, str]:
    """By number, a name that no other model or size of the study has."""
    sized = len({one.image_size for one in entrants}) > 1
    names = {
        one.number: f"{one.model} at {size_name(one.image_size)}" if sized else one.model for one in entrants
    }
    repeats, seen = Counter(names.values()), Counter[str]()
    for number, name in names.items():
        seen[name] += 1
        names[number] += f" ({seen[name]})" * (repeats[name] > 1)
    return names


def size_name(size: int | None) -> str:
    return f"{size} pixels" if size else "the default size"


def not_run(published: Published, entrants: Sequence[Entrant], data: list[str]) -> Iterator[Scores]:
    """The source's other models, which are all that a model that it lacks can be set beside."""
    matched = [published.same_as(one.model) for one in entrants]
    for model in published.model if None in matched else ():
        for strategy in model.scores if model not in matched else ():
            figures = published.row(model, strategy, data)
            yield Scores(
                model=f"{model.name} (published, not run)",
                strategy=strategy,
                by_data={name: Measured(published=figures.get(name)) for name in data},
                mean=Measured(published=figures.get(MEAN)),
                published_for=model.name,
            )
