"""A line of text and its place, and what a reader of lines must do."""

import math
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Protocol

import numpy as np
import PIL.Image
from numpy.typing import NDArray

from mindseye.core.image import Box, Image

Corners = NDArray[np.float64]
"""[4, (x, y)] in pixels, clockwise from the top left as the text is read."""

NO_TEXT = "No text was found."
CJK = re.compile("[\u3040-\u30ff\u3400-\u9fff]")
# Latin letters that no Cyrillic or Greek letter is taken for.
ONLY_LATIN = re.compile("[dfgjlqszDFGJLQS]")
STRIP_HEIGHT = 48
LONGEST_STRIP = 4000


@dataclass(frozen=True, eq=False)
class Line:
    """Words that stand together: a line of prose, a label, a table's cell."""

    text: str
    corners: Corners
    score: float = 1.0
    whole: bool = True
    """False if some of its print could not be read."""
    downward: bool = False
    """Upright characters in a column, as in Japanese."""
    font: int | None = None

    @cached_property
    def length(self) -> float:
        return math.dist(*self.corners[:2].tolist())

    @cached_property
    def height(self) -> float:
        return math.dist(*self.corners[::3].tolist())

    @cached_property
    def angle(self) -> float:
        """In radians, clockwise from level."""
        x, y = (first - start + second - end for start, first, second, end in self.corners.T.tolist())
        return math.atan2(y, x)

    def at(self, corners: Corners) -> "Line":
        return replace(self, corners=corners)


class Reader(Protocol):
    @property
    def flops(self) -> int:
        """All that it has spent so far."""

    def lines(self, pixels: PIL.Image.Image) -> list[Line]:
        """All the print, in any order. The corners of each line tell which way up it lies."""

    def spell(self, strips: Sequence[PIL.Image.Image]) -> list[tuple[str, float]]:
        """The text and the score of each picture of one level word."""

    def knows(self, text: str) -> bool:
        """Whether it is sure to have these letters."""


def rectangle(left: float, top: float, right: float, bottom: float) -> Corners:
    return np.array([[left, top], [right, top], [right, bottom], [left, bottom]], dtype=np.float64)


def levelled(corners: Corners, angle: float) -> Corners:
    """The points in a frame in which text at `angle` is level."""
    turn: NDArray[np.float64] = np.array(
        [[math.cos(angle), -math.sin(angle)], [math.sin(angle), math.cos(angle)]]
    )
    return corners @ turn


def joined(lines: Sequence[Line], text: str) -> Line:
    """One line round them all, lying as the longest does."""
    longest = max(lines, key=lambda line: line.length)
    points = levelled(np.concatenate([line.corners for line in lines]), longest.angle)
    corners = levelled(rectangle(*points.min(axis=0), *points.max(axis=0)), -longest.angle)
    score, whole = min(line.score for line in lines), all(line.whole for line in lines)
    return replace(longest, text=text, corners=corners, score=score, whole=whole)


def is_foreign(lines: Sequence[Line]) -> bool:
    """Whether so many lines were read in part that the script must be one that the reader lacks."""
    return sum(not line.whole for line in lines) > max(1, 0.25 * len(lines))


def runs_leftward(text: str) -> bool:
    kinds = [unicodedata.bidirectional(character) for character in text]
    return kinds.count("R") + kinds.count("AL") > kinds.count("L")


def strip_of(pixels: PIL.Image.Image, corners: Corners) -> PIL.Image.Image:
    """The line, level and at the height that readers want."""
    width, height = (max(1.0, math.dist(corners[0], corners[corner])) for corner in (1, 3))
    level = pixels.transform(
        (round(width), round(height)),
        PIL.Image.Transform.QUAD,
        corners[[0, 3, 2, 1]].flatten().tolist(),
        PIL.Image.Resampling.BILINEAR,
        fillcolor="white",
    )
    length = min(LONGEST_STRIP, max(1, round(STRIP_HEIGHT * width / height)))
    return level.resize((length, STRIP_HEIGHT), PIL.Image.Resampling.BILINEAR)


def box_around(image: Image, corners: Corners, label: str, score: float | None = None) -> Box:
    """At least a pixel in size, and inside the image."""
    size = np.array([image.width, image.height])
    start = corners.min(axis=0).clip(0, size - 1)
    end = corners.max(axis=0).clip(start + 1, size)
    left, top, right, bottom = (round(float(edge), 6) for edge in (*start / size, *end / size))
    return Box(image=image.digest, left=left, top=top, right=right, bottom=bottom, label=label, score=score)
