"""The pages that bear on a problem, with their text."""

import asyncio
import logging
import time
from bisect import bisect
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, zip_longest

from mindseye.checks.expecting import expected
from mindseye.core.image import Box, Image
from mindseye.core.problem import Problem
from mindseye.core.tool import ToolResult
from mindseye.core.trace import ToolCall
from mindseye.documents import NO_TEXT, own_text, turned_back
from mindseye.documents.relevance import page_scores
from mindseye.session import Session

# Photographs with a few signs or number plates stay below this, and pages and charts rise above it.
PAGE_CHARACTERS = 100
# With more than this share of its lines left to the picture, a page's text proves nothing.
UNREAD = 0.1
ALL_READ = 8
"""A longer document is searched, and only its best pages are read."""
BEST_PAGES = 6
SECONDS_BETWEEN_LINES = 30

logger = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class Page:
    image: Image
    """One of the problem's own."""
    reading: ToolResult
    window: Box | None = None
    """The part of `image` that was read, if that was a close-up."""

    @property
    def upright(self) -> Image:
        return self.reading.images[0] if self.reading.turn and not self.window else self.image

    @property
    def text(self) -> str:
        return "" if self.reading.text == NO_TEXT else self.reading.text

    @property
    def lines(self) -> tuple[Box, ...]:
        """Each line or cell of a table, with its text as `label`. They lie on the upright page."""
        return self.reading.regions

    @property
    def is_read_in_part(self) -> bool:
        return self.reading.unread > UNREAD * len(self.lines)

    def between(self, top: float, bottom: float) -> Sequence[Box]:
        """The lines whose lower edge lies there, found without going through a dense page."""
        start, end = (bisect(self._downwards, edge, key=lambda line: line.bottom) for edge in (top, bottom))
        return self._downwards[start:end]

    @cached_property
    def _downwards(self) -> list[Box]:
        return sorted(self.lines, key=lambda line: line.bottom)

    def place(self, box: Box) -> Box:
        """Where a box on the upright page is, in the file's own pixels."""
        return self.window or turned_back(box, self.image, self.reading.turn)


async def read_pages(problem: Problem, session: Session) -> list[Page]:
    """In the problem's order. With no reader, a PDF still has its own text."""
    images = list(dict.fromkeys(problem.images))
    if sum(image.page is not None for image in images) > ALL_READ:
        best = await _best_pages(images, problem, session)
        images = [image for image in images if image.page is None or image in best]
    pages = []
    for image in images:
        if reading := await session.use_if_there("read", image):
            pages.append(Page(image, reading))
        elif text := await asyncio.to_thread(own_text, image):
            pages.append(Page(image, ToolResult(text=text)))
    return pages


def close_ups_read(problem: Problem, session: Session) -> list[Page]:
    """What was read in crops so far. A small sign is legible only there."""
    calls = [call for call in session.calls if isinstance(call, ToolCall) and not call.error]
    crops = {
        crop: (call.image, window)
        for call in calls
        if call.tool == "zoom" and call.image and call.image in problem.images
        for crop, window in zip(call.result.images, call.result.regions, strict=False)
    }
    return [
        Page(crops[call.image][0], call.result, crops[call.image][1])
        for call in calls
        if call.tool == "read" and call.image in crops
    ]


def is_document(pages: Sequence[Page]) -> bool:
    return sum(len(page.text) for page in pages) >= PAGE_CHARACTERS


def query_for(problem: Problem) -> str:
    names = [problem.about] if problem.about else problem.fields
    phrases = [expected(problem.spec(name), problem.question, is_field=True).phrase for name in names]
    return " ".join(phrases) or " ".join([problem.question, *problem.choices])


def by_relevance(pages: Sequence[Page], query: str) -> list[Page]:
    texts, numbers = tuple(page.text for page in pages), [page.image.page for page in pages]
    scores = page_scores(texts, numbers, query) if len(pages) > 1 else [0.0] * len(pages)
    return [pages[index] for index in _best_first(scores)]


async def _best_pages(images: Sequence[Image], problem: Problem, session: Session) -> set[Image]:
    texts = await asyncio.to_thread(lambda: [own_text(image) for image in images])
    scans, told = [index for index, text in enumerate(texts) if not text.strip()], time.monotonic()
    for done, index in enumerate(scans):
        if time.monotonic() - told > SECONDS_BETWEEN_LINES:
            logger.warning("Reading scanned pages: %d of %d.", done, len(scans))
            told = time.monotonic()
        reading = await session.use_if_there("read", images[index])
        texts[index] = Page(images[index], reading).text if reading else ""
    queries = [query_for(problem.model_copy(update={"about": name})) for name in problem.fields]
    numbers = [image.page for image in images]
    ranks = [
        _best_first(await asyncio.to_thread(page_scores, tuple(texts), numbers, query))[:BEST_PAGES]
        for query in queries or [query_for(problem)]
    ]
    # A document's own fields, such as its date and its issuer, are on its first page with no label.
    turns = dict.fromkeys(chain([0] if queries else [], *zip_longest(*ranks)))
    return {images[index] for index in list(turns)[: BEST_PAGES + len(queries)]}


def _best_first(scores: Sequence[float]) -> list[int]:
    return sorted(range(len(scores)), key=lambda index: -scores[index])
