"""A row's pages, upright, with the marks of its values and the words that can be clicked."""

import io
import json
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import cache, cached_property, lru_cache
from pathlib import Path
from typing import Any, TypeVar

import PIL.ImageFont

from mindseye.core.image import Image, pages_of
from mindseye.datasets.corrections import EVIDENCE_SUFFIX, STORE, Entry
from mindseye.documents import Document
from mindseye.errors import InputError
from mindseye.io.files import Version, version_of
from mindseye.sheet.inputs import file_of
from mindseye.sheet.own_text import as_lines
from mindseye.sheet.rows import number_in
from mindseye.sheet.sheet import Sheet
from mindseye.sheet.sights import Corners, Marks, Reading, as_shares, corners_of, marks_of, reading_of
from mindseye.store import RunFolder

USUAL_PIXELS = 4_000_000
_JPEG_EDGE = 65_000
Kept = TypeVar("Kept")
Word = tuple[str, Corners]


class Pages:
    """Only the files that the row names are opened, and only as pictures."""

    def __init__(self, sheet: Sheet, entry: Entry) -> None:
        self._sheet, self._entry = sheet, entry
        evidence = re.fullmatch(
            rf"([^/\\:]+{EVIDENCE_SUFFIX})/([\w.-]+)", str(entry.row.values.get("evidence"))
        )
        # The sheet may have been renamed since.
        self._folder = sheet.path.with_name(evidence[1]) if evidence else sheet.evidence
        self._evidence = evidence[2] if evidence else None
        self.images: list[Image] = []
        self.faults: list[str] = []
        files, page = sheet.files_of(entry), sheet.key_of(entry).page
        for file in files:
            self._open(file if page is None else Path(f"{file}#page={page}"))
        self._is_evidence = not self.images and self._evidence is not None
        if self._is_evidence:
            self._open(self._folder / str(self._evidence))
        elif not files:
            self.faults.append("The row names no file.")

    def _open(self, name: Path) -> None:
        try:
            if not file_of(name).is_file():
                raise InputError(f"There is no file {name}.")
            self.images += _opened(name, version_of(file_of(name)))
        except InputError as error:
            self.faults.append(str(error))

    @cached_property
    def _kept(self) -> Marks | None:
        evidence = self._evidence
        return self._recall(lambda folder: marks_of(folder, evidence)) if evidence else None

    def suggestion(self, name: str) -> str | None:
        return self._kept.suggestions.get(name) if self._kept else None

    @cached_property
    def marks(self) -> dict[str, tuple[int, Corners]]:
        """By value, the index of its page and its place. With no name, a box around all values."""
        if kept := self._kept:
            indices = {image.digest: at for at, image in enumerate(self.images)}
            places = kept.places.items()
            return {
                name: (indices[digest], corners) for name, (digest, corners) in places if digest in indices
            }
        if (at := self._named_page()) is not None and not self._is_evidence:
            with suppress(ValueError, TypeError):
                left, top, right, bottom = map(float, json.loads(str(self._entry.row.values.get("box"))))
                return {"": (at, as_shares((left, top, right, bottom), self.images[at]))}
        return {}

    def _named_page(self) -> int | None:
        page = number_in(self._entry.row, "page")
        found = [at for at, image in enumerate(self.images) if image.page == page or len(self.images) == 1]
        return found[0] if len(found) == 1 else None

    def first(self, names: Sequence[str]) -> int:
        """The page to open, given the values in the order in which they matter."""
        return next((self.marks[name][0] for name in names if name in self.marks), self._named_page() or 0)

    def image(self, at: int) -> Image:
        if not 0 <= at < len(self.images):
            raise InputError("The row's files have no such page.")
        return self.images[at]

    def describe(self, at: int, more_turn: int) -> dict[str, Any]:
        """`more_turn` is the person's, on top of the turn that the reader found."""
        image = self.image(at)
        reading = self._recall(lambda folder: reading_of(folder, image))
        turn = ((reading.turn if reading else 0) + more_turn) % 360
        marks = [(name, corners) for name, (where, corners) in self.marks.items() if where == at]
        return {
            "digest": image.digest,
            "turn": turn,
            "number": image.page,
            "isLarge": image.width * image.height > USUAL_PIXELS,
            "marks": [{"name": name, "corners": _turned(corners, turn)} for name, corners in marks],
            "lines": [
                [{"text": text, "corners": _turned(corners, more_turn)} for text, corners in line]
                for line in _lines(image, reading)
            ],
        }

    def _recall(self, find: Callable[[RunFolder], Kept | None]) -> Kept | None:
        """The page works without the evidence folder."""
        with suppress(InputError), RunFolder(self._folder / STORE) as folder:
            return find(folder)
        return None


def as_jpeg(image: Image, turn: int, *, whole: bool) -> bytes:
    longest = max(image.width, image.height)
    scale = 1 if whole else (USUAL_PIXELS / (image.width * image.height)) ** 0.5
    pixels = image.shown(min(round(longest * scale), _JPEG_EDGE))
    pixels.rotate(turn, expand=True).save(encoded := io.BytesIO(), "JPEG", quality=90)
    return encoded.getvalue()


@lru_cache(maxsize=64)
def _opened(name: Path, version: Version | None) -> tuple[Image, ...]:
    return pages_of(name)


def _turned(corners: Corners, turn: int) -> Corners:
    left, top, right, bottom = corners
    for _ in range(turn // 90 % 4):
        left, top, right, bottom = top, 1 - right, bottom, 1 - left
    return left, top, right, bottom


def _lines(image: Image, reading: Reading | None) -> Iterator[list[Word]]:
    """A reader places only whole lines. A PDF's own words are placed exactly, where they agree with those."""
    own = Document((image,)).words(image)
    reading = reading or Reading(lines=tuple((line.label, corners_of(line)) for line in as_lines(own)))
    places: dict[str, list[Corners]] = {}
    for word in own:
        places.setdefault(word.label, []).append(_turned(corners_of(word), reading.turn))
    for text, corners in reading.lines:
        if words := list(_spread(text, corners)):
            yield [(word, _nearest(guess, places.get(word, ()), corners)) for word, guess in words]


def _spread(text: str, line: Corners) -> Iterator[Word]:
    left, top, right, bottom = line
    edges = [0.0]
    for letter in text:
        edges.append(edges[-1] + _width_of(letter))
    for word in re.finditer(r"\S+", text):
        start, end = (left + (right - left) * edges[at] / edges[-1] for at in word.span())
        yield word[0], (round(start, 5), top, round(end, 5), bottom)


@cache
def _width_of(letter: str) -> float:
    """Halfway between a proportional face and a till's, whose letters are all as wide."""
    font = PIL.ImageFont.load_default(100)
    return font.getlength(letter) + font.getlength("0")


def _nearest(guess: Corners, places: Sequence[Corners], line: Corners) -> Corners:
    left, top, right, bottom = line
    inside = [
        one for one in places if left < (one[0] + one[2]) / 2 < right and top < (one[1] + one[3]) / 2 < bottom
    ]
    return min(inside, key=lambda one: abs(one[0] - guess[0]), default=guess)
