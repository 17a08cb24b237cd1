"""Strategies that show how much the image, the question and the making of a thought each matter."""

from dataclasses import dataclass

from pydantic import PositiveInt

from mindseye.core.image import Image
from mindseye.core.problem import Problem
from mindseye.core.trace import Answer, Thought
from mindseye.errors import ToolError
from mindseye.session import Session
from mindseye.session.nesting import Thoughtless
from mindseye.strategies.baselines import Direct
from mindseye.strategies.caption import DESCRIPTION_START

DESCRIBE_ALL = "Describe the image as precisely as you can."


@dataclass(frozen=True)
class Blind(Thoughtless):
    """Answer at once, without the images."""

    async def __call__(self, problem: Problem, session: Session) -> Answer:
        return await Direct()(problem.model_copy(update={"images": ()}), session)


@dataclass(frozen=True)
class CaptionOnly:
    """Describe the image without knowing the question, then reason from the description."""

    max_tokens: PositiveInt | None = None

    async def __call__(self, problem: Problem, session: Session) -> Answer:
        if not problem.images:
            return await session.answer(problem)
        caption = await session.think(
            problem,
            DESCRIBE_ALL,
            kind="caption",
            max_tokens=self.max_tokens,
            start=DESCRIPTION_START,
            with_question=False,
        )
        return await session.answer(problem, [caption])


@dataclass(frozen=True)
class Given:
    """Reason from the thoughts that came with the data."""

    async def __call__(self, problem: Problem, session: Session) -> Answer:
        if not problem.given:
            # Answering anyway would pass off plain reasoning as the effect of a thought.
            raise ToolError(
                "The item has no given thoughts. Add a `thoughts` field to it, or leave `given` out."
            )
        thoughts = [
            Thought(kind="given", images=(part,))
            if isinstance(part, Image)
            else Thought(kind="given", text=part)
            for part in problem.given
        ]
        return await session.answer(problem, [session.note(thought) for thought in thoughts])
