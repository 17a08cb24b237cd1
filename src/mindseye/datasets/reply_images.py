"""The images of replies made elsewhere. Grading needs none, so one that is not found stays a name."""

import logging
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from mindseye.core.image import Image
from mindseye.core.options import DataOptions
from mindseye.core.record import digest_of
from mindseye.datasets.cells import as_list
from mindseye.datasets.columns import numbered_images
from mindseye.datasets.items import Item
from mindseye.datasets.pictures import Pictures
from mindseye.datasets.table import Table
from mindseye.errors import InputError

log = logging.getLogger(__name__)

# A longer text is an encoded picture.
_LONGEST_NAME = 1000


class Found(NamedTuple):
    images: tuple[Image, ...]
    names: tuple[str, ...]


def stand_in(name: str) -> Image:
    """It has no pixels, and only ties the items that name it into a cluster."""
    return Image(digest=digest_of(name), width=0, height=0)


class ReplyImages:
    def __init__(self, table: Table, folder: Path | None) -> None:
        self._table, self._pictures = table, Pictures(DataOptions(images=folder))
        self._missing: set[str] = set()

    def of(self, item: Item) -> Found:
        entries = list(_entries(item))
        found = [self._find(entry) for entry in entries]
        names = tuple(filter(None, map(_name, entries)))
        # An export tells its images apart even where they came from no file.
        if (ids := (item.row.text("image_ids") or "").split()) and not (found and all(found)):
            return Found(tuple(map(stand_in, ids)), names)
        images = (own or [stand_in(str(entry))] for entry, own in zip(entries, found, strict=True))
        return Found(tuple(image for own in images for image in own), names)

    def warn(self) -> None:
        if self._missing:
            log.warning(
                "Images that were not found or cannot be read: %d, such as %s. The grades need none. "
                "To see them in the report, give their folder with --images.",
                *(len(self._missing), min(self._missing)[:200]),
            )

    def _find(self, entry: Any) -> list[Image]:
        if (name := _name(entry) or repr(entry)[:_LONGEST_NAME]) in self._missing:
            return []
        try:
            images = self._pictures.read([entry], self._table)
        except InputError:
            images = []
        if not images:
            self._missing.add(name)
        return images


def _entries(item: Item) -> Iterator[Any]:
    """In an export, `images` counts the pictures that a model read, and `file` names them."""
    row = item.row
    if "image_ids" in row.values:
        yield from (row.text("file") or "").splitlines()
        return
    for column in item.columns("images")[:1] or numbered_images(tuple(row.values)):
        yield from (entry for entry in as_list(row.get(column)) if entry != "")


def _name(entry: Any) -> str | None:
    name = entry.get("path") or entry.get("url") if isinstance(entry, dict) else entry
    if not isinstance(name, str | int) or str(name).startswith("data:") or len(str(name)) > _LONGEST_NAME:
        return None
    return str(name).strip().encode(errors="replace").decode()
