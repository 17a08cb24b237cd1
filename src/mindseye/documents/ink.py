"""The separate marks on a page."""

from typing import Any

import numpy as np
import PIL.Image
import PIL.ImageChops
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

Mask = NDArray[np.bool_]


def blots(ink: Mask) -> NDArray[np.intp]:
    """[marks, (left, top, right, bottom)] of the connected marks."""
    # A page has far fewer runs of ink along its rows than pixels, so it is the runs that are joined up.
    pitch = ink.shape[1] + 1
    flat = np.zeros(len(ink) * pitch + 1, dtype=bool)
    flat[1:].reshape(-1, pitch)[:, :-1] = ink
    starts, ends = np.flatnonzero(flat[1:] != flat[:-1]).reshape(-1, 2).T
    # Each touches those from `first` up to `last` in the row below, if only at a corner.
    first, last = np.searchsorted(ends, starts + pitch), np.searchsorted(starts, ends + pitch, "right")
    offsets = np.concatenate([[0], np.cumsum(last - first)])
    touched = np.arange(offsets[-1]) + np.repeat(first - offsets[:-1], last - first)
    touching = csr_array((np.ones(len(touched)), touched, offsets), shape=(len(starts),) * 2)
    count, mark = connected_components(touching, directed=False)
    rows = starts // pitch
    edges = np.repeat([[pitch], [len(ink)], [0], [0]], count, axis=1)
    np.minimum.at(edges[0], mark, starts % pitch)
    np.minimum.at(edges[1], mark, rows)
    np.maximum.at(edges[2], mark, ends % pitch)
    np.maximum.at(edges[3], mark, rows + 1)
    return edges.T


def ink_on(pixels: PIL.Image.Image, contrast: int = 50, reach: int = 12) -> Mask:
    """What is darker than its surroundings. Between light letters on a dark ground, that is the ground."""
    grey = pixels.convert("L")
    around = grey.reduce(reach).resize(grey.size, PIL.Image.Resampling.BILINEAR)
    ink: Mask = np.asarray(PIL.ImageChops.subtract(around, grey)) > contrast
    return ink


def is_square_frame(ink: Mask) -> int:
    """The side of the frame at the bottom left of a mark, or 0. A tick may stick out of its far corner."""
    rim = max(2, len(ink) // 10)
    side = _run(ink[::-1, :rim].any(axis=1))
    width = _run(ink[-rim:].any(axis=0))
    if side < 8 or not 0.88 <= width / side <= 1.14:
        return 0
    frame = ink[-side:, :width]
    top, right = frame[:rim].any(axis=0), frame[:, -rim:].any(axis=1)
    corner = frame[-rim:, -rim:].any() and frame[:rim, :rim].any()
    return side if corner and top.mean() > 0.9 and right.mean() > 0.9 and frame.mean() < 0.8 else 0


def _run(inked: Any) -> int:
    return len(inked) if inked.all() else int(inked.argmin())
