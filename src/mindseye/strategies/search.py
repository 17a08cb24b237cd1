"""A best-first zoom through the image, after ZoomEye (Shen et al., 2024). It needs no detector."""

import asyncio
from collections.abc import AsyncIterator, Iterator, Sequence
from dataclasses import dataclass
from typing import Annotated

from pydantic import Field

from mindseye.core.image import Image
from mindseye.core.problem import Problem
from mindseye.core.trace import Answer
from mindseye.session import Needs, Session
from mindseye.session.answering import belief_in_choices
from mindseye.strategies._closer.detecting import what_is_asked
from mindseye.strategies._closer.loop import LIKELY, Lead, close_up, look_closer
from mindseye.tools.crop import as_box

SHOWS = 'Someone asks: "{question}" Is the thing that they ask about in this picture?'
# Each part takes this share of an edge that is split, so that a small thing lies whole in at least one.
PART = 0.56
# A part with shorter edges than this, in pixels, holds no further detail.
LEAST_EDGE = 192
OBLONG = 1.5
# A model sees every pixel of a part this small, so with no confidence to gain the search goes no deeper.
WHOLE_EDGE = 768


@dataclass(frozen=True)
class _Node:
    image: Image
    window: tuple[int, int, int, int]
    promise: float = 1.0
    """The model's belief that the part shows what is asked about."""
    is_weighed: bool = True
    """Whether `promise` is a probability, and not just the model's yes or no."""

    @property
    def edge(self) -> int:
        left, top, right, bottom = self.window
        return max(right - left, bottom - top)

    @property
    def lead(self) -> Lead:
        return Lead(as_box(self.image, self.window), promise=self.promise)

    def parts(self) -> Iterator["_Node"]:
        left, top, right, bottom = self.window
        shortest = max(LEAST_EDGE, max(right - left, bottom - top) / OBLONG)
        spans = [_halves(start, end, shortest) for start, end in ((left, right), (top, bottom))]
        for y, y_end in spans[1]:
            for x, x_end in spans[0]:
                if (window := (x, y, x_end, y_end)) != self.window:
                    yield _Node(self.image, window)


def _halves(start: int, end: int, shortest: float) -> list[tuple[int, int]]:
    length = round(PART * (end - start))
    return [(start, end)] if end - start < shortest else [(start, start + length), (end - length, end)]


@dataclass(frozen=True)
class Search:
    """Split the most promising part of the image again and again, until the model is sure of its answer."""

    budget: Annotated[int, Field(ge=1, le=256)] = 10
    """The most parts that the model is shown."""
    threshold: Annotated[float, Field(ge=0, le=1)] = 0.8
    """The search ends once an answer is this probable."""

    needs = Needs(tools=("zoom",), optional_tools=("read",))

    async def __call__(self, problem: Problem, session: Session) -> Answer:
        return await look_closer(self._leads(problem, session), problem, session, threshold=self.threshold)

    async def _leads(self, problem: Problem, session: Session) -> AsyncIterator[Lead]:
        wholes = [_Node(image, (0, 0, image.width, image.height)) for image in dict.fromkeys(problem.images)]
        first = next((part for whole in wholes for part in whole.parts()), None)
        # Either way asks about this part first, so it costs nothing to see what kind of reply comes.
        if first is None or session.can("steer") or (await _scored(first, problem, session)).is_weighed:
            leads = self._best_first(wholes, problem, session)
        else:
            session.explain("The model gives no probabilities, so the search follows its yes or no.")
            leads = _by_yes_or_no(wholes, iter(range(self.budget)), problem, session)
        async for lead in leads:
            yield lead

    async def _best_first(
        self, frontier: list[_Node], problem: Problem, session: Session
    ) -> AsyncIterator[Lead]:
        seen = 0
        while frontier and seen < self.budget:
            parent = max(frontier, key=lambda node: node.promise)
            frontier.remove(parent)
            parts = list(parent.parts())[: self.budget - seen]
            seen += len(parts)
            scored = await asyncio.gather(*(_scored(part, problem, session) for part in parts))
            frontier += scored
            for rank, node in enumerate(sorted(scored, key=lambda node: -node.promise)):
                if rank == 0 or node.promise > LIKELY:
                    yield node.lead


async def _by_yes_or_no(
    parents: Sequence[_Node], turns: Iterator[int], problem: Problem, session: Session
) -> AsyncIterator[Lead]:
    """Down the first part that gets a yes. Others are asked about only if its answer fails a check."""
    parts = (part for parent in parents for part in parent.parts())
    for part, _ in zip(parts, turns, strict=False):
        if (await _scored(part, problem, session)).promise > LIKELY:
            deeper = [part] if part.edge > WHOLE_EDGE else []
            found = await anext(_by_yes_or_no(deeper, turns, problem, session), None)
            yield found or part.lead


async def _scored(node: _Node, problem: Problem, session: Session) -> _Node:
    part = await close_up(problem, node.lead, session)
    question = SHOWS.format(question=what_is_asked(problem.question))
    asked = Problem(question=question, images=part.images, choices=("Yes", "No"))
    answer = await session.choose(asked)
    return _Node(node.image, node.window, belief_in_choices(asked, answer)["A"], bool(answer.probabilities))
