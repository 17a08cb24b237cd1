"""Pictures, known by their content, and regions of them."""

import hashlib
import io
import logging
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from os import PathLike, fspath
from pathlib import Path
from typing import Any, Self

import PIL.Image
from cachetools import LRUCache, cached
from pydantic import Field, PrivateAttr, model_validator

from mindseye.core.record import Record, digest_of
from mindseye.errors import InputError
from mindseye.io.decoding import decode_upright
from mindseye.io.document_file import DocumentFile, name_of
from mindseye.io.pages import Page, check_numbers, split_pages

logger = logging.getLogger(__name__)

CACHED_PIXELS = 64_000_000
CACHED_SHRUNK_PIXELS = 12_000_000
_BAND_PIXELS = 250_000


class Image(Record):
    """An upright RGB picture. It keeps its file or encoded bytes, not its pixels, so large sets fit."""

    digest: str = Field(pattern="^[0-9a-f]{32}$")
    width: int
    height: int
    page: int | None = None
    """Its number from 1, if it is a page of a document."""
    document: str | None = Field(default=None, pattern="^[0-9a-f]{32}$")
    """The digest of the PDF or TIFF from which the page is rendered when it is needed."""
    # Private, since a file's name can give the answer away to a strategy.
    _source: Path | bytes | DocumentFile | PIL.Image.Image | None = PrivateAttr(default=None)

    @classmethod
    def open(cls, source: "ImageLike") -> "Image":
        """Read a path, as in `scan.pdf#page=2`, bytes or a Pillow image. A bad one raises `InputError`."""
        first, *others = pages_of(source)
        if others:
            name = "The file" if isinstance(source, bytes) else source
            raise InputError(
                f"{name} has {len(others) + 1} pages, and one picture is needed here. "
                f"Name a page, as in scan.pdf#page={first.page}."
            )
        return first

    def model_post_init(self, context: Any) -> None:
        # JSON holds only digests. A run folder that loads it says where the file is.
        if context:
            path = context["image_path"](self.document or self.digest)
            self._source = _stored_document(path, self.document) if self.document else path

    def pixels(self) -> PIL.Image.Image:
        """A fresh copy, safe to draw on."""
        return _load(self).copy()

    def shown_size(self, longest_edge: int | None, *, enlarge: bool = False) -> tuple[int, int]:
        """Width and height when scaled to `longest_edge`: only ever down, unless `enlarge`."""
        scale = longest_edge / max(self.width, self.height) if longest_edge else 1.0
        scale = scale if enlarge else min(scale, 1.0)
        return max(1, round(self.width * scale)), max(1, round(self.height * scale))

    def shown(self, longest_edge: int | None, *, enlarge: bool = False) -> PIL.Image.Image:
        """A fresh copy at `shown_size`."""
        size = self.shown_size(longest_edge, enlarge=enlarge)
        return _shrunk(self, size).copy() if size[0] < self.width else self.resized(size)

    def resized(self, size: tuple[int, int]) -> PIL.Image.Image:
        # Small print keeps its weight better if it is rendered at twice the size and then scaled down.
        drawn = (2 * size[0], 2 * size[1])
        whole = _read(self, drawn) if drawn[0] < self.width and pdf_of(self) else _load(self)
        return whole.resize(size, PIL.Image.Resampling.LANCZOS, reducing_gap=2)

    def cropped(self, xyxy: tuple[int, int, int, int]) -> PIL.Image.Image:
        """A part, in pixels, without a copy of the whole."""
        return _load(self).crop(xyxy)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Image) and other.digest == self.digest

    def __hash__(self) -> int:
        return hash(self.digest)

    def __getstate__(self) -> dict[Any, Any]:
        """With the file's bytes, since another machine does not have the file."""
        kept = file_bytes(self) if isinstance(self._source, Path) else self._source
        return super().__getstate__() | {"__pydantic_private__": {"_source": kept}}


ImageLike = Image | PIL.Image.Image | bytes | str | PathLike[str]


def pages_of(source: ImageLike) -> tuple[Image, ...]:
    """A picture alone, or the pages of a PDF or TIFF: all, or those named as in `scan.pdf#page=2-5`."""
    if isinstance(source, Image):
        return (source,)
    if isinstance(source, PIL.Image.Image):
        pixels = decode_upright(source)
        return (_picture(pixels, _as_png(pixels)),)
    file, numbers = (source, None) if isinstance(source, bytes) else _file_and_pages(source)
    document, sizes = DocumentFile.open(file) or (None, [])
    if numbers is not None:
        check_numbers(numbers, len(sizes) or 1, name_of(file))
    if document is None:
        return (_picture(decode_upright(file), file),)
    return tuple(_page(document, number, sizes[number - 1]) for number in numbers or range(1, len(sizes) + 1))


def origin(image: Image) -> Path | Page | None:
    """The file or page that the image was read from. It is for data and sheets, never for a strategy."""
    source = image._source
    if isinstance(source, DocumentFile):
        return Page(source.source, image.page or 1) if isinstance(source.source, Path) else None
    return source if isinstance(source, Path) else None


def pdf_of(image: Image) -> DocumentFile | None:
    """The file, if the image is a page of a PDF."""
    with nameless_errors(image):
        return image._source if isinstance(image._source, DocumentFile) and image._source.is_pdf else None


def file_bytes(image: Image) -> bytes:
    """A picture file that decodes to the image's pixels."""
    if isinstance(image._source, Path):
        return image._source.read_bytes()
    return image._source if isinstance(image._source, bytes) else _as_png(_load(image))


def shared_pixels(image: Image) -> PIL.Image.Image:
    """With no copy made, so they must not be changed."""
    return _load(image)


def preview(image: Image, size: tuple[int, int]) -> PIL.Image.Image:
    """Fresh pixels for a person to look at: a little softer than `resized`, and several times quicker."""
    if pdf_of(image):
        return _read(image, size)
    return _load(image).resize(size, PIL.Image.Resampling.HAMMING, reducing_gap=1)


def holding(pixels: PIL.Image.Image) -> Image:
    """An image that keeps these very RGB pixels, unencoded. It suits a picture that is shown and dropped."""
    image = Image(digest=_pixel_digest(pixels), width=pixels.width, height=pixels.height)
    image._source = pixels
    return image


def has_pixels(image: Image) -> bool:
    return image._source is not None


def save_source(image: Image, target: Path) -> None:
    """Write the file that the image comes from: for a page, its whole document."""
    if isinstance(image._source, DocumentFile):
        image._source.copy_to(target)
    else:
        target.write_bytes(file_bytes(image))


@contextmanager
def nameless_errors(image: Image) -> Iterator[None]:
    """The user is told which file failed. The error, which a strategy may catch, does not say."""
    try:
        yield
    except InputError as error:
        if origin(image) is None:
            raise
        logger.warning("%s", error)
        which = f"page {image.page}" if image.page else "an image"
        error.args = (f"The file of {which} is damaged, or has changed or gone since it was opened.",)
        error.__context__ = None
        raise error from None


def _file_and_pages(name: str | PathLike[str]) -> tuple[Path, range | None]:
    file, numbers = split_pages(fspath(name))
    return (Path(name).absolute(), None) if os.path.lexists(name) else (Path(file).absolute(), numbers)


def _picture(pixels: PIL.Image.Image, source: Path | bytes) -> Image:
    image = Image(digest=_pixel_digest(pixels), width=pixels.width, height=pixels.height)
    image._source = source
    with _DECODING:
        _DECODED[image] = pixels
    return image


def _page(document: DocumentFile, number: int, size: tuple[int, int]) -> Image:
    digest = digest_of([document.digest, number, size])
    page = Image(digest=digest, width=size[0], height=size[1], page=number, document=document.digest)
    page._source = document
    return page


# The pages of a stored document share one, so that its file is checked once.
_stored_document = lru_cache(maxsize=256)(DocumentFile)


def _as_png(pixels: PIL.Image.Image) -> bytes:
    encoded = io.BytesIO()
    pixels.save(encoded, "PNG", compress_level=3)
    return encoded.getvalue()


def _cache_share(pixels: PIL.Image.Image) -> int:
    """A picture larger than the cache is kept too, alone."""
    return min(pixels.width * pixels.height, CACHED_PIXELS)


def _pixel_digest(pixels: PIL.Image.Image) -> str:
    digest = hashlib.sha256(repr(pixels.size).encode())
    # In bands, since `tobytes` holds two more copies of what it is given.
    rows = max(1, _BAND_PIXELS // pixels.width)
    for top in range(0, pixels.height, rows):
        digest.update(pixels.crop((0, top, pixels.width, min(top + rows, pixels.height))).tobytes())
    return digest.hexdigest()[:32]


_DECODED: LRUCache[Image, PIL.Image.Image] = LRUCache(CACHED_PIXELS, getsizeof=_cache_share)
_DECODING = threading.Condition()


@cached(_DECODED, key=lambda image: image, condition=_DECODING)
def _load(image: Image) -> PIL.Image.Image:
    return _read(image, (image.width, image.height))


def _read(image: Image, size: tuple[int, int]) -> PIL.Image.Image:
    source = image._source
    if source is None:
        raise InputError(f"Image {image.digest} has no pixels. Make images with Image.open.")
    if isinstance(source, PIL.Image.Image):
        return source
    with nameless_errors(image):
        if isinstance(source, DocumentFile):
            return source.pixels(image.page or 1, size)
        pixels = decode_upright(source)
        # A run folder's own copy is the same file, even if it was decoded otherwise when it was stored.
        is_stored = isinstance(source, Path) and source.name == image.digest
        if not is_stored and _pixel_digest(pixels) != image.digest:
            raise InputError(f"{name_of(source)} changed after it was read. Run the command again.")
        return pixels


@cached(
    LRUCache(CACHED_SHRUNK_PIXELS, getsizeof=lambda pixels: pixels.width * pixels.height),
    condition=threading.Condition(),
)
def _shrunk(image: Image, size: tuple[int, int]) -> PIL.Image.Image:
    return image.resized(size)


class Box(Record):
    """A region of the image whose digest is `image`, with corners from 0 to 1."""

    image: str
    left: float
    top: float
    right: float
    bottom: float
    label: str = ""
    score: float | None = None

    @model_validator(mode="after")
    def _has_area_inside_image(self) -> Self:
        if not (0 <= self.left < self.right <= 1 and 0 <= self.top < self.bottom <= 1):
            raise ValueError("a box needs 0 <= left < right <= 1 and 0 <= top < bottom <= 1")
        return self

    def xyxy(self, width: float, height: float) -> tuple[float, float, float, float]:
        return self.left * width, self.top * height, self.right * width, self.bottom * height
