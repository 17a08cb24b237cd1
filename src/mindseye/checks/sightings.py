"""Where a value is printed, and which words stand beside it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

from mindseye import values
from mindseye.checks.pages import Page
from mindseye.core.fields import FieldType
from mindseye.core.image import Box

# The most lines that a name or an address runs over, and how far above its value a label stands, in lines.
MOST_LINES = 6
ABOVE = 2.5
LABEL_WORDS = 5
# Spaces and punctuation, but no point inside a number: 28.80 is not 2880.
_BETWEEN = r"(?:(?!(?<=\d)[.,]\d)[\W_]{1,3})?"
_WORDY = re.compile(r"[^\W\d_]{3}|\bno\b|\bid\b|#", re.IGNORECASE)


@dataclass(frozen=True)
class Sighting:
    """Characters `start` to `end` of some lines in a row, joined by spaces."""

    page: Page
    lines: tuple[Box, ...]
    start: int
    end: int

    @cached_property
    def line(self) -> str:
        return " ".join(line.label for line in self.lines)

    @property
    def text(self) -> str:
        return self.line[self.start : self.end]

    @property
    def box(self) -> Box:
        """On the upright page. Within one line, characters are taken to be equally wide."""
        left, top = min(line.left for line in self.lines), min(line.top for line in self.lines)
        right, bottom = max(line.right for line in self.lines), max(line.bottom for line in self.lines)
        if len(self.lines) == 1:
            each = (right - left) / len(self.line)
            left, right = left + each * max(0, self.start - 1), min(right, left + each * (self.end + 1))
        return Box(image=self.lines[0].image, left=left, top=top, right=right, bottom=bottom, label=self.text)

    @property
    def place(self) -> Box:
        return self.page.place(self.box).model_copy(update={"label": self.text})

    @cached_property
    def labels(self) -> tuple[str, ...]:
        """The words before it in its line, or else the nearest words to its left and above it."""
        if _WORDY.search(before := self.line[: self.start]):
            return (" ".join(before.split()[-LABEL_WORDS:]),)
        own, box = self.lines[0], self.box
        height = own.bottom - own.top
        others = self.page.between(own.bottom - ABOVE * height, own.bottom + ABOVE * height)
        left = [
            line
            for line in others
            if line.left < own.left
            and abs(line.top + line.bottom - own.top - own.bottom) < 1.3 * height
            and _WORDY.search(line.label)
        ]
        above = [
            line
            for line in others
            if 0.6 * height < own.bottom - line.bottom < ABOVE * height
            and line.left < box.right
            and box.left < line.right
        ]
        nearest = [
            max(left, key=lambda line: line.left - 9 * abs(line.top - own.top), default=None),
            max(above, key=lambda line: line.bottom, default=None),
        ]
        # A line that ends in a number has its own value.
        return tuple(
            line.label for line in nearest if line and (line is nearest[0] or not line.label[-1:].isdigit())
        )


def of_type(pages: Sequence[Page], kind: FieldType) -> Iterator[Sighting]:
    for page in pages:
        yield from _on_page(page, kind)


@lru_cache(maxsize=64)
def _on_page(page: Page, kind: FieldType) -> list[Sighting]:
    return [Sighting(page, (line,), *span) for line in page.lines for span in values.find(line.label, kind)]


def of_text(pages: Sequence[Page], text: str) -> Iterator[Sighting]:
    """Whatever its case, spaces and punctuation, but never a part of a longer number."""
    if not (letters := re.findall(r"[^\W_]|(?<=\d)[.,](?=\d)", text)):
        return
    pattern = _BETWEEN.join("[.,]" if one in ".," else re.escape(one) for one in letters)
    before = r"(?<!\d)(?<!\d[.,])" if letters[0].isdigit() else r"(?<![^\W\d_])" if len(letters) < 5 else ""
    after = r"(?![.,]?\d)" if letters[-1].isdigit() else r"(?![^\W\d_])" if len(letters) < 5 else ""
    wanted = re.compile(before + pattern + after, re.IGNORECASE)
    for page in pages:
        for lines in _runs(page.lines, len(text)):
            joined = " ".join(line.label for line in lines)
            for found in wanted.finditer(joined):
                if found.start() < len(lines[0].label) and found.end() > len(joined) - len(lines[-1].label):
                    yield Sighting(page, lines, *found.span())


def _runs(lines: Sequence[Box], length: int) -> Iterator[tuple[Box, ...]]:
    """Each line, and each run of lines that a text of this length could span."""
    for first in range(len(lines)):
        for last in range(first, min(len(lines), first + MOST_LINES)):
            if sum(len(line.label) for line in lines[first + 1 : last]) > length:
                break
            yield tuple(lines[first : last + 1])
