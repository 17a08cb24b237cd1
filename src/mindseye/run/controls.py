"""Running the controls until every strategy's cost can be matched."""

import math
from collections.abc import Iterable, Mapping, Sequence
from statistics import fmean

from mindseye.controls import Attempt, Control
from mindseye.controls.control import settings_in
from mindseye.controls.planning import BUILT_IN, PILOT_ITEMS, Plan
from mindseye.core.problem import Example
from mindseye.core.units import UNITS, Unit, common_unit, measure
from mindseye.core.usage import Usage
from mindseye.run.runner import Runner
from mindseye.session import Strategy
from mindseye.store import RunFolder
from mindseye.store.facts import Facts, SavedControl
from mindseye.tools.source import code_digest

# Drawing a few samples too many costs less than going over every image a second time.
PILOT_MARGIN = 1.15


async def run_with_controls(
    runner: Runner,
    controls: Sequence[Control],
    examples: Sequence[Example],
    strategies: Mapping[str, Strategy],
) -> None:
    """The first items show how much is needed; the rest then run with their controls in one pass."""
    folder = runner.folder
    plan = Plan(controls, examples)
    if len(examples) > PILOT_ITEMS:
        await _run_until_matched(
            runner, plan, examples[:PILOT_ITEMS], strategies, "First items", PILOT_MARGIN
        )
    await _run_until_matched(runner, plan, examples, strategies, "Answering", 1.0)
    if own := {
        control.name: _scored(folder, control) for control in controls if control.name not in BUILT_IN
    }:
        folder.record(Facts(controls=folder.facts.controls | own))


async def _run_until_matched(
    runner: Runner,
    plan: Plan,
    examples: Sequence[Example],
    rivals: Mapping[str, Strategy],
    label: str,
    margin: float,
) -> None:
    while True:
        for name, one in plan.strategies.items():
            code = {} if one.control.name in BUILT_IN else {"@code": code_digest(type(one.control))}
            runner.folder.pin_strategy(name, code)
        strategies = {**rivals, **plan.strategies}
        await runner.run(examples, strategies, label)
        # The controls run on the first model. A cascade has one of its own, which is to pass on at random.
        matched = [name for name in strategies if name not in runner.folder.facts.on_fallback]
        costs = _mean_costs(runner.folder, matched, {example.id for example in examples})
        if not (costs and plan.grow(costs, margin)):
            return
        label = "Controls"


def forget_scores(folder: RunFolder, regraded: set[str]) -> None:
    """A user's control scores itself, so its saved scores do not outlive the grades that they came from."""
    saved = folder.facts.controls
    if len(
        kept := {name: one for name, one in saved.items() if not settings_in(one.pool, list(regraded))}
    ) < len(saved):
        folder.record(Facts(controls=kept))


def _mean_costs(folder: RunFolder, names: Iterable[str], ids: set[str]) -> dict[str, tuple[float, float]]:
    """Empty if the costs have no unit in common."""
    answered = {
        name: [row for row in folder.outcomes(name) if row.id in ids and row.grade.status != "error"]
        for name in names
    }
    prices = folder.facts.prices
    if (unit := common_unit((row.cost for rows in answered.values() for row in rows), prices)) is None:
        return {}

    def mean(costs: Iterable[Usage]) -> float:
        return fmean([measure(cost, unit, prices) or 0.0 for cost in costs] or [0.0])

    return {
        name: (mean(row.cost for row in rows), mean(row.repeat_cost for row in rows))
        for name, rows in answered.items()
    }


def _scored(folder: RunFolder, control: Control) -> SavedControl:
    """A report never runs a user's code, so their control's scores are saved, in every unit."""
    prices = folder.facts.prices
    attempts: dict[Unit, dict[str, list[Attempt]]] = {unit: {} for unit in UNITS}
    for setting, name in settings_in(control.pool, list(folder.strategies())).items():
        for row in folder.outcomes(name):
            for unit in UNITS if row.grade.correct is not None else ():
                cost, repeat = (
                    math.nan if (amount := measure(usage, unit, prices)) is None else amount
                    for usage in (row.cost, row.repeat_cost)
                )
                attempt = Attempt(setting, row.grade.prediction, row.grade.score or 0.0, cost, repeat)
                attempts[unit].setdefault(row.id, []).append(attempt)
    rungs = {
        unit: {item: list(map(tuple, control.score(made))) for item, made in items.items()}
        for unit, items in attempts.items()
    }
    return SavedControl(pool=control.pool, upper_bound=control.upper_bound, rungs=rungs)
