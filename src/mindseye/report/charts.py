"""Lays a chart out as lines, dots and texts, which a page and a paper's figure both only copy."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from mindseye.report.privacy import without_paths

Point = tuple[float, float]
Rectangle = tuple[float, float, float, float]
_LEFT, _RIGHT, _TOP, _BOTTOM = 46, 14, 28, 46
_LETTER_WIDTH, _LINE_HEIGHT = 8, 15
_LONGEST_LABEL = 24


@dataclass(frozen=True)
class Mark:
    x: float
    y: float
    title: str
    interval: tuple[float, float] | None = None
    label: str = ""
    ring: bool = False


@dataclass(frozen=True)
class Series:
    style: str
    """CSS classes, which give the colour and the dashes."""
    marks: Sequence[Mark]


@dataclass(frozen=True)
class Axis:
    title: str
    show: Callable[[float], str]
    may_be_log: bool = False
    includes_zero: bool = False
    limit: float = math.inf


@dataclass(frozen=True)
class Shape:
    """A line through several points. At one point it is a dot if it has a radius, or else a text."""

    style: str
    points: Sequence[Point]
    text: str = ""
    radius: int = 0
    anchor: str = "start"


def _round_ticks(low: float, high: float, count: int) -> list[float]:
    """At most about `count` round numbers between `low` and `high`."""
    least = (high - low) / count
    power = 10 ** math.floor(math.log10(least))
    step = next(power * factor for factor in (1, 2, 2.5, 5, 10, 20) if power * factor >= least)
    return [step * index for index in range(math.ceil(low / step), math.floor(high / step) + 1)]


class Scale:
    def __init__(self, axis: Axis, values: Sequence[float], start: float, end: float, ticks: int) -> None:
        values = [*values, 0.0] if axis.includes_zero else values
        low, high = min(values), max(values)
        log = axis.may_be_log and low > 0 and high / low > 8
        self._warp: Callable[[float], float] = math.log10 if log else float
        if log:
            low, high = low / 1.25, high * 1.25
            powers = range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
            for factors in ((1, 2, 5), (1, 3), (1,)):
                steps = [factor * 10.0**power for power in powers for factor in factors]
                steps = [step for step in steps if low <= step <= high]
                if len(steps) <= ticks + 1:
                    break
        else:
            margin = max((high - low) * 0.08, abs(high) * 0.01) or 0.1
            low, high = low - margin, high + margin
            steps = [step for step in _round_ticks(low, high, ticks) if abs(step) <= axis.limit]
        self._low, self._span = self._warp(low), self._warp(high) - self._warp(low)
        self.start, self.end = start, end
        self.title = axis.title + (" (log scale)" if log else "")
        self.ticks = [(self(step), axis.show(step), step == 0) for step in steps]

    def thin_out(self) -> None:
        """Drops ticks of a level axis until their texts do not overprint."""
        while any(
            b - a < (len(one) + len(other)) * 3.6 + 6 for (a, one, _), (b, other, _) in pairwise(self.ticks)
        ):
            self.ticks = self.ticks[::2]

    def __call__(self, value: float) -> float:
        return round(self.start + (self._warp(value) - self._low) / self._span * (self.end - self.start), 1)


class Plot:
    def __init__(self, series: Sequence[Series], x: Axis, y: Axis, width: int, height: int) -> None:
        self.series, self.width, self.height = series, width, height
        marks = [mark for one in series for mark in one.marks]
        heights = [value for mark in marks for value in (mark.y, *(mark.interval or ()))]
        self.x = Scale(x, [mark.x for mark in marks], _LEFT, width - _RIGHT, max(5, width // 110))
        self.x.thin_out()
        self.y = Scale(y, heights, height - _BOTTOM, _TOP, 8)
        self._taken: list[Rectangle] = [
            (self.x(mark.x) - 6, self.y(mark.y) - 6, self.x(mark.x) + 6, self.y(mark.y) + 6) for mark in marks
        ]
        self._on_lines = [point for one in series for point in self._line_points(one)]
        labelled = ((mark, one.style) for one in series for mark in one.marks if mark.label)
        self._labels = [shape for mark, style in labelled for shape in self._label(mark, style)]

    def shapes(self) -> Iterator[Shape]:
        """From the back to the front."""
        x, y = self.x, self.y
        for place, text, zero in y.ticks:
            yield Shape("grid zero" if zero else "grid", [(x.start, place), (x.end, place)])
            yield Shape("axis", [(x.start - 7, place + 4)], text, anchor="end")
        for place, text, _ in x.ticks:
            yield Shape("grid", [(place, y.start), (place, y.end)])
            yield Shape("axis", [(place, y.start + 17)], text, anchor="middle")
        yield Shape("axis", [(0, 13)], y.title)
        yield Shape("axis", [((x.start + x.end) / 2, self.height - 6)], x.title, anchor="middle")
        for series in reversed(self.series):
            if line := self._line_points(series):
                yield Shape(series.style, line)
            for mark in series.marks:
                if mark.interval:
                    yield Shape(f"{series.style} interval", [(x(mark.x), y(end)) for end in mark.interval])
                if mark.ring:
                    yield Shape(f"{series.style} ring", [(x(mark.x), y(mark.y))], mark.title, 11)
                yield Shape(series.style, [(x(mark.x), y(mark.y))], mark.title, 6 if mark.interval else 3)
        yield from self._labels

    def _line_points(self, series: Series) -> list[Point]:
        """In short pieces, since what is straight in cost is curved on a log scale."""
        points = []
        for a, b in pairwise(series.marks):
            pieces = 1 + int(abs(self.x(b.x) - self.x(a.x)) / 20)
            shares = [piece / pieces for piece in range(pieces + 1)]
            points += [(self.x(a.x + (b.x - a.x) * s), self.y(a.y + (b.y - a.y) * s)) for s in shares]
        return points

    def _label(self, mark: Mark, style: str) -> Iterator[Shape]:
        """At the nearest spot beside the mark that is inside the plot and covers no mark or other label."""
        text = without_paths(mark.label)
        text = text if len(text) <= _LONGEST_LABEL else f"{text[:11]}…{text[-12:]}"
        x, y, width = self.x(mark.x), self.y(mark.y), len(text) * _LETTER_WIDTH
        gap = 14 if mark.ring else 9
        rises = [sign * step * _LINE_HEIGHT * 0.6 for step in range(12) for sign in (-1, 1)]
        spots = [
            (left, y + rise - _LINE_HEIGHT / 2, left + width, y + rise + _LINE_HEIGHT / 2)
            for rise in rises
            for left in (x + gap, x - gap - width)
        ]
        left, top, right, bottom = spot = min(spots, key=lambda spot: self._clashes(spot, y))
        self._taken.append(spot)
        middle = round((top + bottom) / 2, 1)
        if abs(middle - y) > 12:
            yield Shape(f"{style} leader", [(x, y), (round(left if left > x else right, 1), middle)])
        yield Shape(f"{style} label", [(round(left, 1), middle + 4)], text)

    def _clashes(self, spot: Rectangle, y_of_mark: float) -> float:
        left, top, right, bottom = spot
        outside = left < _LEFT or right > self.width or top < _TOP - 8 or bottom > self.height - _BOTTOM
        covered = sum(left < r and right > lf and top < b and bottom > t for lf, t, r, b in self._taken)
        crossed = any(left < x < right and top < y < bottom for x, y in self._on_lines)
        # Crossing a line is as bad as lying 20 pixels further off.
        return 1e4 * outside + 1e3 * covered + 20 * crossed + abs((top + bottom) / 2 - y_of_mark)


@dataclass(frozen=True)
class Chart:
    series: Sequence[Series]
    x: Axis
    y: Axis

    @classmethod
    def of(cls, series: Sequence[Series], x: Axis, y: Axis) -> "Chart | None":
        return cls(drawn, x, y) if (drawn := [one for one in series if one.marks]) else None

    def plots(self) -> dict[str, Plot]:
        """One for wide screens and one for phones, so that text is legible on both."""
        sizes = {"wide": (640, 360), "narrow": (350, 340)}
        return {name: Plot(self.series, self.x, self.y, *size) for name, size in sizes.items()}
