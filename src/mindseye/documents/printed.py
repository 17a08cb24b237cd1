"""The lines of a PDF's page. Its own words count only where they leave ink, and the reader gets the rest."""

from collections.abc import Iterator, Sequence
from itertools import groupby

import numpy as np
import PIL.Image
import PIL.ImageChops
from numpy.typing import NDArray

from mindseye.core.image import Image, nameless_errors, pdf_of, shared_pixels
from mindseye.documents.fonts import truthful
from mindseye.documents.ink import Mask, blots, ink_on
from mindseye.documents.layout.rows import Cell, level_and_slanted, rows_of
from mindseye.documents.lines import CJK, Line, Reader, joined, runs_leftward
from mindseye.io import pdf, pdf_text
from mindseye.io.pdf_text import Word

# A page of the usual size is checked at 180 dots an inch. A poster has no more than that to begin with.
_SCALE, _POSTER_PIXELS = 0.6, 20_000_000
_FAINTEST = 20
_SURE = 0.9
# In heights of a line. Justified prose has wide spaces; a table's cells have none between them.
_SPACE, _WIDEST_SPACE = 0.5, 0.85
# In pixels: the marks that may be letters, and the room that is left round them.
_LETTER_HEIGHTS, _ROOM = (7, 160), 24


def printed_lines(page: Image, reader: Reader) -> tuple[list[Line], PIL.Image.Image]:
    """With the pixels that they lie on. Unless it is a scan, these are coarse and lack the plain words."""
    scale = _SCALE if page.width * page.height < _POSTER_PIXELS else 1
    size = max(1, round(page.width * scale)), max(1, round(page.height * scale))
    file = pdf_of(page)
    assert file is not None
    with nameless_errors(page), file.pdf_page(page.page or 1) as opened:
        whole = pdf.render(opened, size) if pdf_text.has_painted_text(opened) else None
        words = pdf_text.words(opened, size) if whole else []
        bare = pdf_text.without_text(opened, size) if words else None
    if whole is None or bare is None:
        return _as_a_scan(page, reader)
    inked = np.asarray(PIL.ImageChops.difference(whole, bare).convert("L")) > _FAINTEST
    words = truthful(_alone([word for word in words if _shows(word, inked)]), whole, reader)
    if not words or _is_set_downward(words):
        return _as_a_scan(page, reader)
    lines = [*_cells(words, np.asarray(bare.convert("L"))), *_read_rest(_without(words, whole, bare), reader)]
    return lines, _without(list(filter(_is_plain, words)), whole, bare)


def _as_a_scan(page: Image, reader: Reader) -> tuple[list[Line], PIL.Image.Image]:
    pixels = shared_pixels(page)
    return reader.lines(pixels), pixels


def _is_plain(word: Word) -> bool:
    """A font of symbols prints a tick box for a letter, which then stands alone or beside another font."""
    return len(word.text) > 1 and word.text.isascii() and len({glyph[0] for glyph in word.glyphs}) == 1


def _shows(word: Word, inked: Mask) -> bool:
    return bool(word.inks) and all(
        inked[top:bottom, left:right].any() for left, top, right, bottom in word.inks
    )


def _alone(words: Sequence[Word]) -> list[Word]:
    """Of two words in one place, either may be the covered one. Bold type is often the same word twice."""
    words = sorted(words, key=lambda word: min(word.corners[:, 1].tolist()))
    corners = np.reshape([word.corners for word in words], (-1, 4, 2))
    starts, ends = corners.min(axis=1), corners.max(axis=1)
    kept = np.ones(len(words), dtype=bool)
    for index, word in enumerate(words):
        near = np.arange(index + 1, np.searchsorted(starts[:, 1], ends[index, 1]))
        shared = (np.minimum(ends[near], ends[index]) - np.maximum(starts[near], starts[index])).clip(0)
        smaller = np.minimum(ends[near] - starts[near], ends[index] - starts[index])
        for other in near[(shared > (0.3, 0.6) * smaller).all(axis=1)]:
            one, two = _as_line(word), _as_line(words[other])
            if abs(one.angle - two.angle) < 0.1 and 0.4 < one.height / two.height < 2.5:
                kept[other] = False
                kept[index] &= one.text == two.text
    return [word for word, keep in zip(words, kept, strict=True) if keep]


def _is_set_downward(words: Sequence[Word]) -> bool:
    return 2 * sum(bool(CJK.fullmatch(word.text)) for word in words) > len(words)


def _as_line(word: Word) -> Line:
    """With the room above and below that a reader's boxes have."""
    room = 0.1 * (word.corners - word.corners[::-1])
    return Line(word.text, word.corners + room, font=word.glyphs[0][0])


def _cells(words: Sequence[Word], bare: NDArray[np.uint8]) -> Iterator[Line]:
    lines = [_as_line(word) for word in words]
    spaced = {line for line, word in zip(lines, words, strict=True) if word.spaced}
    while lines:
        level, lines = level_and_slanted(lines)
        for row in rows_of(level):
            runs = [[row[0]]]
            for cell in row[1:]:
                last = runs[-1][-1]
                widest = _WIDEST_SPACE if cell.line in spaced else _SPACE
                close = cell.left - last.right < widest * min(cell.height, last.height)
                if close and not _is_ruled_between(last, cell, bare):
                    runs[-1].append(cell)
                else:
                    runs.append([cell])
            yield from (joined([cell.line for cell in run], _spelt(run)) for run in runs)


def _is_ruled_between(one: Cell, other: Cell, bare: NDArray[np.uint8]) -> bool:
    left, right = sorted((one.line.corners, other.line.corners), key=lambda corners: corners[0, 0])
    top, bottom = int(max(0, left[1, 1])), int(max(0, left[2, 1]))
    gap = bare[top:bottom, int(max(0, left[1, 0] - 1)) : int(max(0, right[0, 0] + 2))]
    return gap.size > 0 and int(np.ptp(gap.max(axis=0))) > 60


def _spelt(run: Sequence[Cell]) -> str:
    """Words of each direction of writing keep their own order."""
    words = sorted((cell.line for cell in run), key=lambda line: line.corners[0, 0])
    texts = [line.text for line in words]
    if not any(map(runs_leftward, texts)):
        backward = abs(run[0].line.angle) < 1 and run[0].line is not words[0]
        return " ".join(texts if backward else (cell.text for cell in run))
    groups = [list(group)[:: -1 if leftward else 1] for leftward, group in groupby(texts, runs_leftward)]
    return " ".join(word for group in groups[:: -1 if runs_leftward("".join(texts)) else 1] for word in group)


def _without(words: Sequence[Word], whole: PIL.Image.Image, bare: PIL.Image.Image) -> PIL.Image.Image:
    mask = np.zeros((whole.height, whole.width), dtype=bool)
    for word in words:
        for left, top, right, bottom in word.inks:
            mask[max(0, top - 2) : bottom + 2, max(0, left - 2) : right + 2] = True
    return PIL.Image.composite(bare, whole, PIL.Image.fromarray(mask))


def _read_rest(rest: PIL.Image.Image, reader: Reader) -> list[Line]:
    """The reader is given only the rows and columns of pixels that may have letters."""
    ink = ink_on(rest, contrast=30)
    marks = blots(ink)
    widths, heights = (marks[:, 2:] - marks[:, :2]).T
    low, high = _LETTER_HEIGHTS
    marks = marks[(heights >= low) & (heights <= high) & (widths >= 4) & (widths < 8 * heights)]
    rows, columns = np.zeros(rest.height, dtype=bool), np.zeros(rest.width, dtype=bool)
    for left, top, right, bottom in marks:
        if not _is_ruling(ink[top:bottom, left:right]):
            rows[max(0, top - _ROOM) : bottom + _ROOM] = True
            columns[max(0, left - 2 * _ROOM) : right + 2 * _ROOM] = True
    if not rows.any():
        return []
    xs, ys = np.flatnonzero(columns), np.flatnonzero(rows)
    found = reader.lines(PIL.Image.fromarray(np.asarray(rest)[ys][:, xs]))

    def put_back(line: Line) -> Line:
        x, y = line.corners.T
        return line.at(np.column_stack([np.interp(x, range(len(xs)), xs), np.interp(y, range(len(ys)), ys)]))

    return [put_back(line) for line in found if not line.whole or _is_print(line)]


def _is_print(line: Line) -> bool:
    """The bars and dots of a chart are read as a letter or two."""
    letters = sum(map(str.isalnum, line.text))
    return letters > 2 or (letters > 0 and line.score > _SURE)


def _is_ruling(mark: Mask) -> bool:
    """A frame or a grid that is too large for a letter."""
    straight = (mark.mean(axis=1) > 0.8)[:, None] | (mark.mean(axis=0) > 0.8)
    return max(mark.shape) > 40 and bool((mark & ~straight).sum() < 0.1 * mark.sum())
