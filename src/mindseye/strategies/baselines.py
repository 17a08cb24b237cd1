"""Answers with no visual thought, against which the other strategies are set."""

from dataclasses import dataclass

from mindseye.core.problem import Problem
from mindseye.core.trace import Answer
from mindseye.session import Session


@dataclass(frozen=True)
class Direct:
    """Answer at once."""

    makes_thoughts = False

    async def __call__(self, problem: Problem, session: Session) -> Answer:
        return await session.answer(problem, reason=False)


@dataclass(frozen=True)
class ChainOfThought:
    """Reason step by step, with no visual thought (w/o VT)."""

    makes_thoughts = False

    async def __call__(self, problem: Problem, session: Session) -> Answer:
        return await session.answer(problem)


@dataclass(frozen=True)
class Think:
    """Reason step by step in whatever way the model likes. The vote's samples do the same."""

    makes_thoughts = False

    async def __call__(self, problem: Problem, session: Session) -> Answer:
        return await session.answer(problem, reason="freely")
