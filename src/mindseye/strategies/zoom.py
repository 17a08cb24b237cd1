"""A visual thought that is a closer look at the image."""

from dataclasses import dataclass
from typing import Annotated, ClassVar

from pydantic import Field

from mindseye.core.image import Image
from mindseye.core.problem import Problem
from mindseye.core.trace import Answer, Thought
from mindseye.session import Session
from mindseye.tools.crop import MARGIN, window_around

CLOSE_UP = "A close-up of a part of image {number}."
NOTHING_TO_ENLARGE = "No part of image {number} stood out, so the model saw no close-up of it."
# A crop that holds more of the image than this shows nothing new.
MAX_SHARE = 0.8


@dataclass(frozen=True)
class Zoom:
    """Find what the question is about, and show a crop of it beside the image (E-IMG)."""

    crops: Annotated[int, Field(ge=1, le=8)] = 1
    margin: Annotated[float, Field(ge=0, le=10)] = MARGIN
    # A whole question scores far lower than the name of an object does.
    min_score: Annotated[float, Field(ge=0, le=1)] = 0.001
    reason: bool = True

    tools: ClassVar[tuple[str, ...]] = ("detect", "zoom")

    async def __call__(self, problem: Problem, session: Session) -> Answer:
        thoughts = []
        for number, image in enumerate(problem.images, 1):
            close_ups = await self._close_ups(problem.question, image, number, session)
            if not close_ups:
                session.note(Thought(kind="note", text=NOTHING_TO_ENLARGE.format(number=number)))
            thoughts += close_ups
        return await session.answer(problem, thoughts, reason=self.reason)

    async def _close_ups(self, question: str, image: Image, number: int, session: Session) -> list[Thought]:
        # The question itself is a better query than a phrase that a small model picks from it.
        found = await session.use("detect", image, objects=[question], min_score=self.min_score, draw=False)
        thoughts: list[Thought] = []
        for box in found.regions[: self.crops]:
            left, top, right, bottom = window_around(image, box.xyxy(1, 1), self.margin)
            if (right - left) * (bottom - top) > MAX_SHARE * image.width * image.height:
                continue
            crop = await session.use(
                "zoom",
                image,
                box=list(box.xyxy(1, 1)),
                margin=self.margin,
                image_size=session.settings.image_size,
            )
            thought = Thought(
                kind="zoom",
                text=CLOSE_UP.format(number=number),
                images=crop.images,
                regions=(box,),
                usage=crop.usage if thoughts else found.usage + crop.usage,
            )
            thoughts.append(session.note(thought))
        return thoughts
