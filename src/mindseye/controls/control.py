"""What a control is, and how its traces are named in a run folder."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

from mindseye.core.problem import Problem
from mindseye.core.trace import Answer
from mindseye.session import Session

PREFIX = "control/"


@dataclass(frozen=True)
class Measured:
    """What a control plans from. Costs are means for one item, in the run's unit."""

    problems: Sequence[Problem]
    targets: Sequence[float] = ()
    """The costs of the strategies that are to be matched."""
    costs: Mapping[float, float] = field(default_factory=dict)
    """At each setting that has been run. It is empty at first."""
    repeat_costs: Mapping[float, float] = field(default_factory=dict)
    """Of one more such answer, when its prompt is already paid for."""
    margin: float = 1.0
    """Above 1 while only the first items are measured, when planning too much costs less than too little."""


class Attempt(NamedTuple):
    """One graded answer of a control. An unknown cost is NaN."""

    setting: float
    prediction: str | None
    score: float
    cost: float
    repeat_cost: float


class Rung(NamedTuple):
    """What a control scores on one item, and what that costs, at one setting."""

    setting: float
    score: float
    cost: float


class Control:
    """A subclass needs `name`, `settings` and `run`."""

    name: str
    settings: Sequence[float] = ()
    """From the cheapest to the dearest."""
    upper_bound = False
    """Whether it uses the gold answer, so that falling short of it is no harm."""

    @property
    def pool(self) -> str:
        """Controls with the same pool score the same answers."""
        return self.name

    def plan(self, measured: Measured) -> Sequence[float]:
        """The settings to run. It is asked again after each round, until it wants no more."""
        costs = list(measured.costs.values())
        rising = len(costs) < 2 or costs[-1] > costs[-2]
        more = not costs or (rising and costs[-1] < max(measured.targets, default=0))
        return self.settings[: len(costs) + more]

    async def run(self, problem: Problem, session: Session, setting: float) -> Answer:
        raise NotImplementedError(f"{type(self).__name__} needs a method `run`")

    def score(self, attempts: Sequence[Attempt]) -> Sequence[Rung]:
        """From one item's answers, in the order of their settings. Those that failed are left out."""
        return [Rung(attempt.setting, attempt.score, attempt.cost) for attempt in attempts]

    def describe(self, setting: float) -> str:
        return f"setting {setting:.4g}"


@dataclass(frozen=True)
class AtSetting:
    """A control at one setting, as a strategy."""

    control: Control
    setting: float

    async def __call__(self, problem: Problem, session: Session) -> Answer:
        return await self.control.run(problem, session, self.setting)


def trace_name(pool: str, setting: float) -> str:
    return f"{PREFIX}{pool}-{setting}"


def is_control(name: str) -> bool:
    return name.startswith(PREFIX)


def settings_in(pool: str, names: Sequence[str]) -> dict[float, str]:
    """Those of the `names` that belong to the pool, in the order of their settings."""
    found = {}
    for name in names:
        if name.startswith(start := f"{PREFIX}{pool}-"):
            # Another pool's name may start like this one's.
            with suppress(ValueError):
                found[float(name.removeprefix(start))] = name
    return dict(sorted(found.items()))
