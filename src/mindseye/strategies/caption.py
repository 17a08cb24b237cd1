"""A visual thought in natural language."""

from dataclasses import dataclass

from pydantic import PositiveInt

from mindseye.core.problem import Problem
from mindseye.core.trace import Answer
from mindseye.session import Session

DESCRIBE = "Do not answer yet. Describe the image in detail, above all the parts that the question is about."
# Small models answer the question whatever they are asked, unless the description is begun for them.
DESCRIPTION_START = "The image shows"


@dataclass(frozen=True)
class Caption:
    """Describe what matters in the image, then reason from the description (N-LANG)."""

    max_tokens: PositiveInt | None = None

    async def __call__(self, problem: Problem, session: Session) -> Answer:
        caption = await session.think(
            problem, DESCRIBE, kind="caption", max_tokens=self.max_tokens, start=DESCRIPTION_START
        )
        return await session.answer(problem, [caption])
