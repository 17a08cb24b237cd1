"""Corrects a dry run by the items that are finished, and sizes its controls."""

import random
from collections.abc import Iterable, Mapping, Sequence
from itertools import islice
from typing import TypeVar

from mindseye.controls.control import Control
from mindseye.controls.planning import PILOT_ITEMS, Plan
from mindseye.core.units import Unit, measure
from mindseye.core.usage import Usage
from mindseye.run.cascade import OnFallback
from mindseye.run.dry_run import DryRun
from mindseye.run.experiment import Experiment
from mindseye.session import Strategy
from mindseye.store import RunFolder

PLAYED_ITEMS = 300
COUNTS = ("calls", "tool_calls", "bought_pictures", "input_tokens", "output_tokens")
OF_FALLBACK = {f"fallback_{count}": count for count in ("calls", "input_tokens", "output_tokens")}

Item = TypeVar("Item")
Scale = dict[str, float]
"""For each count, how many real ones there are to one of the dry run."""


def counts_of(usage: Usage) -> dict[str, float]:
    """The first model's, and apart from them a fallback's."""
    first, second = usage.of_first, usage.fallback or Usage()
    return {count: getattr(first, count) for count in COUNTS} | {
        name: getattr(second, count) for name, count in OF_FALLBACK.items()
    }


class Yardstick:
    """Corrects the guesses of a dry run by the items that a strategy has really finished."""

    def __init__(self, experiment: Experiment, folder: RunFolder | None) -> None:
        self._experiment, self._folder = experiment, folder
        self._stage = DryRun(experiment, None)
        self._examples = {example.id: example for example in experiment.examples}

    async def scale(self, name: str, strategy: Strategy) -> Scale:
        outcomes = self._folder.outcomes(name) if self._folder else ()
        usable = (
            row
            for row in outcomes
            if row.id in self._examples and row.grade.status != "error" and row.cost.tokens is not None
        )
        rows = list(islice(usable, PLAYED_ITEMS))
        real = Usage.total(row.cost for row in rows)
        guess = Usage.total(
            [(await self._stage.play(self._examples[row.id], strategy)).trace.cost for row in rows]
        )
        # A cascade's share is known for the answers that are saved, and taken to be all for the others.
        unscaled = OF_FALLBACK if any(row.handover for row in rows) else ()
        return {
            name: counts_of(real)[name] / count
            for name, count in counts_of(guess).items()
            if count and name not in unscaled
        }

    async def costs(self, name: str, strategy: Strategy) -> tuple[Usage, Usage]:
        """What some items cost together, and what one more sample of each would."""
        scale = await self.scale(name, strategy)
        chosen = sample_of(self._experiment.examples, PILOT_ITEMS)
        traces = [(await self._stage.play(example, strategy)).trace for example in chosen]

        def scaled(costs: Iterable[Usage]) -> Usage:
            total = Usage.total(costs)
            return total.model_copy(update={count: getattr(total, count) * scale[count] for count in scale})

        return scaled(trace.cost for trace in traces), scaled(trace.repeat_cost for trace in traces)


async def plan_controls(
    experiment: Experiment, folder: RunFolder | None, controls: Sequence[Control]
) -> Mapping[str, Strategy]:
    """As much of each as would match the dearest strategy."""
    yardstick, prices = Yardstick(experiment, folder), experiment.prices
    unit: Unit = "money" if prices else "tokens"
    plan = Plan(controls, experiment.examples)
    costs: dict[str, tuple[float, float]] = {}
    while plan.strategies:
        for name, strategy in {**experiment.strategies, **plan.strategies}.items():
            if name not in costs and not isinstance(getattr(strategy, "unfitted", strategy), OnFallback):
                whole, repeat = await yardstick.costs(name, strategy)
                costs[name] = measure(whole, unit, prices) or 0.0, measure(repeat, unit, prices) or 0.0
        if not plan.grow(costs):
            break
    return plan.strategies


def sample_of(items: Sequence[Item], count: int) -> list[Item]:
    return random.Random(0).sample(items, min(count, len(items)))
