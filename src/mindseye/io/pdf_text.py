"""The text that a PDF's page holds, with its places."""

import ctypes
import math
import unicodedata
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from itertools import chain, compress, islice
from typing import Any, Literal, NamedTuple

import numpy as np
import PIL.Image
import pypdfium2
from numpy.typing import NDArray
from pypdfium2 import raw

from mindseye.io.pdf import Size, render

_NEARLY_WHITE, _NEARLY_CLEAR = 245, 8
_LEAST_POINTS = 1.0
_MOST_NESTED = 15
# In heights of the type: a wider gap, or a longer step back, ends a word.
_WORD_GAP, _STEP_BACK = 0.2, 0.6
# Where PDFium guesses a space, less will do: the box of an f reaches far into the gap after it.
_GUESSED_GAP = 0.03

Space = Literal["none", "guessed", "written"]
Bounds = tuple[float, float, float, float]
Glyph = tuple[int, str, int, int]
"""A font, the character that it claims, and the shape's size, since two shapes may claim one character."""


@dataclass(frozen=True, eq=False)
class Word:
    text: str
    corners: NDArray[np.float64]
    """[4, (x, y)] in pixels, clockwise from the top left as the word is read."""
    glyphs: tuple[Glyph, ...]
    inks: list[list[int]]
    """The left, top, right and bottom of each letter that has a shape."""
    spaced: bool
    """Whether a written space, and no mere gap, comes before it."""


def plain_text(page: Any) -> str:
    _drop_hidden(page)
    with closing(page.get_textpage()) as text:
        lines = text.get_text_bounded().replace("\x02", "").replace("\ufffe", "").splitlines()
    return "\n".join(filter(None, (_plain(line).strip() for line in lines)))


def has_painted_text(page: Any) -> bool:
    """A scan has none, even if a scanner laid its own reading over it."""
    texts = (item for item, kind, _ in _objects(page.raw) if kind == raw.FPDF_PAGEOBJ_TEXT)
    return any(raw.FPDFTextObj_GetTextRenderMode(item) != raw.FPDF_TEXTRENDERMODE_INVISIBLE for item in texts)


def words(page: Any, size: Size) -> list[Word]:
    """Placed on the page as it is rendered at `size`."""
    _drop_hidden(page)
    to_pixels = _page_to_pixels(page, size)
    with closing(page.get_textpage()) as text:
        runs = list(_runs(_letters(text.raw)))
    corners = np.reshape([_corners(letters) for letters in runs], (-1, 4, 3)) @ to_pixels
    on_page = ((corners.mean(axis=1) > 0) & (corners.mean(axis=1) < size)).all(axis=1)
    shapes = [[letter.ink for letter in letters if min(letter.glyph[2:]) > 0] for letters in runs]
    ends = np.reshape(list(chain(*shapes)), (-1, 2, 2)) @ to_pixels[:2] + to_pixels[2]
    inks = iter(
        np.hstack([np.floor(ends.min(axis=1)), np.ceil(ends.max(axis=1))]).clip(0).astype(int).tolist()
    )
    found = (
        _word(letters, place, list(islice(inks, len(own))))
        for letters, place, own in zip(runs, corners, shapes, strict=True)
    )
    return list(compress(found, on_page))


def without_text(page: Any, size: Size) -> PIL.Image.Image:
    """All else that is printed: pictures, drawings, stamps and filled-in fields."""
    for item, kind, _ in _objects(page.raw):
        if kind == raw.FPDF_PAGEOBJ_TEXT:
            raw.FPDFPageObj_SetIsActive(item, False)
    return render(page, size)


def _drop_hidden(page: Any) -> None:
    """Text that is unpainted, clear, minute, or white with nothing behind it. No rendering is needed."""
    behind: list[tuple[Any, Any]] = []
    grounds: list[Bounds] = []
    colour = [ctypes.c_uint() for _ in range(4)]
    for item, kind, matrix in _objects(page.raw):
        if kind != raw.FPDF_PAGEOBJ_TEXT:
            behind.append((item, matrix))
            continue
        mode = raw.FPDFTextObj_GetTextRenderMode(item)
        left, bottom, right, top = _bounds(item, matrix)
        hidden = mode == raw.FPDF_TEXTRENDERMODE_INVISIBLE or (
            top - bottom < _LEAST_POINTS and _is_minute(item, matrix)
        )
        if (
            not hidden
            and mode == raw.FPDF_TEXTRENDERMODE_FILL
            and raw.FPDFPageObj_GetFillColor(item, *colour)
        ):
            hidden = colour[3].value < _NEARLY_CLEAR
            if not hidden and min(part.value for part in colour[:3]) > _NEARLY_WHITE:
                grounds += [_bounds(*each) for each in behind if not _is_white(each[0])]
                behind.clear()
                x, y = (left + right) / 2, (bottom + top) / 2
                hidden = not any(g[0] <= x <= g[2] and g[1] <= y <= g[3] for g in reversed(grounds))
        if hidden:
            raw.FPDFPageObj_SetIsActive(item, False)


def _is_minute(item: Any, outer: Any) -> bool:
    size, matrix = ctypes.c_float(), _matrix(item, outer)
    raw.FPDFTextObj_GetFontSize(item, size)
    return abs(size.value) * math.hypot(matrix.c, matrix.d) < _LEAST_POINTS


def _is_white(item: Any) -> bool:
    colour = [ctypes.c_uint() for _ in range(4)]
    if raw.FPDFPageObj_GetType(item) != raw.FPDF_PAGEOBJ_PATH or not raw.FPDFPageObj_GetFillColor(
        item, *colour
    ):
        return False
    return min(part.value for part in colour[:3]) > _NEARLY_WHITE


def _objects(parent: Any, matrix: Any = None, depth: int = 0) -> Iterator[tuple[Any, int, Any]]:
    """In the order of painting, each with its kind and the matrix of the forms that it lies in."""
    count, get = (
        (raw.FPDFFormObj_CountObjects, raw.FPDFFormObj_GetObject)
        if depth
        else (raw.FPDFPage_CountObjects, raw.FPDFPage_GetObject)
    )
    for index in range(count(parent)):
        item = get(parent, index)
        if (kind := raw.FPDFPageObj_GetType(item)) != raw.FPDF_PAGEOBJ_FORM:
            yield item, kind, matrix
        elif depth < _MOST_NESTED:
            yield from _objects(item, _matrix(item, matrix), depth + 1)


def _matrix(item: Any, outer: Any) -> Any:
    own = raw.FS_MATRIX()
    raw.FPDFPageObj_GetMatrix(item, own)
    matrix = pypdfium2.PdfMatrix.from_raw(own)
    return matrix.multiply(outer) if outer else matrix


def _bounds(item: Any, matrix: Any) -> Bounds:
    left, bottom, right, top = ctypes.c_float(), ctypes.c_float(), ctypes.c_float(), ctypes.c_float()
    raw.FPDFPageObj_GetBounds(item, left, bottom, right, top)
    bounds: Bounds = left.value, bottom.value, right.value, top.value
    return matrix.on_rect(*bounds) if matrix else bounds


class _Letter(NamedTuple):
    """In points, along its baseline and up from it."""

    glyph: Glyph
    angle: float
    start: float
    end: float
    base: float
    height: float
    ink: Bounds
    space: Space


def _letters(text: Any) -> Iterator[_Letter]:
    space: Space = "none"
    left, right, bottom, top, x, y = (ctypes.c_double() for _ in range(6))
    matrix, loose = raw.FS_MATRIX(), raw.FS_RECTF()
    fonts: dict[int | None, int] = {}
    for index in range(raw.FPDFText_CountChars(text)):
        code = raw.FPDFText_GetUnicode(text, index)
        character = "-" if code in (2, 0xAD, 0xFFFE) else chr(min(code, 0x10FFFF))
        if character.isspace():
            if not raw.FPDFText_IsGenerated(text, index):
                space = "written"
            elif character == " " and space == "none":
                space = "guessed"
            continue
        raw.FPDFText_GetMatrix(text, index, matrix)
        raw.FPDFText_GetCharOrigin(text, index, x, y)
        raw.FPDFText_GetCharBox(text, index, left, right, bottom, top)
        raw.FPDFText_GetLooseCharBox(text, index, loose)
        size = raw.FPDFText_GetFontSize(text, index)
        angle = math.atan2(matrix.b * size, matrix.a * size)
        cos, sin = math.cos(angle), math.sin(angle)
        wide, tall = right.value - left.value, top.value - bottom.value
        # Fonts that are drawn in the file have a size of their own choosing.
        height = abs(size) * math.hypot(matrix.c, matrix.d)
        inked = abs(tall * cos) + abs(wide * sin)
        height = height if height > inked / 2 else 1.3 * inked
        if not height or unicodedata.category(character) == "Cf":
            continue
        start = x.value * cos + y.value * sin
        advance = loose.right - loose.left if abs(cos) > abs(sin) else loose.top - loose.bottom
        font = raw.FPDFTextObj_GetFont(raw.FPDFText_GetTextObject(text, index))
        number = fonts.setdefault(ctypes.cast(font, ctypes.c_void_p).value, len(fonts))
        glyph = number, character, round(40 * wide / height), round(40 * tall / height)
        ink = left.value, bottom.value, right.value, top.value
        yield _Letter(glyph, angle, start, start + advance, y.value * cos - x.value * sin, height, ink, space)
        space = "none"


def _runs(letters: Iterator[_Letter]) -> Iterator[list[_Letter]]:
    run: list[_Letter] = []
    for letter in letters:
        if run and (letter.space == "written" or not _follows(run[-1], letter)):
            yield run
            run = []
        run.append(letter)
    if run:
        yield run


def _follows(last: _Letter, letter: _Letter) -> bool:
    height = max(last.height, letter.height)
    if abs(letter.angle - last.angle) > 0.05 or abs(letter.base - last.base) > height / 4:
        return False
    if unicodedata.bidirectional(letter.glyph[1]) in ("R", "AL", "NSM"):
        return max(letter.start - last.end, last.start - letter.end) < _WORD_GAP * height
    gap = _GUESSED_GAP if letter.space == "guessed" and last.glyph[1] in "fﬀ" else _WORD_GAP
    return last.start - _STEP_BACK * height < letter.start < last.end + gap * height


def _corners(letters: list[_Letter]) -> list[tuple[float, float, int]]:
    tallest = max(letters, key=lambda letter: letter.height)
    start, end = min(letter.start for letter in letters), max(letter.end for letter in letters)
    top, bottom = tallest.base + 0.8 * tallest.height, tallest.base - 0.2 * tallest.height
    cos, sin = math.cos(tallest.angle), math.sin(tallest.angle)
    return [
        (along * cos - up * sin, along * sin + up * cos, 1)
        for along, up in ((start, top), (end, top), (end, bottom), (start, bottom))
    ]


def _word(letters: list[_Letter], corners: NDArray[np.float64], inks: list[list[int]]) -> Word:
    glyphs = tuple(letter.glyph for letter in letters)
    return Word(
        _plain("".join(glyph[1] for glyph in glyphs)), corners, glyphs, inks, letters[0].space == "written"
    )


def _plain(text: str) -> str:
    """With surrogate pairs joined, and ligatures and the joined forms of Arabic spelt out."""
    if text.isascii():
        return text
    text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    spelt = (unicodedata.normalize("NFKC", each) if "\ufb00" <= each <= "\ufefc" else each for each in text)
    return unicodedata.normalize("NFC", "".join(spelt))


def _page_to_pixels(page: Any, size: Size) -> NDArray[np.float64]:
    """[(x, y, 1), (x, y)], which allows for the page's turn and crop."""
    corners = [(0, 0), (size[0], 0), (0, size[1])]
    x, y = ctypes.c_double(), ctypes.c_double()
    points = []
    for corner in corners:
        raw.FPDF_DeviceToPage(page, 0, 0, *size, 0, *corner, x, y)
        points.append((x.value, y.value, 1))
    return np.linalg.solve(points, corners).astype(np.float64)
