"""Answers with no visual thought, against which the other strategies are set."""

from dataclasses import dataclass

from mindseye.core.problem import Problem
from mindseye.core.trace import Answer
from mindseye.session import Session
from mindseye.session.nesting import Thoughtless


@dataclass(frozen=True)
class Direct(Thoughtless):
    """Answer at once."""

    async def __call__(self, problem: Problem, session: Session) -> Answer:
        return await session.without_thinking().answer(problem, reason=False)


@dataclass(frozen=True)
class ChainOfThought(Thoughtless):
    """Reason step by step, with no visual thought (w/o VT)."""

    async def __call__(self, problem: Problem, session: Session) -> Answer:
        return await session.answer(problem)


@dataclass(frozen=True)
class Think(Thoughtless):
    """Reason step by step in whatever way the model likes. The vote's samples do the same."""

    async def __call__(self, problem: Problem, session: Session) -> Answer:
        return await session.answer(problem, reason="freely")
