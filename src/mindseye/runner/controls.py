"""Running enough samples and image sizes for every strategy's cost to be matched."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean

from mindseye.core.controls import RESOLUTION_PREFIX, SAMPLE_PREFIX, common_unit, measure
from mindseye.core.outcome import Outcome
from mindseye.core.problem import Example, Problem
from mindseye.core.trace import Answer
from mindseye.core.usage import Prices, Usage
from mindseye.runner.execution import Runner
from mindseye.runner.pinning import refuse_new_prompts
from mindseye.session import Session, Strategy

SAMPLE_TEMPERATURE = 0.7
PILOT_ITEMS = 24
# Drawing a few samples too many costs less than going over every image a second time.
PILOT_MARGIN = 1.15
FACTORS = (2, 4, 8)
# Models read a smaller image at about this size anyway, so doubling it would change nothing.
SMALLEST_BASE_EDGE = 512
LARGEST_EDGE = 4096


@dataclass(frozen=True)
class Sample:
    """One sampled chain of thought."""

    number: int

    async def __call__(self, problem: Problem, session: Session) -> Answer:
        temperature = session.settings.temperature or SAMPLE_TEMPERATURE
        return await session.branch(f"sample-{self.number}", temperature=temperature).answer(problem)


@dataclass(frozen=True)
class Resolution:
    """A direct answer with the longest edge `factor` times larger."""

    factor: int

    async def __call__(self, problem: Problem, session: Session) -> Answer:
        if self.factor > 1 and problem.images:
            edge = max(SMALLEST_BASE_EDGE, *(max(image.width, image.height) for image in problem.images))
            cap = session.settings.image_size or edge
            shown = cap if session.settings.enlarge else min(edge, cap)
            size = max(shown, min(shown * self.factor, LARGEST_EDGE))
            session = session.branch(f"resolution-{self.factor}", image_size=size, enlarge=True)
        return await session.answer(problem, reason=False)


def _control_strategies(samples: int, factors: Iterable[int]) -> dict[str, Strategy]:
    pool: dict[str, Strategy] = {f"{SAMPLE_PREFIX}{number}": Sample(number) for number in range(samples)}
    return pool | {f"{RESOLUTION_PREFIX}{factor}": Resolution(factor) for factor in factors}


class Controls:
    """The first items show how much is needed; the rest then run with their controls in one pass."""

    def __init__(self, runner: Runner, prices: Prices | None, max_samples: int) -> None:
        self._runner, self._prices, self._max_samples = runner, prices, max_samples
        self._samples = min(2, max_samples)
        self._factors = [1] if any(example.problem.images for example in runner.study.examples) else []

    async def run(self) -> None:
        study = self._runner.study
        for name, strategy in _control_strategies(1, self._factors).items():
            await refuse_new_prompts(study, self._runner.folder, name, strategy)
        if len(study.examples) > PILOT_ITEMS:
            await self._run_until_matched(study.examples[:PILOT_ITEMS], "First items", PILOT_MARGIN)
        await self._run_until_matched(study.examples, "Answering", 1.0)

    async def _run_until_matched(self, examples: Sequence[Example], label: str, margin: float) -> None:
        while True:
            controls = _control_strategies(self._samples, self._factors)
            for name in controls:
                self._runner.folder.pin_strategy(name, {})
            await self._runner.run(examples, {**self._runner.study.strategies, **controls}, label)
            if not self._grow(self._outcomes(examples, controls), margin):
                return
            label = "Controls"

    def _outcomes(self, examples: Sequence[Example], controls: Iterable[str]) -> dict[str, list[Outcome]]:
        ids = {example.id for example in examples}
        return {
            name: [
                row
                for row in self._runner.folder.outcomes(name)
                if row.id in ids and row.grade.status != "error"
            ]
            for name in [*self._runner.study.strategies, *controls]
        }

    def _grow(self, outcomes: Mapping[str, Sequence[Outcome]], margin: float) -> bool:
        """Plan more where a strategy costs more than the controls reach. False if nothing was added."""
        unit = common_unit((row.cost for rows in outcomes.values() for row in rows), self._prices)
        if unit is None:
            return False

        def mean(costs: Iterable[Usage]) -> float:
            return fmean([measure(cost, unit, self._prices) or 0.0 for cost in costs] or [0.0])

        costs = {name: mean(row.cost for row in rows) for name, rows in outcomes.items()}
        targets = [costs[name] for name in self._runner.study.strategies if name != "direct"]
        pool = [row for name, rows in outcomes.items() if name.startswith(SAMPLE_PREFIX) for row in rows]
        first, each = mean(row.cost for row in pool), mean(row.repeat_cost for row in pool)
        needs = [1 + (target - first) / each for target in targets] if each else []
        # A strategy past the cap cannot be matched, so no samples are spent on getting near it.
        need = max((need for need in needs if need <= self._max_samples), default=0.0)
        before = (self._samples, len(self._factors))
        self._samples = max(self._samples, min(self._max_samples, math.ceil(need * margin)))
        sizes = [costs[f"{RESOLUTION_PREFIX}{factor}"] for factor in self._factors]
        still_rising = len(sizes) == 1 or (len(sizes) > 1 and sizes[-1] > sizes[-2])
        if still_rising and sizes[-1] < max(targets, default=0.0):
            self._factors += FACTORS[len(sizes) - 1 : len(sizes)]
        return (self._samples, len(self._factors)) != before
