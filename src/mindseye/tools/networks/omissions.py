"""Letters that the reading network passed over. It is as sure of a line without them as of a whole one."""

import re
import unicodedata
from dataclasses import replace

import numpy as np
import PIL.Image
from numpy.typing import NDArray

from mindseye.documents.ink import Mask, blots, is_square_frame
from mindseye.documents.lines import ONLY_LATIN, Line, is_foreign
from mindseye.tools.networks.ppocr import STEP, Spelling

# In pixels of a strip: the least letter, and the middle band that every letter crosses.
_LEAST_WIDTH, _LEAST_HEIGHT = 13, 15
_BAND = (22, 30)
# A shorter silence is the rest of a letter that is printed in pieces.
_LEAST_SILENCE = 4 * STEP
_VIETNAMESE_OR_GREEK = re.compile("[ơưƠƯ]|[α-ω]{4}")
_ACCENTED = re.compile("[À-ÖØ-öø-ɏͰ-ϿḀ-ỿ]")
_BROAD = "mwMW%@&½¼¾"


def has_omissions(strip: PIL.Image.Image, read: Spelling) -> bool:
    """Whether there is a mark like a letter with no character at its place."""
    shades = strip.convert("L")
    grey = np.asarray(shades)
    dark, ground, light = np.searchsorted(
        np.cumsum(shades.histogram()), np.multiply(grey.size, (0.02, 0.5, 0.98))
    )
    middle = (dark + light) / 2
    ink = grey < middle if ground > middle else grey > middle
    places = read.places
    reaches = np.array([_reach(character) for character in read.text])
    silences = np.diff([-np.inf, *places, np.inf])
    marks = blots(ink)
    for left, top, right, bottom in marks.tolist():
        like_letter = right - left >= _LEAST_WIDTH and _LEAST_HEIGHT <= bottom - top < strip.height - 2
        in_line = left > 0 and right < strip.width and top < _BAND[0] and bottom > _BAND[1]
        if (
            like_letter
            and in_line
            and silences[np.searchsorted(places, (left + right) / 2)] >= _LEAST_SILENCE
            and not ((places + reaches > left) & (places - reaches < right)).any()
            and not _is_tick_box(ink, marks[(marks[:, 0] <= left) & (marks[:, 2] >= right)])
        ):
            return True
    return False


def _is_tick_box(ink: Mask, marks: NDArray[np.intp]) -> bool:
    return any(is_square_frame(ink[top:bottom, left:right]) for left, top, right, bottom in marks)


def with_known_gaps(lines: list[Line]) -> list[Line]:
    """A page's script can show that a line is misread where no gap does."""
    if any(_VIETNAMESE_OR_GREEK.search(line.text) for line in lines):
        lines = [replace(line, whole=False) if _ACCENTED.search(line.text) else line for line in lines]
    if is_foreign(lines):
        lines = [replace(line, whole=False) if _is_like_cyrillic(line.text) else line for line in lines]
    return lines


def _is_like_cyrillic(text: str) -> bool:
    return bool(re.search("[A-Za-z]{2}", text)) and not ONLY_LATIN.search(text)


def _reach(character: str) -> float:
    """How far from its place a piece of a character may lie."""
    if character == " ":
        return -np.inf
    if unicodedata.east_asian_width(character) in "WF":
        return 28
    return 16 if character in _BROAD else 6
