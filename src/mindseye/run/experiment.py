"""What a run is made of, and whether it can be run."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from mindseye.core.model import Model, traits_of
from mindseye.core.problem import Example, Problem
from mindseye.core.tool import Tool
from mindseye.core.trace import Answer, Trace
from mindseye.core.usage import Prices
from mindseye.errors import InputError
from mindseye.learners.lesson import Lesson
from mindseye.run.budget import Budget
from mindseye.run.cascade import OnFallback
from mindseye.run.fallback import Fallback
from mindseye.session import Journal, Needs, Session, Settings, Strategy
from mindseye.session.needs import with_held
from mindseye.session.nesting import for_category


@dataclass(frozen=True)
class CrossFitted:
    """A strategy that learns, with the fit that answers each item."""

    unfitted: Strategy
    by_item: Mapping[str, Strategy]

    async def __call__(self, problem: Problem, session: Session) -> Answer:
        return await self.unfitted(problem, session)


@dataclass(frozen=True)
class Experiment:
    examples: Sequence[Example]
    strategies: Mapping[str, Strategy]
    model: Model
    settings: Settings = field(default_factory=Settings)
    tools: Mapping[str, Tool] = field(default_factory=dict)
    prices: Prices | None = None
    left_out: Mapping[str, str] = field(default_factory=dict)
    """Why each missing tool is missing. It grows as tools fail to load."""
    worker_versions: Mapping[str, str] = field(default_factory=dict)
    budget: Budget = field(default_factory=Budget)
    fallback: Fallback | None = None
    """The second model, for the strategies of `run.cascade`."""

    def check(self) -> None:
        """Refuse what cannot work, before any call is paid for."""
        if self.settings.thinking not in (None, "off") and not traits_of(self.model).can_think:
            raise InputError(f"{self.model.settings['model']} has no hidden reasoning. Leave out --thinking.")
        for lesson in lessons_in(self.strategies.values()):
            lesson.check_model(self.model)
        for name, strategy in self.strategies.items():
            if lacking := set(Needs.of(strategy).abilities) - self.model.abilities:
                raise InputError(
                    f"{name} needs a model with the ability {', '.join(sorted(lacking))}, "
                    f"which {self.model.settings['model']} lacks. Use a local hf/ model."
                )
            if Needs.of(strategy).donor and not self._donors:
                raise InputError(
                    f"{name} borrows another item's thought, so each item needs one with other images "
                    "outside its group. Run it with `eval` on more items."
                )

    async def trace(self, example: Example, strategy: Strategy, journal: Journal, **options: Any) -> Trace:
        """`options` are further fields of the `Session`."""
        if isinstance(strategy, CrossFitted):
            strategy = strategy.by_item.get(example.id, strategy.unfitted)
        strategy = for_category(strategy, example.category)
        donor = self._donors.get(example.id) if Needs.of(strategy).donor else None
        session = Session(self.model, self.settings, self.tools, journal, donor=donor, **options)
        if self.fallback and isinstance(strategy, OnFallback):
            return await strategy.trace(example.problem, session, self.fallback)
        return await session.run(strategy, example.problem)

    @cached_property
    def _donors(self) -> dict[str, Problem]:
        """Donors come from earlier items where they can, so that a higher limit changes none."""
        donors: dict[str, Problem] = {}
        nearby: list[Example] = []
        for example in self.examples:
            donor = _first_unrelated(example, nearby) or _first_unrelated(example, self.examples)
            if donor is None:
                return {}
            donors[example.id], nearby = donor.problem, [example, donor]
        return donors


def lessons_in(strategies: Iterable[Strategy]) -> list[Lesson]:
    return [part for strategy in strategies for part in with_held(strategy) if isinstance(part, Lesson)]


def _first_unrelated(example: Example, candidates: Iterable[Example]) -> Example | None:
    images = set(example.problem.images)
    for other in candidates:
        same_group = example.group is not None and other.group == example.group
        if not same_group and other.problem != example.problem and images.isdisjoint(other.problem.images):
            return other
    return None
