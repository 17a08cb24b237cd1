"""Small copies of pictures, to go inside the page."""

import base64
import io
import math
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import PIL.Image

from mindseye.core.image import Image
from mindseye.errors import InputError
from mindseye.io.decoding import decode_upright
from mindseye.store import RunFolder

MAX_PICTURES = 40_000
# All pictures share these pixels, about 40 MB of page when they are photographs.
_PIXELS = 200_000_000
_EDGES = (96, 512)
# A few pictures get more than 512 pixels, until they fill about 12 MB.
_PIXELS_FOR_SHARPNESS, _SHARPEST = 60_000_000, 2048
_THREADS = 4


def edge_for(pictures: int) -> int:
    usual, sharp = (math.isqrt(pixels // max(1, pictures)) for pixels in (_PIXELS, _PIXELS_FOR_SHARPNESS))
    return max(_EDGES[0], min(_EDGES[1], usual), min(_SHARPEST, sharp))


def thumbnails(images: Sequence[Image], folder: RunFolder) -> Iterator[str | None]:
    """A data URL for each image, or None where its file is gone or damaged."""
    with ThreadPoolExecutor(_THREADS) as pool:
        yield from pool.map(partial(_thumbnail, folder=folder, edge=edge_for(len(images))), images)


def shows_as_seen(image: Image, folder: RunFolder) -> bool:
    """Whether a browser shows its file as the model saw it. A transparent one may vanish on its ground."""
    if image.document:
        return False
    with PIL.Image.open(folder.image_path(image.digest)) as opened:
        return not opened.has_transparency_data


def _thumbnail(image: Image, folder: RunFolder, edge: int) -> str | None:
    try:
        pixels = image.shown(edge) if image.document else _decode(folder.image_path(image.digest), edge)
    except (OSError, InputError):
        return None
    pixels.thumbnail((edge, edge))
    encoded = io.BytesIO()
    pixels.save(encoded, "JPEG", quality=78, comment=b"")
    return "data:image/jpeg;base64," + base64.b64encode(encoded.getvalue()).decode()


def _decode(path: Path, edge: int) -> PIL.Image.Image:
    try:
        opened = PIL.Image.open(path, formats=["JPEG"])
    except PIL.UnidentifiedImageError:
        return decode_upright(path)
    with opened:
        # A JPEG can be decoded straight to a fraction of its size, many times faster.
        opened.draft(None, (edge, edge))
        return decode_upright(opened)
