"""Where the lines of print are, on a page of any size."""

import math
from itertools import product
from statistics import median

import numpy as np
import PIL.Image
import PIL.ImageDraw
from numpy.typing import NDArray

from mindseye.documents.ink import Mask, blots, ink_on
from mindseye.documents.lines import Corners, Line
from mindseye.tools.networks.ppocr import STRIDE, Networks

# A page that is scaled to this many pixels still shows where its lines are. They are read from the original.
SEARCHED_PIXELS = 1_500_000
MOST_TILED_PIXELS = 24_000_000
TILE, OVERLAP = 1024, 64
# In pixels, as searched: thinner lines run together or are missed, and tiles bring them to the second.
THINNEST, THICK_ENOUGH = 11, 22
# A sheet that is scaled down further than this may have print that is too small to be found at all.
LARGE_SHEET = 0.3
TILED_SCALE = 0.8
# In widths. On a strip so long, thin lines are missed sooner.
LONG_SHEET = 5


def find_lines(pixels: PIL.Image.Image, networks: Networks) -> tuple[list[Corners], float]:
    """With the share of what looks like print that lies in no level line."""
    area = pixels.width * pixels.height
    scale = min(1.0, math.sqrt(SEARCHED_PIXELS / area))
    searched = _scaled(pixels, scale)
    chances = networks.chances_of_print(searched)
    quads = networks.outlines(chances)
    finer = min(1.0, scale * _wanted_zoom(searched, quads, scale), math.sqrt(MOST_TILED_PIXELS / area))
    if finer > 1.3 * scale:
        searched = _scaled(pixels, finer)
        chances = _in_tiles(searched, networks)
        quads = networks.outlines(chances)
    usual = median(Line("", quad).angle for quad in quads) if quads else 0
    level = [quad for quad in quads if abs(Line("", quad).angle - usual) < 0.15]
    printed = chances > 0.3
    lost = (printed & ~_covered(searched, level)).sum() / max(1, printed.sum())
    return [quad * np.divide(pixels.size, searched.size) for quad in quads], float(lost)


def _wanted_zoom(searched: PIL.Image.Image, quads: list[Corners], scale: float) -> float:
    thickness = [min(line.height, line.length) for line in (Line("", quad) for quad in quads)]
    is_strip = max(searched.size) > LONG_SHEET * min(searched.size)
    if len(quads) > 2 and median(thickness) < THINNEST * (1.5 if is_strip else 1):
        return THICK_ENOUGH / median(thickness) * (1.5 if scale < LARGE_SHEET else 1)
    is_paper = scale < LARGE_SHEET and sum(searched.convert("L").histogram()[200:]) > 0.7 * math.prod(
        searched.size
    )
    if not is_paper:
        return 1
    thick = [quad for quad, pixels in zip(quads, thickness, strict=True) if pixels >= THINNEST]
    marks = blots(ink_on(searched, contrast=25) & ~_covered(searched, thick))
    widths, heights = (marks[:, 2:] - marks[:, :2]).T
    # Lower marks are dashes and dust.
    words = ((heights >= 3) & (heights < THINNEST) & (widths > 2 * heights)).sum()
    return TILED_SCALE / scale if words > len(thick) / 2 else 1


def _in_tiles(pixels: PIL.Image.Image, networks: Networks) -> NDArray[np.float32]:
    """The tiles' maps are joined before lines are drawn from them, so no line is cut at a seam."""
    chances = np.zeros((pixels.height, pixels.width), np.float32)
    for top, left in product(range(0, pixels.height, TILE), range(0, pixels.width, TILE)):
        if (window := _inked_window(pixels, left, top)) is not None:
            x, y, right, bottom = window
            found = networks.chances_of_print(pixels.crop(window))
            rows = slice(max(y, top), min(bottom, top + TILE))
            columns = slice(max(x, left), min(right, left + TILE))
            chances[rows, columns] = found[
                rows.start - y : rows.stop - y, columns.start - x : columns.stop - x
            ]
    return chances


def _inked_window(pixels: PIL.Image.Image, left: int, top: int) -> tuple[int, int, int, int] | None:
    """Round a tile's ink. That costs less, and the network overlooks small print on a nearly blank tile."""
    tile = pixels.crop((left, top, min(pixels.width, left + TILE), min(pixels.height, top + TILE)))
    if (ink := PIL.Image.fromarray(ink_on(tile, contrast=25)).getbbox()) is None:
        return None
    room = np.add(ink, (left - OVERLAP, top - OVERLAP, left + OVERLAP, top + OVERLAP))
    x, y, right, bottom = (room // STRIDE * STRIDE).clip(0, pixels.size * 2).tolist()
    return x, y, right, bottom


def _covered(pixels: PIL.Image.Image, quads: list[Corners]) -> Mask:
    mask = PIL.Image.new("1", pixels.size)
    pen = PIL.ImageDraw.Draw(mask)
    for quad in quads:
        pen.polygon(quad.flatten().tolist(), fill=1)
    return np.asarray(mask)


def _scaled(pixels: PIL.Image.Image, scale: float) -> PIL.Image.Image:
    longest = SEARCHED_PIXELS // STRIDE // STRIDE * STRIDE
    width, height = (min(longest, max(1, round(edge * scale / STRIDE)) * STRIDE) for edge in pixels.size)
    return pixels.resize((width, height), PIL.Image.Resampling.LANCZOS, reducing_gap=2)
