"""A visual thought that is a closer look at the image."""

import re
from dataclasses import dataclass
from typing import Annotated

from pydantic import Field

from mindseye.core.image import Box, Image
from mindseye.core.problem import Problem
from mindseye.core.trace import Answer, Thought
from mindseye.session import Needs, Session
from mindseye.tools.crop import MARGIN, window_around

CLOSE_UP = "A close-up of a part of image {number}."
NOTHING_TO_ENLARGE = "No part of image {number} stood out, so the model saw no close-up of it."
# A crop that holds more of the image than this shows nothing new.
MAX_SHARE = 0.8
# A whole question scores far lower than the name of an object does.
MIN_SCORE = 0.001

_SENTENCE_END = re.compile(r"(?<=[?!])\s+|(?<=\w{3}\.)\s+(?=[A-Z])|(?<=[。？])|\n\s*")
_PRONOUN = re.compile(r"\b(its?|they|them|their|s?he|him|his|her|one|there)\b", re.IGNORECASE)


@dataclass(frozen=True)
class Zoom:
    """Find what the question is about, and show a crop of it beside the image (E-IMG)."""

    crops: Annotated[int, Field(ge=1, le=8)] = 1
    margin: Annotated[float, Field(ge=0, le=10)] = MARGIN
    min_score: Annotated[float, Field(ge=0, le=1)] = MIN_SCORE
    reason: bool = True

    needs = Needs(tools=("detect", "zoom"))

    async def __call__(self, problem: Problem, session: Session) -> Answer:
        thoughts = []
        for number, image in enumerate(problem.images, 1):
            close_ups = await self._close_ups(problem.question, image, number, session)
            if not close_ups:
                session.note(Thought(kind="note", text=NOTHING_TO_ENLARGE.format(number=number)))
            thoughts += close_ups
        return await session.answer(problem, thoughts, reason=self.reason)

    async def _close_ups(self, question: str, image: Image, number: int, session: Session) -> list[Thought]:
        query = what_is_asked(question)
        found = await session.use("detect", image, objects=[query], min_score=self.min_score, draw=False)
        worth_enlarging = [box for box in found.regions if crop_share(image, box, self.margin) <= MAX_SHARE]
        thoughts: list[Thought] = []
        for box in worth_enlarging[: self.crops]:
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


def crop_share(image: Image, box: Box, margin: float) -> float:
    left, top, right, bottom = window_around(image, box.xyxy(1, 1), margin)
    return (right - left) * (bottom - top) / (image.width * image.height)


def what_is_asked(question: str) -> str:
    """The sentences that ask, without any preamble or instruction, in which a detector finds things too.

    The question's own words are a better query than a phrase that a small model picks from them.
    """
    sentences = _SENTENCE_END.split(question.strip())
    asking = {index for index, sentence in enumerate(sentences) if "?" in sentence or "？" in sentence}
    if not asking:
        return question
    # "There is a label on the jar. What does it say?" names its subject one sentence early.
    needed = asking | {index - 1 for index in asking if index and _PRONOUN.search(sentences[index])}
    return " ".join(sentences[index] for index in sorted(needed))
