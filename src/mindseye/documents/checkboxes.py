"""Tick boxes, which readers drop or take for letters, and which a PDF draws instead of writing."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from statistics import median

import numpy as np
import PIL.Image

from mindseye.documents.ink import blots, is_square_frame
from mindseye.documents.lines import CJK, Line, joined, rectangle

EMPTY, TICKED = "☐", "☑"
_READ_AS = re.compile(r"\s*[□■☐☑☒✓✔✘√口区]\s*")
_DARK, _PALE = 170, 205
_TICK_SHARE = 0.06
# In sides of the box.
_FARTHEST_LABEL = 3
# In pixels: a page is searched at about the scale at which its lines have this height.
_LINE_HEIGHT = 24


def may_have_checkboxes(lines: Sequence[Line], coarse: PIL.Image.Image) -> bool:
    """A coarse rendering pales thin frames, and runs small letters into squares, so it only gives a hint."""
    height = median(line.height for line in lines) if lines else 0
    return bool(lines) and any(any(_boxes(coarse, height, dark)) for dark in (_DARK, _PALE))


def with_checkboxes(lines: Sequence[Line], pixels: PIL.Image.Image) -> list[Line]:
    """Each box is written into the line that it stands in or beside. The page is upright."""
    if not lines:
        return []
    boxes = list(_boxes(pixels, median(line.height for line in lines)))
    edges = np.array([[*line.corners.min(axis=0), *line.corners.max(axis=0)] for line in lines])
    owned: dict[int, list[Line]] = {}
    for box in boxes:
        x, y = box.corners.mean(axis=0)
        # A label usually follows its box.
        distances = np.maximum(edges[:, 0] - x, 1.5 * (x - edges[:, 2])).clip(0)
        distances[(y < edges[:, 1]) | (y > edges[:, 3])] = np.inf
        if distances.min() < _FARTHEST_LABEL * box.height:
            owned.setdefault(int(distances.argmin()), []).append(box)
    return [_written_in(line, owned[index]) if index in owned else line for index, line in enumerate(lines)]


def _boxes(pixels: PIL.Image.Image, line_height: float, dark: int = _DARK) -> Iterator[Line]:
    step = max(1, int(line_height / _LINE_HEIGHT))
    ink = np.asarray(pixels.convert("L").reduce(step)) < dark
    marks = blots(ink)
    sizes = (marks[:, 2:] - marks[:, :2]) * step / line_height
    for left, top, right, bottom in marks[((sizes > 0.45) & (sizes < 2)).all(axis=1)]:
        if side := is_square_frame(ink[top:bottom, left:right]):
            rim = side // 4
            inside = ink[bottom - side + rim : bottom - rim, left + rim : left + side - rim]
            corners = step * rectangle(left, bottom - side, left + side, bottom)
            yield Line(TICKED if inside.mean() > _TICK_SHARE else EMPTY, corners)


def _written_in(line: Line, boxes: Sequence[Line]) -> Line:
    start, end = line.corners[:, 0].min(), line.corners[:, 0].max()
    if CJK.search(_READ_AS.sub("", line.text)):  # Many of these characters are square frames.
        boxes = [box for box in boxes if not start < box.corners[:, 0].mean() < end]
    if not boxes:
        return line
    text = _READ_AS.sub(" ", line.text).strip()
    breaks = [0, *(space.end() for space in re.finditer(" ", text)), len(text)]
    for box in sorted(boxes, key=lambda box: -box.corners[0, 0]):
        place = (box.corners[:, 0].mean() - start) / (end - start) * breaks[-1]
        index = min(breaks, key=lambda index: abs(index - place))
        text = f"{text[:index]} {box.text} {text[index:]}"
    return replace(joined([line, *boxes], " ".join(text.split())), font=line.font)
