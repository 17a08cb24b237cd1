"""Which set-up of a study is the cheapest that is good enough. A set-up is a model, a size and a strategy."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import chain

import numpy as np

from mindseye.core.record import Record
from mindseye.core.units import Unit
from mindseye.stats import ALPHA, Indices, accuracy_interval
from mindseye.store import Facts
from mindseye.verdict import wording
from mindseye.verdict.advice import Contest, Option, is_for_use
from mindseye.verdict.comparing import Bar, judge_family
from mindseye.verdict.pairs import Pair
from mindseye.verdict.published import Published
from mindseye.verdict.study_advice import ContestOfSets
from mindseye.verdict.study_scores import Scores, measured, model_names, not_run
from mindseye.verdict.study_sets import DataName, Entrant, Finished, Joined


class Setup(Record):
    name: str
    model: str
    strategy: str
    image_size: int | None
    n: int
    errors: int
    score: float
    """With errors counted as wrong, and as a mean over seeds and data sets."""
    low: float
    high: float
    at_least: float
    """The score that it is shown to reach on every data set, allowing for the number of set-ups."""
    weakest: str
    """The data set that decides `at_least`."""
    lowest_score: float
    """Of its scores on the data sets."""
    cost: float | None
    unit: Unit | None
    good_enough: bool = False
    on_frontier: bool = False
    runs: tuple[str, ...]
    commands: dict[str, str]


class StudyRun(Record):
    path: str
    model: str
    data: str
    seed: int


class Study(Record):
    target: float | None
    recommended: Setup | None
    cheapest_by_unit: tuple[Setup, ...]
    """Of those that are good enough. With several, none is recommended."""
    setups: tuple[Setup, ...]
    conclusion: str
    notes: tuple[str, ...]
    errors: int
    against: tuple[str, ...] = ()
    """The set-ups that are worse than in the run that the key `against` names."""
    blind: tuple[str, ...] = ()
    """Why that guard says nothing, where it does."""
    data: tuple[DataName, ...]
    scores: tuple[Scores, ...]
    """Of every strategy, also of those that are no way to answer new files."""
    published_source: str | None = None
    published_notes: tuple[str, ...] = ()
    runs: tuple[StudyRun, ...]


def weigh(runs: Sequence[Finished], published: Published | None) -> Study:
    joined, facts = Joined(runs), runs[0].folder.facts
    entrants = list(joined.entrants())
    names = model_names(entrants)
    priced = all(one.cost["money"] is not None for run in runs for one in run.summary.strategies.values())
    scores = {
        one: measured(one, joined, "money" if priced else _unit_of(one), published, names[one.number])
        for one in entrants
    }
    usable = {one: row for one, row in scores.items() if is_for_use(one.strategy, one.side)}
    setups = _setups(usable, joined)
    enough, chosen, conclusion = _choose(setups, joined, facts)
    highest: dict[Unit | None, float] = {}
    for option, one in setups.items():
        beaten = one.cost is not None and one.score <= highest.get(one.unit, -1)
        highest[one.unit] = max(one.score, highest.get(one.unit, -1))
        setups[option] = one.model_copy(update={"good_enough": option in enough, "on_frontier": not beaten})
    contrasts = [one for run in runs for one in run.summary.against]
    others = not_run(published, entrants, list(map(str, joined.data))) if published else ()
    return Study(
        target=facts.target,
        recommended=setups[chosen[0]] if len(chosen) == 1 else None,
        cheapest_by_unit=tuple(setups[one] for one in chosen),
        setups=tuple(setups.values()),
        conclusion=conclusion,
        notes=tuple(_notes(list(setups.values()), facts, len(joined.data))),
        errors=sum(run.summary.errors for run in runs),
        against=tuple(f"{one.strategy} in {one.run}" for one in contrasts if one.is_worse),
        blind=tuple(dict.fromkeys(one.blind for one in contrasts if one.blind)),
        data=tuple(joined.data),
        scores=(*scores.values(), *others),
        published_source=published.source if published else None,
        published_notes=published.notes if published else (),
        runs=tuple(_runs(entrants, names)),
    )


def _unit_of(entrant: Entrant) -> Unit | None:
    return next(filter(None, (run.summary.unit for run in chain(*entrant.runs))), None)


def _runs(entrants: Sequence[Entrant], names: Mapping[int, str]) -> Iterator[StudyRun]:
    for number, one in {one.number: one for one in entrants}.items():
        for run in chain(*one.runs):
            seed = run.folder.facts.settings["seed"]
            yield StudyRun(path=str(run.folder.path), model=names[number], data=str(run.data), seed=seed)


def _setups(scores: Mapping[Entrant, Scores], joined: Joined) -> dict[Option, Setup]:
    """Within each unit, from the cheapest on."""
    setups = []
    for one, row in scores.items():
        # One-sided, with Bonferroni's correction for the set-ups. The sets need none: all must pass.
        bounds = {
            str(name): accuracy_interval(one.scores[rows], joined.clusters[rows], 2 * ALPHA / len(scores))
            or (0, 1)
            for name, rows in joined.rows_of()
        }
        weakest = min(bounds, key=bounds.__getitem__)
        setup = Setup(
            name=_name(one, row.model),
            model=one.fallback if one.is_fallback_alone else one.model,
            strategy=one.strategy,
            image_size=one.image_size,
            at_least=bounds[weakest][0],
            weakest=weakest,
            lowest_score=min(cell.score or 0 for cell in row.by_data.values()),
            runs=tuple(str(run.folder.path) for run in chain(*one.runs)),
            commands=one.first.commands[one.strategy],
            **row.mean.model_dump(exclude={"published"}),
        )
        setups.append((Option(setup.name, one.side, setup.cost, setup.unit), setup))
    return dict(sorted(setups, key=lambda pair: (pair[1].unit or "~", pair[1].cost or 0, -pair[1].score)))


def _name(entrant: Entrant, model: str) -> str:
    if entrant.is_fallback_alone:
        return f"{entrant.strategy} on {entrant.fallback} alone"
    then = f", then {entrant.fallback}" * (entrant.strategy in entrant.first.folder.facts.cascades)
    return f"{entrant.strategy} on {model}{then}"


def _choose(
    setups: Mapping[Option, Setup], joined: Joined, facts: Facts
) -> tuple[list[Option], list[Option], str]:
    """Those that are good enough, the cheapest of them in each unit, and the words that say so."""
    options, target, sets = list(setups), facts.target, len(joined.data)
    contest = Contest(options, joined.clusters, facts.min_lift)
    of_sets = ContestOfSets(options, joined, facts.min_lift)
    if target:
        enough = [one for one in options if setups[one].at_least >= target]
    else:
        near = (of_sets if sets > 1 else contest).near_best()
        enough = [one for one in near if not np.isnan(one.side.scores).all()]
    units = dict.fromkeys(one.unit for one in enough)
    chosen = [next(one for one in enough if one.unit == unit) for unit in units]
    said = [_conclude(list(setups.values()), [setups[one] for one in chosen], target, sets)]
    if len(chosen) == 1 and not target:
        [best], usual = chosen, next(one for one in options if one.unit == chosen[0].unit)
        if sets > 1:
            said += [*of_sets.explain(best, usual), *of_sets.exceptions(best)]
        else:
            said = [contest.explain(best, usual, _beats(best, usual, joined.clusters, len(options)))]
    return enough, chosen, " ".join(said)


def _beats(one: Option, other: Option, clusters: Indices, count: int) -> bool:
    """Any of the others could have been the one that is chosen, so the test allows for them all."""
    pair = Pair(one.name, other.name, "baseline", one.side, other.side, clusters)
    return any(judged.verdict == "helps" for judged in judge_family([pair], Bar(family=count - 1)))


def _conclude(setups: Sequence[Setup], cheapest: Sequence[Setup], target: float | None, sets: int) -> str:
    def described(one: Setup) -> str:
        score = wording.percent(one.score) + f" in the mean of {sets} data sets" * (sets > 1)
        return f"{one.name}: {score}, for {wording.price(one.cost, one.unit)}"

    goal = wording.percent(target) + " on every data set" * (sets > 1)
    if not setups:
        return "Nothing was scored. The data needs gold answers."
    if not (cheapest or target):
        return "No set-up gave an answer that could be scored. Each run's report has the errors."
    if not cheapest:
        best = max(setups, key=lambda one: one.at_least)
        near = best.lowest_score > (target or 0)
        return (
            f"No set-up is shown to reach {goal}. The nearest is {described(best)}, which is shown to reach "
            f"{wording.percent(best.at_least)}{f' on {best.weakest}' * (sets > 1)}. "
            + ("More labelled items may show it." if near else "Try a larger model or image size.")
        )
    why = f"is shown to reach {goal}" if target else "scores near the best"
    if len(cheapest) == 1:
        return f"Use {described(cheapest[0])}. It is the cheapest that {why}."
    return f"Each of these is the cheapest in its own unit that {why}: {'; '.join(map(described, cheapest))}."


def _notes(setups: Sequence[Setup], facts: Facts, sets: int) -> Iterator[str]:
    if sets > 1:
        yield "Score and cost are means in which each data set counts the same."
    where = " on every data set" * (sets > 1)
    yield f'"At least" is the score that is shown{where}, with 95% confidence for all rows together.'
    if not facts.target:
        yield f"With no target, good enough is within {100 * facts.min_lift:.3g} points of the best."
    for name in dict.fromkeys(one.strategy for one in setups if one.strategy in facts.fits):
        yield f"{name} learns from labels. To use it, first make the folder `lesson` with mindseye teach."
    if any(one.errors for one in setups):
        yield "Errors count as wrong here. Run the study again to retry them."
    if len({one.unit for one in setups}) > 1:
        unpriced = list(dict.fromkeys(one.model for one in setups if one.unit != "money"))
        yield (
            "Costs in different units are not ranked against each other. To rank them all in money, give "
            "every model a price_input and a price_output for a million tokens. "
            f"Not ranked in money: {', '.join(unpriced)}."
        )
