"""Images as data URLs."""

import base64
import io

from mindseye.core.image import Image
from mindseye.errors import InputError

# Above this a photograph's PNG is slow to make and larger than some servers accept.
MAX_LOSSLESS_PIXELS = 1_100_000
_MAX_DRAWING_COLOURS = 4096


def to_data_url(
    image: Image, longest_edge: int | None = None, enlarge: bool = False, *, lossless: bool = False
) -> str:
    pixels = image.shown(longest_edge, enlarge=enlarge)
    pixels.info = {}  # Comments, places and colour profiles stay on this machine.
    encoded = io.BytesIO()
    small = pixels.width * pixels.height <= MAX_LOSSLESS_PIXELS
    if lossless or small or pixels.getcolors(_MAX_DRAWING_COLOURS):
        kind = "png"
        pixels.save(encoded, kind, compress_level=1)
    else:
        kind = "jpeg"
        pixels.save(encoded, kind, quality=95, subsampling=0)
    return f"data:image/{kind};base64,{base64.b64encode(encoded.getvalue()).decode()}"


def from_data_url(url: str) -> Image:
    return Image.open(data_in(url))


def data_in(url: str) -> bytes:
    try:
        return base64.b64decode(url.partition(",")[2])
    except ValueError as error:
        raise InputError(f"The image's data URL is not valid base64 ({error}).") from error
