"""The ways in which models write a box. Tools always get left, top, right and bottom from 0 to 1."""

from collections.abc import Sequence
from typing import Any

from mindseye.core.image import Box, Image
from mindseye.core.model import traits_of
from mindseye.core.options import BoxFormat
from mindseye.errors import ToolError
from mindseye.session import Session

_WORDS = {
    "unit": "[left, top, right, bottom] from 0 to 1",
    "pixels": "[left, top, right, bottom] in pixels",
    "1000": "[left, top, right, bottom] from 0 to 1000",
    "yx1000": "[top, left, bottom, right] from 0 to 1000",
}
# Models often overshoot an edge a little.
_OVERSHOOT = 1.05
_MOST_PIXELS = 20_000


class Boxes:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._traits = traits_of(session.model)
        self.format: BoxFormat = session.settings.box_format or self._traits.box_format
        self.words = _WORDS[self.format]

    @property
    def schema(self) -> dict[str, Any]:
        number: dict[str, Any] = {"type": "number", "minimum": 0, "maximum": 1, "multipleOf": 0.001}
        if self.format != "unit":
            number = {
                "type": "integer",
                "minimum": 0,
                "maximum": _MOST_PIXELS if self.format == "pixels" else 1000,
            }
        return {"type": "array", "items": number, "minItems": 4, "maxItems": 4}

    def extent(self, image: Image) -> tuple[int, int]:
        """The numbers that stand for the right edge and the bottom one."""
        if self.format != "pixels":
            return (1, 1) if self.format == "unit" else (1000, 1000)
        settings, seen_size = self._session.settings, self._traits.seen_size
        shown = image.shown_size(
            self._session.image_size, enlarge=settings.enlarge and bool(settings.image_size)
        )
        return seen_size(image, shown) if seen_size else shown

    def read(self, box: list[Any], image: Image | None) -> list[Any]:
        if self.format == "unit" or image is None:
            return box
        width, height = self.extent(image)
        if len(box) == 4 and all(type(edge) in (int, float) and 0 <= edge < 1e9 for edge in box):
            left, top, right, bottom = self._swapped(box)
            shares = [left / width, top / height, right / width, bottom / height]
            if max(shares) <= _OVERSHOOT and left < min(right, width) and top < min(bottom, height):
                return [min(share, 1.0) for share in shares]
        limits = f", within {width} x {height}" * (self.format == "pixels")
        raise ToolError(f"a box is {self.words}{limits}, with left < right and top < bottom.")

    def in_text(self, text: str, regions: Sequence[Box], image: Image | None) -> str:
        """A tool's list of its regions, as the model writes boxes."""
        if self.format == "unit" or image is None:
            return text
        for region in regions:
            written = f"[{', '.join(f'{edge:.2f}' for edge in region.xyxy(1, 1))}]"
            text = text.replace(
                written, str(self._swapped(list(map(round, region.xyxy(*self.extent(image))))))
            )
        return text

    def _swapped(self, box: list[Any]) -> list[Any]:
        return [box[1], box[0], box[3], box[2]] if self.format == "yx1000" else box
