"""Drawing on pictures, at a weight that stays legible when the picture is scaled down for a model."""

from collections.abc import Sequence

import numpy as np
import PIL.Image
import PIL.ImageDraw
import PIL.ImageFilter
import PIL.ImageFont
from numpy.typing import NDArray

from mindseye.core.image import Box, Image

COLOURS = ("#e6194b", "#0050d0", "#00802b", "#911eb4", "#c85a00", "#007c80", "#c000a0", "#6b5b00")
MASK_OPACITY = 70


def draw_boxes(image: Image, boxes: Sequence[Box]) -> Image:
    canvas = image.pixels()
    pen = PIL.ImageDraw.Draw(canvas)
    for index, box in enumerate(boxes):
        pen.rectangle(box.xyxy(*canvas.size), outline=_colour(index), width=max(2, max(canvas.size) // 200))
    for index, box in enumerate(boxes):
        left, top, _, _ = box.xyxy(*canvas.size)
        _tag(canvas, index, left, top, anchor="lb")
    return Image.open(canvas)


def draw_masks(image: Image, masks: Sequence[NDArray[np.bool_]]) -> Image:
    """Tint, outline and number the masks. Later ones lie on top, so give the largest first."""
    from scipy.ndimage import distance_transform_edt

    canvas = image.pixels()
    for index, mask in enumerate(masks):
        shape = PIL.Image.fromarray(mask.astype(np.uint8) * 255)
        inner = np.asarray(shape.filter(PIL.ImageFilter.MinFilter(3))) > 0
        opacity = PIL.Image.fromarray(np.where(inner, MASK_OPACITY, mask * 230).astype(np.uint8))
        canvas.paste(_colour(index), mask=opacity.resize(canvas.size, PIL.Image.Resampling.BILINEAR))
    for index, mask in enumerate(masks):
        visible = mask & ~np.any([np.zeros_like(mask), *masks[index + 1 :]], axis=0)
        # The middle of a ring or a crescent is outside it; the point farthest from its edge is not.
        depth = distance_transform_edt(np.pad(visible if visible.any() else mask, 1))[1:-1, 1:-1]
        row, column = np.unravel_index(depth.argmax(), mask.shape)
        x, y = (column + 0.5) / mask.shape[1] * image.width, (row + 0.5) / mask.shape[0] * image.height
        _tag(canvas, index, float(x), float(y), anchor="mm")
    return Image.open(canvas)


def draw_nearness(image: Image, nearness: NDArray[np.float32]) -> Image:
    from matplotlib import colormaps

    spread = float(np.ptp(nearness)) or 1.0
    colours = colormaps["inferno"]((nearness - nearness.min()) / spread, bytes=True)[..., :3]
    size = (image.width, image.height)
    return Image.open(PIL.Image.fromarray(colours).resize(size, PIL.Image.Resampling.BILINEAR))


def _colour(index: int) -> str:
    return COLOURS[index % len(COLOURS)]


def _tag(canvas: PIL.Image.Image, index: int, x: float, y: float, *, anchor: str) -> None:
    size = max(11, max(canvas.size) // 28)
    font = PIL.ImageFont.load_default(size)
    text = str(index + 1)
    width, height = font.getlength(text) + size / 2, size * 1.2
    left, top = (x, y - height) if anchor == "lb" else (x - width / 2, y - height / 2)
    left, top = max(0, min(left, canvas.width - width)), max(0, min(top, canvas.height - height))
    pen = PIL.ImageDraw.Draw(canvas)
    pen.rectangle((left, top, left + width, top + height), fill=_colour(index))
    pen.text((left + width / 2, top + height / 2), text, fill="white", font=font, anchor="mm")
