"""Images as data URLs."""

import base64
import io

import PIL.Image

from mindseye.core.image import Image
from mindseye.errors import InputError

# Above this a photograph's PNG is slow to make and larger than some servers accept.
MAX_LOSSLESS_PIXELS = 1_100_000
# Under 5 MB in base64.
MAX_BYTES = 3_700_000
# A grey scan has few colours, as a drawing has, but its grain makes a PNG far larger than this.
_MAX_DRAWING_BYTES = 1_000_000
_MAX_DRAWING_COLOURS = 4096
_QUALITIES = (95, 80, 60)


def to_data_url(
    image: Image, longest_edge: int | None = None, enlarge: bool = False, *, lossless: bool = False
) -> str:
    pixels = image.shown(longest_edge, enlarge=enlarge)
    pixels.info = {}  # Comments, places and colour profiles stay on this machine.
    small = pixels.width * pixels.height <= MAX_LOSSLESS_PIXELS
    kind, encoded = "png", b""
    if lossless or small or pixels.getcolors(_MAX_DRAWING_COLOURS):
        encoded = _encoded(pixels, "png", compress_level=1)
    if not (lossless or small) and len(encoded) > _MAX_DRAWING_BYTES:
        encoded = b""
    for quality in _QUALITIES:
        if not lossless and not 0 < len(encoded) <= MAX_BYTES:
            kind, encoded = "jpeg", _encoded(pixels, "jpeg", quality=quality, subsampling=0)
    return f"data:image/{kind};base64,{base64.b64encode(encoded).decode()}"


def _encoded(pixels: PIL.Image.Image, kind: str, **options: int) -> bytes:
    encoded = io.BytesIO()
    pixels.save(encoded, kind, **options)
    return encoded.getvalue()


def data_in(url: str) -> bytes:
    try:
        return base64.b64decode(url.partition(",")[2])
    except ValueError as error:
        raise InputError(f"The image's data URL is not valid base64 ({error}).") from error
