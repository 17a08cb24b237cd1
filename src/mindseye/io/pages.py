"""The pages of a PDF or a TIFF."""

import re
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import PIL.Image

from mindseye.errors import InputError

MAX_PAGES = 5_000
# Sharp enough for crops of small print. A poster is rendered more coarsely.
DOTS_PER_INCH = 300
LONGEST_EDGE = 6_000
PAGED_SUFFIXES = (".pdf", ".tif", ".tiff")
_POINTS_PER_INCH = 72
_PDFIUM = threading.Lock()


@dataclass(frozen=True)
class Page:
    path: Path
    number: int
    """From 1."""

    def __str__(self) -> str:
        return f"{self.path}#page={self.number}"


def split_page(name: str) -> tuple[str, int | None]:
    """`scan.pdf#page=2` is ("scan.pdf", 2)."""
    named = re.fullmatch(r"(.+)#page=(\d{1,9})", name, re.IGNORECASE | re.DOTALL)
    return (named[1], int(named[2])) if named else (name, None)


def is_pdf(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(5) == b"%PDF-" or path.suffix.lower() == ".pdf"


def pdf_pages(path: Path) -> int:
    with _opened(path) as document:
        return within_limit(len(document), path)


def within_limit(pages: int, path: Path) -> int:
    if pages > MAX_PAGES:
        raise InputError(
            f"Cannot read {path}: it has over {MAX_PAGES:,} pages, which is the limit. Split it."
        )
    return pages


def check_number(number: int, pages: int, path: Path) -> None:
    if not 1 <= number <= pages:
        raise InputError(f"{path} has no page {number}. Its pages are numbered from 1 to {pages}.")


def render_pdf(path: Path, number: int | None) -> PIL.Image.Image:
    with _opened(path) as document:
        if number is None and len(document) > 1:
            raise InputError(f"{path} has {len(document)} pages. Name one, as in {path.name}#page=1.")
        number = 1 if number is None else number
        check_number(number, len(document), path)
        document.init_forms()
        with closing(document[number - 1]) as page:
            scale = min(DOTS_PER_INCH / _POINTS_PER_INCH, LONGEST_EDGE / max(page.get_size()))
            with closing(page.render(scale=scale)) as bitmap:
                pixels: PIL.Image.Image = bitmap.to_pil().convert("RGB")
                return pixels


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    """PDFium must not be entered by two threads at once."""
    import pypdfium2

    with _PDFIUM, path.open("rb") as file:
        try:
            with closing(pypdfium2.PdfDocument(file)) as document:
                yield document
        except pypdfium2.PdfiumError as error:
            locked = "password" in str(error).lower()
            cause = (
                "it is locked by a password. Save it without" if locked else "it is damaged. Save it again"
            )
            raise InputError(f"Cannot read {path}: {cause}.") from error
