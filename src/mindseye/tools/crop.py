"""Tools that need no network: zoom, tile and overlay."""

from typing import Annotated

import PIL.Image
from pydantic import Field

from mindseye.core.image import Box, Image
from mindseye.core.tool import ToolResult
from mindseye.errors import ToolError
from mindseye.tools.arguments import FOR_STRATEGIES, Corners, ImageSize

# About one tile of a vision encoder. Smaller crops are scaled up to it, which costs a tiling model nothing.
TILE_EDGE = 512
MIN_CROP_EDGE = 32
MAX_CROP_ASPECT = 3
MARGIN = 0.25
TILE_OVERLAP = 0.1

Window = tuple[int, int, int, int]


def zoom(
    image: Image,
    box: Corners,
    margin: Annotated[float, Field(ge=0), FOR_STRATEGIES] = MARGIN,
    image_size: ImageSize = None,
) -> ToolResult:
    """Show one part of an image, enlarged."""
    window = window_around(image, box, margin)
    return ToolResult(images=(_cut(image, window, image_size),), regions=(as_box(image, window),))


def tile(
    image: Image,
    rows: Annotated[int, Field(ge=1, le=3)] = 2,
    columns: Annotated[int, Field(ge=1, le=3)] = 2,
    image_size: ImageSize = None,
) -> ToolResult:
    """Cut an image into a grid and show each part, enlarged."""
    if rows == columns == 1:
        raise ToolError("one row and one column is the image itself. Ask for more of either.")
    windows = grid(image, rows, columns, TILE_OVERLAP)
    return ToolResult(
        text="The parts run from left to right, then from top to bottom.",
        images=tuple(_cut(image, window, image_size) for window in windows),
        regions=tuple(as_box(image, window) for window in windows),
    )


def overlay(image: Image, top: Image, percent: Annotated[int, Field(ge=10, le=90)] = 50) -> PIL.Image.Image:
    """Lay the image numbered `top` over another, `percent` opaque, to compare them."""
    if top == image:
        raise ToolError("the two images are the same. Choose two different ones.")
    stretched = top.pixels().resize((image.width, image.height), PIL.Image.Resampling.LANCZOS)
    return PIL.Image.blend(image.pixels(), stretched, percent / 100)


def grid(image: Image, rows: int, columns: int, overlap: float) -> list[Window]:
    """Windows that cover the image, row by row, each larger than its cell by the share `overlap`."""
    cells = [
        (column / columns, row / rows, (column + 1) / columns, (row + 1) / rows)
        for row in range(rows)
        for column in range(columns)
    ]
    return [window_around(image, cell, overlap / 2) for cell in cells]


def window_around(image: Image, box: tuple[float, float, float, float], margin: float) -> Window:
    """The pixels that hold `box` and a margin, widened where the box is tiny or thin."""
    left, top, right, bottom = box
    if not (0 <= left < right <= 1 and 0 <= top < bottom <= 1):
        raise ToolError(
            "a box is [left, top, right, bottom] from 0 to 1, with left < right and top < bottom."
        )
    width = (right - left) * image.width * (1 + 2 * margin)
    height = (bottom - top) * image.height * (1 + 2 * margin)
    shortest = max(
        MIN_CROP_EDGE, min(width, image.width) / MAX_CROP_ASPECT, min(height, image.height) / MAX_CROP_ASPECT
    )
    x, x_end = _span(left, right, max(width, shortest), image.width)
    y, y_end = _span(top, bottom, max(height, shortest), image.height)
    return x, y, x_end, y_end


def _span(low: float, high: float, length: float, limit: int) -> tuple[int, int]:
    """`length` pixels about the middle of low and high, moved to lie inside the image."""
    size = round(min(length, limit))
    start = min(max(round((low + high) / 2 * limit - size / 2), 0), limit - size)
    return start, start + size


def _cut(image: Image, window: Window, image_size: int | None) -> Image:
    """The crop fits in the image as the model is shown it, or in one tile, so it never takes more tiles."""
    crop = image.cropped(window)
    width, height = image.shown_size(image_size)
    one_tile = min(TILE_EDGE, max(width, height))
    room = min(max(width, one_tile) / crop.width, max(height, one_tile) / crop.height)
    scale = min(room, max(1.0, one_tile / max(crop.size)))
    size = (max(1, round(crop.width * scale)), max(1, round(crop.height * scale)))
    return Image.open(crop.resize(size, PIL.Image.Resampling.LANCZOS))


def as_box(image: Image, window: Window) -> Box:
    left, top, right, bottom = window
    width, height = image.width, image.height
    return Box(
        image=image.digest, left=left / width, top=top / height, right=right / width, bottom=bottom / height
    )
