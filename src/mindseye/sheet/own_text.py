"""Where a value stands in a PDF's own text, for a strategy that read nothing."""

import re
from collections.abc import Sequence
from itertools import islice

from mindseye.checks import Claim
from mindseye.checks.pages import Page
from mindseye.core.cells import Cell
from mindseye.core.image import Box
from mindseye.core.problem import Problem
from mindseye.core.tool import ToolResult
from mindseye.documents import Document, own_text

_PAGES_SEARCHED = 20


def placed(problem: Problem, name: str, cell: Cell) -> Cell:
    if cell.place or cell.findings or not (wanted := _bare(cell.written or "")) or problem.choices:
        return cell
    likely = islice((image for image in problem.images if wanted in _bare(own_text(image))), _PAGES_SEARCHED)
    pages = [
        Page(image, ToolResult(text=own_text(image), regions=as_lines(Document((image,)).words(image))))
        for image in likely
    ]
    claim = Claim(problem, problem.spec(name), cell.written or "", pages=pages)
    return (
        cell.model_copy(update={"place": claim.sightings[0].place})
        if claim.sightings and claim.is_quoted
        else cell
    )


def as_lines(words: Sequence[Box]) -> tuple[Box, ...]:
    lines: list[Box] = []
    for word in words:
        last = lines[-1] if lines else word
        is_level = last.top < (word.top + word.bottom) / 2 < last.bottom
        if is_level and 0 <= word.left - last.right < word.bottom - word.top:
            edges = {
                "right": word.right,
                "top": min(last.top, word.top),
                "bottom": max(last.bottom, word.bottom),
            }
            lines[-1] = last.model_copy(update=edges | {"label": f"{last.label} {word.label}"})
        else:
            lines.append(word)
    return tuple(lines)


def _bare(text: str) -> str:
    return re.sub(r"[\W_]", "", text.casefold())
