"""A page with the places of an answer marked, for a person to check."""

import math
from collections.abc import Sequence

import PIL.Image
import PIL.ImageDraw
import PIL.ImageFont

from mindseye.core.image import Box, Image, holding, preview
from mindseye.documents.turning import turned_back

COLOURS = ("#e6194b", "#0050d0", "#00802b", "#911eb4", "#c85a00", "#007c80", "#c000a0", "#6b5b00")
MOST_PIXELS = 2_500_000
# A longer or larger sheet is cut to the part that has the marks, so that its print stays legible.
_WHOLE_ASPECT, _WHOLE_PIXELS = 3, 20_000_000
_CONTEXT_LINES = 15
_TINT = 28
_LONGEST_LABEL = 40

Edges = tuple[float, float, float, float]


def marked(image: Image, boxes: Sequence[Box], turn: int = 0) -> Image:
    """`boxes` lie on `image`, and each is tagged with its label. `turn` makes the picture upright."""
    window = _window(image, boxes)
    width, height = window[2] - window[0], window[3] - window[1]
    scale = min(1.0, math.sqrt(MOST_PIXELS / (width * height)))
    size = max(1, round(width * scale)), max(1, round(height * scale))
    whole = (width, height) == (image.width, image.height)
    canvas = (
        preview(image, size) if whole else image.cropped(window).resize(size, PIL.Image.Resampling.LANCZOS)
    )
    canvas = canvas.rotate(turn, expand=True)
    places = [turned_back(_within(box, image, window), image, -turn).xyxy(*canvas.size) for box in boxes]
    _draw(canvas, places, [box.label for box in boxes])
    return holding(canvas).model_copy(update={"page": image.page})


def _window(image: Image, boxes: Sequence[Box]) -> tuple[int, int, int, int]:
    short, long = sorted((image.width, image.height))
    if not boxes or (long <= _WHOLE_ASPECT * short and long * short <= _WHOLE_PIXELS):
        return 0, 0, image.width, image.height
    places = [box.xyxy(image.width, image.height) for box in boxes]
    room = max(
        500, _CONTEXT_LINES * min(min(right - left, bottom - top) for left, top, right, bottom in places)
    )
    lefts, tops, rights, bottoms = zip(*places, strict=True)
    return (
        max(0, round(min(lefts) - room)),
        max(0, round(min(tops) - room)),
        min(image.width, round(max(rights) + room)),
        min(image.height, round(max(bottoms) + room)),
    )


def _within(box: Box, image: Image, window: Edges) -> Box:
    left, top, right, bottom = box.xyxy(image.width, image.height)
    x, y, width, height = window[0], window[1], window[2] - window[0], window[3] - window[1]
    across = {"left": (left - x) / width, "right": (right - x) / width}
    return box.model_copy(update=across | {"top": (top - y) / height, "bottom": (bottom - y) / height})


def _draw(canvas: PIL.Image.Image, places: Sequence[Edges], labels: Sequence[str]) -> None:
    pen = PIL.ImageDraw.Draw(canvas, "RGBA")
    size = max(12, round(math.sqrt(canvas.width * canvas.height) / 75))
    font, stroke = PIL.ImageFont.load_default(size), max(2, size // 7)
    room = 2 * stroke
    frames = [(left - room, top - room, right + room, bottom + room) for left, top, right, bottom in places]
    taken = list(frames)
    for index, (frame, label) in enumerate(zip(frames, labels, strict=True)):
        colour = COLOURS[index % len(COLOURS)]
        pen.rectangle(frame, fill=f"{colour}{_TINT:02x}", outline=colour, width=stroke)
        if text := " ".join(label.split())[:_LONGEST_LABEL]:
            tag = _free_place(canvas, frame, (font.getlength(text) + size / 2, size * 1.25), taken)
            taken.append(tag)
            pen.rectangle(tag, fill=colour)
            pen.text(((tag[0] + tag[2]) / 2, (tag[1] + tag[3]) / 2), text, "white", font, anchor="mm")


def _free_place(
    canvas: PIL.Image.Image, frame: Edges, size: tuple[float, float], taken: Sequence[Edges]
) -> Edges:
    """Beside the frame, where a tag hides no other mark and the least print."""
    (left, top, right, bottom), (width, height) = frame, size
    starts = [(right, top), (left, bottom), (left, top - height), (left - width, top)]
    starts += [(right - width, bottom), (right - width, top - height)]
    inside = [
        (max(0, min(x, canvas.width - width)), max(0, min(y, canvas.height - height))) for x, y in starts
    ]

    def hidden(tag: Edges) -> tuple[int, float]:
        marks = sum(
            all(tag[i] < other[i + 2] - 1 and other[i] < tag[i + 2] - 1 for i in (0, 1)) for other in taken
        )
        return marks, round(canvas.crop(tag).convert("L").entropy(), 1)

    return min(((x, y, x + width, y + height) for x, y in inside), key=hidden)
