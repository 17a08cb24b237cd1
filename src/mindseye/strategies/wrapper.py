"""Strategies that hold other strategies."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, Self

from mindseye.session import Strategy
from mindseye.strategies.baselines import ChainOfThought, Direct


class Wrapper(ABC):
    """Needs whatever the strategies inside it need."""

    @property
    @abstractmethod
    def inner(self) -> tuple[Strategy, ...]: ...

    @abstractmethod
    def map(self, change: Callable[[Strategy], Strategy]) -> Self:
        """A copy with `change` applied to each inner strategy."""

    @property
    def tools(self) -> tuple[str, ...]:
        return self._gather("tools")

    @property
    def optional_tools(self) -> tuple[str, ...]:
        return self._gather("optional_tools")

    @property
    def needs_abilities(self) -> tuple[str, ...]:
        return self._gather("needs_abilities")

    @property
    def needs_donor(self) -> bool:
        return any(getattr(strategy, "needs_donor", False) for strategy in self.inner)

    @property
    def makes_thoughts(self) -> bool:
        return any(map(makes_thoughts, self.inner))

    def for_category(self, category: str | None) -> Any:
        return self.map(lambda strategy: for_category(strategy, category))

    def _gather(self, attribute: str) -> tuple[str, ...]:
        return tuple(
            dict.fromkeys(name for strategy in self.inner for name in getattr(strategy, attribute, ()))
        )


def makes_thoughts(strategy: Strategy) -> bool:
    return getattr(strategy, "makes_thoughts", type(strategy) not in (Direct, ChainOfThought))


def for_category(strategy: Strategy, category: str | None) -> Strategy:
    choose = getattr(strategy, "for_category", None)
    return strategy if choose is None else choose(category)
