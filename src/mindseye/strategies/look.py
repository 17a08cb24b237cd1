"""A closer look that tries several places, and lets the model's confidence or the checks choose."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated

from pydantic import Field

from mindseye.core.problem import Problem
from mindseye.core.trace import Answer
from mindseye.session import Needs, Session
from mindseye.strategies._closer.detecting import MIN_SCORE, detect
from mindseye.strategies._closer.loop import Lead, each_of, look_closer
from mindseye.strategies._closer.trials import Trial
from mindseye.tools.crop import MARGIN


@dataclass(frozen=True)
class Look:
    """Find what the question is about in overlapping tiles, and answer with the best close-up of it."""

    candidates: Annotated[int, Field(ge=1, le=8)] = 3
    tiles: Annotated[int, Field(ge=1, le=64)] = 6
    threshold: Annotated[float, Field(ge=0, le=1)] = 0.75
    """No further candidate is tried once an answer is this probable."""

    needs = Needs(tools=("detect", "zoom"), optional_tools=("read",))

    async def __call__(self, problem: Problem, session: Session) -> Answer:
        return await self.among(await self.find(problem, session), problem, session)

    async def find(self, problem: Problem, session: Session) -> list[Lead]:
        """The likeliest places, best first."""
        leads: list[Lead] = []
        for image in dict.fromkeys(problem.images):
            leads += await detect(problem, image, session, MARGIN, MIN_SCORE, self.tiles)
        return sorted(leads, key=lambda lead: -(lead.box.score or 0))[: self.candidates]

    async def among(
        self,
        leads: Sequence[Lead],
        problem: Problem,
        session: Session,
        rival: Trial | None = None,
        *,
        guess: bool = False,
    ) -> Answer:
        return await look_closer(
            each_of(leads), problem, session, threshold=self.threshold, read=True, rival=rival, guess=guess
        )
