"""Clear and short views of a document: its best page, the lines that bear on a question, a close-up."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median

from mindseye.checks.pages import Page, by_relevance, query_for
from mindseye.core.image import Box
from mindseye.core.problem import Problem
from mindseye.core.trace import Answer, Thought
from mindseye.documents.relevance import excerpt, line_scores
from mindseye.session import Session
from mindseye.strategies._closer.loop import Lead, close_up

# A square of this many lines is legible at 512 pixels.
CROP_LINES = 28
CROP_MARGIN = 0.02
# Shares of the model's budget: for a text that must be cut anyway, and for one beside a close-up.
CUT, BESIDE_CROP = 0.6, 0.2
# On one line, a small model takes a number and the time of day after it for one value.
_TIME_AFTER_NUMBER = re.compile(r"(?<=\d) +(?=\d\d?:\d\d)")


@dataclass(frozen=True)
class View:
    problem: Problem
    """With upright pictures, and of a document its best page alone."""
    thoughts: Sequence[Thought]

    async def ask(self, session: Session) -> Answer:
        """Fields that share a thought share its place in the trace."""
        noted = [next((old for old in session.thoughts if old == new), None) for new in self.thoughts]
        thoughts = [old or session.note(new) for old, new in zip(noted, self.thoughts, strict=True)]
        return await session.answer(self.problem, thoughts, reason=False)


def fits_whole(pages: Sequence[Page], characters: int) -> bool:
    return sum(len(page.text) for page in pages) <= characters


def text_view(problem: Problem, pages: Sequence[Page], characters: int, cut: float = CUT) -> View:
    """A short text goes whole. Of a long one, the better a page is the more of it is shown."""
    query, pages = query_for(problem), [page for page in pages if page.text] or pages
    is_whole = fits_whole(pages, characters)
    ranked = by_relevance(pages, query)
    weights = {page: 1 / (rank + 1) for rank, page in enumerate(ranked)}
    each = characters * (cut if len(pages) == 1 or problem.about else 1) / sum(weights.values())
    thoughts = []
    # A small model heeds most what it read last.
    for page in pages if is_whole else reversed(ranked):
        text = page.text if is_whole else excerpt(page.text, query, max(1, round(each * weights[page])))
        number = problem.images.index(page.image) + 1
        heading = f"Page {page.image.page}" if page.image.page else f"In image {number}"
        thought = Thought(
            kind="text",
            text=(f"{heading}:\n" if len(problem.images) > 1 else "") + _TIME_AFTER_NUMBER.sub("\n", text),
            usage=page.reading.usage,
            pages=(page.image.page,) if page.image.page else (),
        )
        thoughts += [thought] if text else []
    # With one picture for all fields, their prompts are the same up to the question.
    best = by_relevance(pages, query_for(problem.model_copy(update={"about": None})))[0]
    return View(_showing(problem, pages, best if is_whole else ranked[0]), thoughts)


async def close_view(
    problem: Problem, pages: Sequence[Page], characters: int, session: Session, *, whole: bool = False
) -> View | None:
    """Around the line that has most of the question's words. None if the places of the words are unknown."""
    query = query_for(problem)
    if not (placed := [page for page in pages if page.lines and not page.window]):
        return None
    page = by_relevance(placed, query)[0]
    shown = _showing(problem, pages, page)
    crop = await close_up(shown, Lead(_likeliest_place(page, query), CROP_MARGIN), session)
    brief = pages if whole else [page], characters if whole else round(characters * BESIDE_CROP / CUT)
    return View(shown, [crop, *text_view(problem, *brief).thoughts])


def _showing(problem: Problem, pages: Sequence[Page], best: Page) -> Problem:
    upright = {page.image: page.upright for page in pages}
    shown = (image for image in problem.images if image.page is None or image == best.image)
    return problem.model_copy(update={"images": tuple(upright.get(image, image) for image in shown)})


def _likeliest_place(page: Page, query: str) -> Box:
    """Around the best line, or else around all the text."""
    lines, image = page.lines, page.upright
    scores = line_scores([line.label for line in lines], query)
    best = lines[scores.index(max(scores))]
    left, top = min(line.left for line in lines), min(line.top for line in lines)
    right, bottom = max(line.right for line in lines), max(line.bottom for line in lines)
    if max(scores) > 0:
        edge = CROP_LINES * median((line.bottom - line.top) * image.height for line in lines)
        width = min(right - left, max(edge / image.width, best.right - best.left))
        height = min(bottom - top, edge / image.height)
        # A value stands to the right of its label or below it.
        left = min(max(best.left - min(width * 0.15, width - (best.right - best.left)), left), right - width)
        top = min(max(best.top - height * 0.35, top), bottom - height)
        right, bottom = left + width, top + height
    return Box(
        image=image.digest, left=max(0, left), top=max(0, top), right=min(1, right), bottom=min(1, bottom)
    )
