"""Putting lines of text in the order in which a person reads them."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from statistics import median

import numpy as np
from numpy.typing import NDArray

# Columns of lines this long are prose, which is read down. Shorter ones are a table, which is read across.
PROSE_CHARACTERS = 24
LEAST_PROSE_ROWS = 3


@dataclass(frozen=True, eq=False)
class Line:
    text: str
    score: float
    corners: NDArray[np.float64]
    """[4, (x, y)] in pixels, clockwise from the top left."""


@dataclass(frozen=True)
class _Placed:
    """A line on the page as it would lie if the page were level."""

    line: Line
    left: float
    right: float
    middle: float
    height: float


def in_rows(lines: Sequence[Line]) -> list[list[Line]]:
    """Lines that stand side by side, as a label and its value do, share a row."""
    rows = _rows(_levelled(lines))
    return [[placed.line for placed in row] for row in _columns_in_turn(rows)]


def _levelled(lines: Sequence[Line]) -> list[_Placed]:
    # Long lines tell the tilt best, so each counts by its length.
    along = sum((line.corners[1] - line.corners[0] for line in lines), np.zeros(2))
    tilt = math.atan2(along[1], along[0])
    turn = np.array([[math.cos(tilt), -math.sin(tilt)], [math.sin(tilt), math.cos(tilt)]])
    placed = []
    for line in lines:
        x, y = (line.corners @ turn).T
        placed.append(_Placed(line, x.min(), x.max(), y.mean(), math.dist(*line.corners[[0, 3]])))
    return placed


def _rows(lines: Sequence[_Placed]) -> list[list[_Placed]]:
    rows: list[list[_Placed]] = []
    for line in sorted(lines, key=lambda line: line.middle):
        first = rows[-1][0] if rows else None
        if first and line.middle - first.middle < min(line.height, first.height) / 2:
            rows[-1].append(line)
        else:
            rows.append([line])
    return [sorted(row, key=lambda line: line.left) for row in rows]


def _columns_in_turn(rows: list[list[_Placed]]) -> Iterator[list[_Placed]]:
    while rows:
        count, columns = _side_by_side(rows)
        lengths = (median(len(placed.line.text) for placed in column) for column in columns)
        if count >= LEAST_PROSE_ROWS and min(lengths) >= PROSE_CHARACTERS:
            yield from (row for column in columns for row in _rows(column))
        else:
            yield from rows[:count]
        rows = rows[count:]


def _side_by_side(rows: Sequence[list[_Placed]]) -> tuple[int, list[list[_Placed]]]:
    """How many rows from the top have a clear gap down all of them, and the columns that it parts."""
    count, columns = 1, _columns(rows[0])
    while count < len(rows):
        longer = _columns([*(line for column in columns for line in column), *rows[count]])
        if len(longer) < 2:
            break
        count, columns = count + 1, longer
    return count, columns


def _columns(lines: Sequence[_Placed]) -> list[list[_Placed]]:
    columns: list[list[_Placed]] = []
    reach = -math.inf
    for line in sorted(lines, key=lambda line: line.left):
        if line.left > reach:
            columns.append([])
        columns[-1].append(line)
        reach = max(reach, line.right)
    return columns
