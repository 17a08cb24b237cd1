"""The bundled reader of print. It needs no torch."""

import math
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from statistics import mean, median

import numpy as np
import PIL.Image
import PIL.ImageChops

from mindseye.documents.lines import CJK, STRIP_HEIGHT, Corners, Line, strip_of
from mindseye.documents.turning import NEARLY_ALL, turned_corners
from mindseye.tools.networks import ppocr
from mindseye.tools.networks.finding import find_lines
from mindseye.tools.networks.omissions import has_omissions, with_known_gaps
from mindseye.tools.networks.runtime import threads

LEAST_SCORE = 0.5
SURE, PLAIN = 0.9, 0.96
# In heights. A box that is this much taller than wide holds print that runs up or down.
TALL = 2
LINES_THAT_TELL_THE_TURN = 7
# The share of the print found that lies in no level line, from which a watermark is suspected.
LOST_SHARE = 0.08


class BundledReader:
    def __init__(self) -> None:
        self._networks = ppocr.Networks()
        self._alphabet = frozenset(self._networks.alphabet)
        self._cores = ThreadPoolExecutor(threads())

    @property
    def flops(self) -> int:
        return self._networks.flops

    def lines(self, pixels: PIL.Image.Image) -> list[Line]:
        quads, lost = find_lines(pixels, self._networks)
        quads.sort(key=lambda quad: -np.ptp(quad, axis=0).max())
        lines = self._read_all(pixels, quads[:LINES_THAT_TELL_THE_TURN])
        if turn := 0 if _are_plainly_upright(lines) else self._turn(pixels, quads):
            # Found again, so that a turned page gives just what the upright one does.
            pixels, lines = pixels.rotate(turn, expand=True), []
            quads, lost = find_lines(pixels, self._networks)
        lines += self._read_all(pixels, quads[len(lines) :])
        if self._reads_only_turned_over(pixels, lines):
            turn, pixels = (turn + 180) % 360, pixels.rotate(180)
            quads, lost = find_lines(pixels, self._networks)
            lines = self._read_all(pixels, quads)
        if lost > LOST_SHARE and len(lines) > 2:
            lines = self._with_those_under_a_watermark(pixels, lines)
        # A speck or an emblem is no line at all, and so not one that was read in part.
        lines = with_known_gaps([line for line in lines if line.whole or line.length > TALL * line.height])
        return [line.at(turned_corners(line.corners, pixels.size, -turn)) for line in lines]

    def spell(self, strips: Sequence[PIL.Image.Image]) -> list[tuple[str, float]]:
        return [(read.text.strip(), read.score) for read in self._cores.map(self._networks.read, strips)]

    def knows(self, text: str) -> bool:
        return self._alphabet.issuperset(text)

    def _read_all(self, pixels: PIL.Image.Image, quads: Sequence[Corners]) -> list[Line]:
        return list(self._cores.map(partial(self._read_any_way, pixels), quads))

    def _read_any_way(self, pixels: PIL.Image.Image, quad: Corners) -> Line:
        box = Line("", quad)
        if box.height < TALL * box.length:
            return self._read(pixels, quad)
        # A lone digit is tall too.
        ways = (0, 1, 3) if box.height < 2 * TALL * box.length else (1, 3)
        tried = []
        for way in ways:
            tried.append(line := self._read(pixels, np.roll(quad, -way, axis=0)))
            if line.whole and line.score > SURE:
                return replace(line, downward=way == 1 and self._is_downward(pixels, line))
        return max(tried, key=lambda line: line.score)

    def _read(self, pixels: PIL.Image.Image, quad: Corners) -> Line:
        strip = strip_of(pixels, quad)
        read = self._networks.read(strip)
        whole = bool(read.text.strip()) and read.score >= LEAST_SCORE and not has_omissions(strip, read)
        return Line(" ".join(read.text.split()), quad, read.score, whole)

    def _turn(self, pixels: PIL.Image.Image, quads: Sequence[Corners]) -> int:
        """A small network looks at a few words. Where it has doubts, they are read both ways up."""
        boxes = [Line("", quad) for quad in quads]
        wide = [box for box in boxes if box.length > TALL * box.height]
        tall = [box.at(np.roll(box.corners, -1, axis=0)) for box in boxes if box.height > TALL * box.length]
        sideways = _letters(tall) > NEARLY_ALL * _letters(wide + tall)
        longest = sorted(tall if sideways else wide, key=lambda box: -box.length)[:LINES_THAT_TELL_THE_TURN]
        if not longest:
            return 0
        strips = [strip_of(pixels, box.corners) for box in longest]
        flipped = mean(map(self._networks.upside_down, strips))
        if flipped > 0.15:
            ways = strips[:4], [strip.rotate(180) for strip in strips[:4]]
            as_is, over = (mean(score for _, score in self.spell(way)) for way in ways)
            # The scores say nothing of a script that cannot be read either way up.
            if over > as_is if max(as_is, over) > SURE else flipped > 0.7:
                return 270 if sideways else 180
        downward = sideways and self._is_downward(pixels, self._read(pixels, longest[0].corners))
        return 90 if sideways and not downward else 0

    def _reads_only_turned_over(self, pixels: PIL.Image.Image, lines: Sequence[Line]) -> bool:
        """The small network can miss that a page is upside down, and next to nothing is then read."""
        longest = sorted(lines, key=lambda line: -line.length)[:LINES_THAT_TELL_THE_TURN]
        if len(longest) < LINES_THAT_TELL_THE_TURN or _mostly_sure(longest):
            return False
        return _mostly_sure(self._read_all(pixels, [np.roll(line.corners, 2, axis=0) for line in longest]))

    def _is_downward(self, pixels: PIL.Image.Image, line: Line) -> bool:
        """The network reads a column or a turned line. Only the first can be stood up."""
        if 2 * len(CJK.findall(line.text)) <= len(line.text):
            return False
        strip = strip_of(pixels, line.corners)
        pitch = strip.width / len(line.text)
        stood = PIL.Image.new("RGB", (STRIP_HEIGHT * len(line.text), STRIP_HEIGHT))
        for index, middle in enumerate(self._networks.read(strip).places[: len(line.text)]):
            character = strip.crop(
                (max(0, middle - pitch / 2), 0, min(strip.width, middle + pitch / 2), STRIP_HEIGHT)
            )
            stood.paste(character.resize((STRIP_HEIGHT, STRIP_HEIGHT)).rotate(-90), (STRIP_HEIGHT * index, 0))
        again = self._networks.read(stood)
        return again.score > SURE and sum(each in line.text for each in again.text) > 0.7 * len(line.text)

    def _with_those_under_a_watermark(self, pixels: PIL.Image.Image, lines: list[Line]) -> list[Line]:
        """A second search, with all that is paler than the print, or coloured, wiped off."""
        sure = [line for line in lines if line.whole and line.score > SURE]
        if not sure:
            return lines
        red, green, blue = pixels.split()
        palest = PIL.ImageChops.lighter(red, PIL.ImageChops.lighter(green, blue))
        shades = [np.percentile(np.asarray(strip_of(palest, line.corners)), (3, 70)) for line in sure[:20]]
        ink, paper = np.median(shades, axis=0)
        if paper - ink < 100:
            return lines
        wiped = palest.point(
            np.interp(range(256), (ink, ink + 0.55 * (paper - ink)), (0, 255)).astype(int).tolist()
        )
        wiped = wiped.convert("RGB")
        usual = median(line.height for line in sure)
        level = [line for line in lines if line.height < 2 * usual or abs(line.angle) < 0.1]
        quads = [
            q
            for q in find_lines(wiped, self._networks)[0]
            if all(_shared(q, k.corners) < 0.75 for k in sure if k in level)
        ]
        for new in self._read_all(wiped, quads):
            old = [
                line
                for line in level
                if _shared(line.corners, new.corners) > 0.3 or _shared(new.corners, line.corners) > 0.3
            ]
            if (
                new.height < 2 * usual
                and new.whole
                and new.score > SURE
                and _weight([new]) > _weight(old) + 0.5
            ):
                lines = [line for line in lines if line not in old] + [new]
        return lines


def _are_plainly_upright(longest: Sequence[Line]) -> bool:
    """One line, such as 9999, may read well either way up. Several do not."""
    level = [line.score for line in longest if abs(line.angle) < math.pi / 4 and line.length > line.height]
    return len(level) == LINES_THAT_TELL_THE_TURN and mean(level) > PLAIN


def _mostly_sure(lines: Sequence[Line]) -> bool:
    return mean(line.score > SURE for line in lines) > 0.5


def _letters(boxes: Sequence[Line]) -> float:
    return sum(box.length / box.height for box in boxes)


def _weight(lines: Sequence[Line]) -> float:
    return sum(len(line.text.replace(" ", "")) * line.score**4 for line in lines if line.whole)


def _shared(one: Corners, other: Corners) -> float:
    """The share of the first's upright box that lies in the other's."""
    inside = np.minimum(one.max(axis=0), other.max(axis=0)) - np.maximum(one.min(axis=0), other.min(axis=0))
    return float(math.prod(inside.clip(0)) / max(1, math.prod(np.ptp(one, axis=0))))


def check(name: str) -> None:
    ppocr.compiled()


def load(name: str, device: str) -> BundledReader:
    return BundledReader()
