"""A closer look at where the model's own attention points. It needs no detector."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from pydantic import Field

from mindseye.core.image import Box, Image
from mindseye.core.model import AttentionMap, Reply
from mindseye.core.problem import Problem
from mindseye.core.trace import Answer, Thought
from mindseye.core.usage import Usage
from mindseye.errors import InputError
from mindseye.session import Needs, Session, prompts
from mindseye.strategies.zoom import CLOSE_UP, NOTHING_TO_ENLARGE

GENERIC_QUESTION = "What does the picture show?"
# Keeps a patch that neither question looks at from winning on a ratio of two tiny numbers.
FLOOR = 0.5

Share = Annotated[float, Field(ge=0, le=1)]


@dataclass(frozen=True)
class Attend:
    """Crop where the question draws more attention than a generic one, and show that beside the image."""

    size: Annotated[float, Field(ge=0.01, le=1)] = 0.25
    """The crop's width and height, as a share of the image's."""
    from_depth: Share = 0.5
    to_depth: Share = 0.75
    """The layers whose attention counts, from 0 at the first to 1 at the last."""
    reason: bool = True

    needs = Needs(tools=("zoom",), abilities=("attention",))

    def __post_init__(self) -> None:
        if self.from_depth > self.to_depth:
            raise InputError(f"attend's from_depth must be at most its to_depth, which is {self.to_depth}.")

    async def __call__(self, problem: Problem, session: Session) -> Answer:
        thoughts = await self._close_ups(problem, session) if problem.images else []
        return await session.answer(problem, thoughts, reason=self.reason)

    async def _close_ups(self, problem: Problem, session: Session) -> list[Thought]:
        asked = await self._look(problem, session)
        generic = await self._look(Problem(question=GENERIC_QUESTION, images=problem.images), session)
        looking = asked.usage + generic.usage - Usage.total(generic.shared.values())
        thoughts: list[Thought] = []
        for index, maps in enumerate(zip(asked.attention, generic.attention, strict=True)):
            image = problem.images[index]
            if (box := standing_out(image, *maps, self.size)) is None:
                session.note(Thought(kind="note", text=NOTHING_TO_ENLARGE.format(number=index + 1)))
                continue
            crop = await session.use(
                "zoom", image, box=list(box.xyxy(1, 1)), margin=0, image_size=session.settings.image_size
            )
            text, usage = CLOSE_UP.format(number=index + 1), crop.usage if thoughts else looking + crop.usage
            thoughts.append(
                session.note(Thought(kind="zoom", text=text, images=crop.images, regions=(box,), usage=usage))
            )
        return thoughts

    async def _look(self, problem: Problem, session: Session) -> Reply:
        instruction = prompts.answer_instruction(problem, reason=False, has_thoughts=False)
        return await session.generate(
            [prompts.compose(problem, instruction)],
            max_tokens=0,
            temperature=0,
            start=prompts.ANSWER_CUE,
            attention=(self.from_depth, self.to_depth),
        )


def standing_out(image: Image, asked: AttentionMap, generic: AttentionMap, size: float) -> Box | None:
    """The box around the patch with the highest ratio of the two. None if no patch stands out."""
    usual = np.array(generic.rows)
    floor = FLOOR * usual.mean() + np.finfo(float).tiny
    ratio = (np.array(asked.rows) + floor) / (usual + floor)
    excess = np.maximum(ratio - np.median(ratio), 0)
    if not excess.any():
        return None
    # A thing that lies across patches draws attention to each, so the peak's neighbours refine its place.
    rows, columns = np.indices(ratio.shape)
    row, column = np.unravel_index(ratio.argmax(), ratio.shape)
    weights = excess * (abs(rows - row) <= 1) * (abs(columns - column) <= 1)
    left, top, right, bottom = asked.window
    x = left + (right - left) * (np.average(columns, weights=weights) + 0.5) / ratio.shape[1]
    y = top + (bottom - top) * (np.average(rows, weights=weights) + 0.5) / ratio.shape[0]
    x, y = np.clip([x - size / 2, y - size / 2], 0, 1 - size).round(4).tolist()
    return Box(image=image.digest, left=x, top=y, right=min(x + size, 1), bottom=min(y + size, 1))
