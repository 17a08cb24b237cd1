"""Paying for a visual thought only when the model is unsure."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Annotated, Self

from pydantic import Field

from mindseye.core.problem import Problem
from mindseye.core.trace import Answer
from mindseye.session import Session, Strategy
from mindseye.strategies.wrapper import Wrapper
from mindseye.strategies.zoom import Zoom


@dataclass(frozen=True)
class Adaptive(Wrapper):
    """Answer at once if the answer's probability reaches `threshold`, and else by the strategy `then`."""

    then: Strategy = field(default_factory=Zoom)
    threshold: Annotated[float, Field(ge=0, le=1)] = 0.8

    @property
    def inner(self) -> tuple[Strategy, ...]:
        return (self.then,)

    def map(self, change: Callable[[Strategy], Strategy]) -> Self:
        return replace(self, then=change(self.then))

    @property
    def needs_abilities(self) -> tuple[str, ...]:
        return ("confidence", *super().needs_abilities)

    async def __call__(self, problem: Problem, session: Session) -> Answer:
        quick = await session.answer(problem, reason=False, want_confidence=True)
        if quick.text and not quick.truncated and (quick.confidence or 0) >= self.threshold:
            return quick
        return await self.then(problem, session)


BUILT_IN = {"adaptive": Adaptive}
