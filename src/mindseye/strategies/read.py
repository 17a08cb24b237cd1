"""A visual thought that is the text on a page."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median
from typing import Annotated

from pydantic import Field

from mindseye.core.image import Box, Image
from mindseye.core.problem import Problem
from mindseye.core.tool import ToolResult
from mindseye.core.trace import Answer, Thought
from mindseye.session import Needs, Session
from mindseye.strategies.close_ups import (
    answer_with,
    close_up,
    explain,
    text_in,
    thoughts_first,
    use_if_there,
)
from mindseye.strategies.relevance import excerpt, relevance

NOTHING_TO_READ = "No text was found, so the model answered from the image alone."
# A square of this many lines is legible at 512 pixels.
CROP_LINES = 28
CROP_MARGIN = 0.02


@dataclass(frozen=True)
class Read:
    """Show the model the image's text, and a close-up of where the question's words are printed."""

    characters: Annotated[int, Field(ge=50, le=1_000_000)] = 1500
    """A longer text is cut to the lines that bear on the question."""
    crop: bool = True

    needs = Needs(tools=("read", "zoom"))

    async def __call__(self, problem: Problem, session: Session) -> Answer:
        session = thoughts_first(session)
        return await self.given(await read_images(problem, session), problem, session)

    async def given(
        self, readings: Sequence[ToolResult | None], problem: Problem, session: Session
    ) -> Answer:
        """`readings` has an entry for each image."""
        pages = {
            number: reading for number, reading in enumerate(readings, 1) if reading and text_in(reading)
        }
        if not pages:
            explain(session, NOTHING_TO_READ)
        thoughts = []
        if self.crop and (
            box := _likeliest_place(problem, [box for page in pages.values() for box in page.regions])
        ):
            thoughts.append(await close_up(problem, box, CROP_MARGIN, session))
        for number, page in pages.items():
            text = excerpt(page.text, problem.question, self.characters // len(pages))
            heading = f"In image {number}:\n" if len(readings) > 1 else ""
            thoughts.append(Thought(kind="text", text=heading + text, usage=page.usage))
        return await answer_with(problem, thoughts, session)


async def read_images(problem: Problem, session: Session) -> list[ToolResult | None]:
    return [await use_if_there(session, "read", image) for image in problem.images]


def _likeliest_place(problem: Problem, lines: Sequence[Box]) -> Box | None:
    """Around the line that has most of the question's words, or else around all the text of one image."""
    if not lines:
        return None
    scores = relevance([line.label for line in lines], problem.question)
    best = lines[scores.index(max(scores))]
    image: Image = next(image for image in problem.images if image.digest == best.image)
    page = [line for line in lines if line.image == best.image]
    left, top = min(line.left for line in page), min(line.top for line in page)
    right, bottom = max(line.right for line in page), max(line.bottom for line in page)
    if max(scores) > 0:
        edge = CROP_LINES * median((line.bottom - line.top) * image.height for line in page)
        width = min(right - left, max(edge / image.width, best.right - best.left))
        height = min(bottom - top, edge / image.height)
        # A value stands to the right of its label or below it.
        left = min(max(best.left - min(width * 0.15, width - (best.right - best.left)), left), right - width)
        top = min(max(best.top - height * 0.35, top), bottom - height)
        right, bottom = left + width, top + height
    return Box(
        image=best.image, left=max(0, left), top=max(0, top), right=min(1, right), bottom=min(1, bottom)
    )
