"""Learning from a run which strategy to use for each category, under a budget."""

import logging
import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from mindseye.core.record import Record
from mindseye.core.units import Unit, common_unit, measure
from mindseye.errors import InputError, unknown_name
from mindseye.io.files import replacing
from mindseye.registry.strategies import specs_by_name
from mindseye.stats import Floats, Indices, accuracy_interval, clusters_of, folds_of, paired_lift
from mindseye.store import RunFolder
from mindseye.strategies.ablations import ABLATIONS
from mindseye.strategies.routed import RouteFile
from mindseye.verdict.scoresheet import chosen_strategies

logger = logging.getLogger(__name__)

ROUTE_NAME = "route.json"
BASELINE = "direct"
# Sums of costs in another order differ in their last digits, which must not put a strategy over its own cost.
_ROUNDING = 1 + 1e-9
_MOST_STEPS = 100_000


class Standing(Record):
    accuracy: float
    low: float
    high: float
    cost: float
    """The mean for one item."""


class Choice(Record):
    strategy: str
    items: int


class LearnedRoute(Record):
    routes: dict[str, Choice]
    default: str
    items: int
    left_out: int
    """Items that some strategy did not finish, or that have no gold answer."""
    folds: int
    unit: Unit
    budget: float
    """The most that an item may cost on average."""
    cross_validated: Standing
    """Each item is answered by a route that was fitted without it."""
    strategies: dict[str, Standing]
    best: str
    baseline: str
    cost_share: float | None
    """Of the best strategy's cost."""
    lift_kept: float | None
    """The share of the best strategy's lift over the baseline. None if it has none."""
    against_best: tuple[float, float, float]
    """The route's accuracy less the best strategy's, and the ends of its interval."""


@dataclass(frozen=True)
class _Scores:
    correct: Floats
    """[items, strategies], as is `cost`."""
    cost: Floats
    category: Indices
    """A position in `categories`, or -1 for none."""
    cluster: Indices
    positions: Indices
    """Among the folder's items."""
    categories: list[str]
    unit: Unit
    left_out: int


def save_route(
    folder: RunFolder, wanted: str, out: Path, *, budget: float, folds: int, seed: int
) -> LearnedRoute:
    """`wanted` names the strategies to choose from, as for `-s`. If it is empty, they are the run's."""
    if out.suffix.lower() != ".json":
        raise InputError(f"-s knows a route by its ending, so {out} must end in .json.")
    if not (math.isfinite(budget) and budget > 0):
        raise InputError("--budget is a share of the best strategy's cost, such as 0.75.")
    if folds < 2:
        raise InputError("--folds is 2 or more.")
    specs = _candidates(
        [one for one in chosen_strategies(folder) if one not in folder.facts.on_fallback], wanted
    )
    learned = learn_route(folder, list(specs), budget=budget, folds=folds, seed=seed)
    routes = {category: specs[choice.strategy] for category, choice in learned.routes.items()}
    with replacing(out) as partial:
        saved = RouteFile(routes=routes, default=specs[learned.default])
        partial.write_text(saved.model_dump_json(indent=2) + "\n", encoding="utf-8")
    return learned


def _candidates(names: Sequence[str], wanted: str) -> dict[str, str]:
    """The names of the run's strategies to choose from, each with the spec that loads it."""
    specs = specs_by_name(wanted)
    if missing := [name for name in specs if name not in names]:
        raise unknown_name("strategy of this run", missing[0], names)
    for name in [] if specs else names:
        # Ablations, blind and given explain a result; nobody would answer new questions with them.
        if name.rpartition(":")[2] in (*ABLATIONS, "blind", "given"):
            continue
        try:
            # A name that reads as a path is never loaded: a run folder must not choose code to run.
            if not any(ending in name.lower() for ending in (".py", ".json")) and name in specs_by_name(name):
                specs[name] = name
        except InputError:
            logger.warning("%r is left out. To route to a strategy from a file, list it with -s.", name)
    if len(specs) < 2:
        raise InputError(
            f"A route chooses between strategies, and there are {len(specs)} to choose from. "
            "Run more with `mindseye eval`, such as -s direct,zoom."
        )
    return specs


def learn_route(
    folder: RunFolder, strategies: Sequence[str], *, budget: float = 1.0, folds: int = 5, seed: int = 0
) -> LearnedRoute:
    """`budget` is a share of what the most accurate single strategy costs."""
    scores = _read_scores(folder, strategies)
    correct, cost = scores.correct, scores.cost
    mean_cost = cost.mean(axis=0)
    best = _best_single(correct, cost, np.inf)
    limit = budget * float(mean_cost[best])
    choices, default = _fit(scores, np.ones(len(correct), dtype=bool), limit)
    items = np.arange(len(correct))
    if (least := float(cost[items, choices[scores.category]].mean())) > limit * _ROUNDING:
        needed = np.ceil(1000 * least / mean_cost[best]) / 1000
        raise InputError(f"No route is that cheap. Raise --budget to {needed:g}, or run a cheaper strategy.")

    fold_of = folds_of(list(folder.examples()), folds, seed)[scores.positions]
    if len(np.unique(fold_of)) < 2:
        raise InputError("A route is tested on items that it was not fitted to. Run more unrelated items.")
    held_out = np.zeros(len(correct), dtype=np.intp)
    for fold in np.unique(fold_of):
        tested = fold_of == fold
        held_out[tested] = _fit(scores, ~tested, limit)[0][scores.category[tested]]

    def standing(chosen: Indices | int) -> Standing:
        right = correct[items, chosen]
        low, high = accuracy_interval(right, scores.cluster) or (0, 1)
        return Standing(accuracy=right.mean(), low=low, high=high, cost=cost[items, chosen].mean())

    routed = standing(held_out)
    singles = {name: standing(column) for column, name in enumerate(strategies)}
    baseline = BASELINE if BASELINE in singles else strategies[0]
    best_lift = singles[strategies[best]].accuracy - singles[baseline].accuracy
    gap = paired_lift(correct[items, held_out], correct[:, best], scores.cluster)
    assert gap is not None
    return LearnedRoute(
        routes={
            name: Choice(strategy=strategies[choices[index]], items=int((scores.category == index).sum()))
            for index, name in enumerate(scores.categories)
        },
        default=strategies[default],
        items=len(correct),
        left_out=scores.left_out,
        folds=len(np.unique(fold_of)),
        unit=scores.unit,
        budget=limit,
        cross_validated=routed,
        strategies=singles,
        best=strategies[best],
        baseline=baseline,
        cost_share=routed.cost / mean_cost[best] if mean_cost[best] else None,
        lift_kept=(routed.accuracy - singles[baseline].accuracy) / best_lift if best_lift > 0 else None,
        against_best=(gap.lift, gap.low, gap.high),
    )


def choose_within(correct: Indices, cost: Floats, limit: float) -> Indices:
    """A column for each row, with the most correct in all for a cost within `limit`, and then the least cost.

    If nothing is within the limit, the cheapest. Counts are whole, so the knapsack is solved exactly.
    """
    gains = correct - correct.min(axis=1, keepdims=True)
    cheapest = np.zeros(1)  # For each total gain, the least that it costs.
    picks = []
    for row_gains, row_costs in zip(gains, cost, strict=True):
        options = np.full((len(row_gains), len(cheapest) + row_gains.max()), np.inf)
        for column, (gain, price) in enumerate(zip(row_gains, row_costs, strict=True)):
            options[column, gain : gain + len(cheapest)] = cheapest + price
        picks.append(options.argmin(axis=0).astype(np.int16))
        cheapest = options.min(axis=0)
    affordable = np.flatnonzero(cheapest <= max(limit, cheapest.min()) * _ROUNDING)
    total = int(affordable[np.isfinite(cheapest[affordable])].max())
    chosen = np.zeros(len(gains), dtype=np.intp)
    for row in reversed(range(len(gains))):
        chosen[row] = picks[row][total]
        total -= gains[row, chosen[row]]
    return chosen


def _in_steps(totals: Floats) -> Indices:
    """The knapsack takes whole numbers, so fractional totals are counted in small steps."""
    whole = np.array_equal(totals, totals.round())
    steps = 1 if whole else max(1, min(100, _MOST_STEPS // max(1, int(totals.max(axis=1).sum()))))
    return np.asarray((totals * steps).round(), dtype=np.intp)


def _best_single(correct: Floats, cost: Floats, limit: float) -> int:
    return int(choose_within(_in_steps(correct.sum(axis=0)[None]), cost.mean(axis=0)[None], limit)[0])


def _fit(scores: _Scores, training: np.ndarray, limit: float) -> tuple[Indices, int]:
    """The strategy of each category, then that of items with none, which is also returned as the default."""
    correct, cost, category = scores.correct[training], scores.cost[training], scores.category[training]
    seen, row_of = np.unique(category, return_inverse=True)
    right, paid = np.zeros((2, len(seen), correct.shape[1]))
    np.add.at(right, row_of, correct)
    np.add.at(paid, row_of, cost)
    chosen = choose_within(_in_steps(right), paid, limit * len(correct))
    default = int(chosen[0]) if seen[0] == -1 else _best_single(correct, cost, limit)
    choices = np.full(len(scores.categories) + 1, default, dtype=np.intp)
    choices[seen] = chosen
    return choices, default


def _read_scores(folder: RunFolder, strategies: Sequence[str]) -> _Scores:
    graded = [
        {
            one.id: (one.grade.score, one.cost)
            for one in folder.outcomes(name)
            if one.grade.correct is not None
        }
        for name in strategies
    ]
    examples = list(folder.examples())
    positions = [place for place, one in enumerate(examples) if all(one.id in results for results in graded)]
    ids, labels = (
        [examples[place].id for place in positions],
        [examples[place].category for place in positions],
    )
    if not ids:
        raise InputError(
            f"No item of {folder.path} has a grade for each of {', '.join(strategies)}. "
            "Finish the run, or name fewer strategies with -s."
        )
    categories = {
        name: index for index, name in enumerate(sorted({name for name in labels if name is not None}))
    }
    if not categories:
        raise InputError("A route picks a strategy by category, and no item has one. Add a `category` field.")
    prices = folder.facts.prices
    rows = [[results[item] for results in graded] for item in ids]
    unit = common_unit((usage for row in rows for _, usage in row), prices)
    if unit is None:
        raise InputError(f"The costs in {folder.path} are unknown, so no budget can be kept.")
    return _Scores(
        correct=np.array([[right for right, _ in row] for row in rows], dtype=float),
        cost=np.array([[measure(usage, unit, prices) for _, usage in row] for row in rows], dtype=float),
        category=np.array([-1 if name is None else categories[name] for name in labels], dtype=np.intp),
        cluster=clusters_of(examples)[positions],
        positions=np.array(positions, dtype=np.intp),
        categories=list(categories),
        unit=unit,
        left_out=len(examples) - len(ids),
    )
