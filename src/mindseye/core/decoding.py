"""From an image file to the pixels that a person would see."""

import io
from pathlib import Path

import PIL.Image
import PIL.ImageOps

from mindseye.core.errors import InputError


def decode_upright(source: Path | bytes | PIL.Image.Image) -> PIL.Image.Image:
    try:
        if isinstance(source, PIL.Image.Image):
            return PIL.ImageOps.exif_transpose(source).convert("RGB")
        with PIL.Image.open(io.BytesIO(source) if isinstance(source, bytes) else source) as opened:
            return PIL.ImageOps.exif_transpose(opened).convert("RGB")
    except OSError as error:
        raise InputError(f"Cannot read the image: {error}") from error
