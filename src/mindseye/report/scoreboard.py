"""Models and strategies against data sets, in the shape of the visual-thoughts paper's Table 1."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from statistics import fmean
from typing import NamedTuple

from mindseye.core.units import Unit
from mindseye.io.terminal import Table
from mindseye.report.sections import Section
from mindseye.verdict import wording


@dataclass(frozen=True)
class Cell:
    """Scores are shares, and the cost is that of one item."""

    score: float | None = None
    low: float | None = None
    high: float | None = None
    n: int = 0
    errors: int = 0
    cost: float | None = None
    unit: Unit | None = None
    published: float | None = None


class Column(NamedTuple):
    data: str
    part: str | None = None
    """A category, or None for the whole set."""


MEAN = Column("mean")


@dataclass(frozen=True, eq=False)
class Row:
    model: str
    strategy: str
    cells: Mapping[Column, Cell]
    """It may hold its own `MEAN`."""

    @property
    def is_quoted(self) -> bool:
        """Whether it was not run here, and has only published figures."""
        cells = self.cells.values()
        return not any(one.n or one.errors for one in cells) and any(one.published for one in cells)


class Best(str):
    """A figure that is the best of its column. Each format marks it in its own way."""


class Detail(str):
    """Text that belongs to the figure above it, and may be set smaller."""


@dataclass(frozen=True)
class Scoreboard:
    columns: Sequence[Column]
    rows: Sequence[Row]
    notes: Sequence[str] = ()
    mean: bool = True
    """Whether several data sets get their mean. They must have no items in common."""

    @cached_property
    def shown(self) -> list[Column]:
        """The mean comes first, since it is what a narrow screen must show."""
        return [MEAN, *self.columns] if self.mean and len(self._averaged) > 1 else list(self.columns)

    def headings(self) -> list[tuple[str, list[Column]]]:
        return [(data, list(own)) for data, own in groupby(self.shown, key=lambda column: column.data)]

    def cell(self, row: Row, column: Column) -> Cell:
        if column is MEAN:
            return row.cells.get(MEAN) or _mean([row.cells.get(one, Cell()) for one in self._averaged])
        return row.cells.get(column, Cell())

    def items(self, column: Column) -> int:
        return self._items[column]

    def standings(self, column: Column) -> dict[Row, float]:
        """The best first. An item that a row lacks counts as wrong, so that no row leads by having fewer."""
        items, cells = self.items(column), {row: self.cell(row, column) for row in self.rows}
        found = {
            row: round(one.score * one.n / items, 9) for row, one in cells.items() if one.score is not None
        }
        return dict(sorted(found.items(), key=lambda one: -one[1]))

    @cached_property
    def best(self) -> dict[Column, list[Row]]:
        """None in a column where no row is behind."""
        found = {}
        for column in self.shown:
            standings = self.standings(column)
            highest = max(standings.values(), default=0)
            leaders = [row for row, standing in standings.items() if standing == highest]
            found[column] = leaders if len(leaders) < len(standings) else []
        return found

    def figure(self, row: Row, column: Column) -> str:
        score = self.cell(row, column).score
        text = "-" if score is None else f"{100 * score:.1f}"
        return Best(text) if row in self.best[column] else text

    def details(self, row: Row, column: Column) -> dict[str, str]:
        """By label, and empty where there is nothing to say."""
        one = self.cell(row, column)
        return {
            "95% interval": "" if one.low is None else wording.interval(one.low, one.high),
            "n": f"{one.n:,}" if one.n and one.n != self.items(column) else "",
            "errors": f"{one.errors:,}" if one.errors else "",
            "cost": "" if one.cost is None else wording.item_cost(one.cost, one.unit),
            "published": "" if one.published is None else f"{100 * one.published:.2f}",
        }

    def legend(self, mark: str) -> Iterator[str]:
        """`mark` is what the format calls its mark of the best."""
        on = f" on {self._title(self.shown[0])}" if len(self.shown) == 1 else ""
        yield f"Scores{on} are in per cent, and n is the number of items that were scored."
        if units := {one.unit for row in self.rows for one in row.cells.values() if one.cost is not None}:
            priced = ", and money is for 1,000 items" * ("money" in units)
            yield f"Costs are means for one item{priced}."
        if any(self.best.values()):
            lacking = ", if errors and missing items count as wrong" * ("n" in self._labels)
            yield f"{mark} marks the highest score of a column{lacking}. It is not a test of significance."
        if self.shown[0] is MEAN:
            weighed = "data set" if all(one.part is None for one in self._averaged) else "column"
            yield f"The mean gives each {weighed} the same weight."

    def table(self) -> Table:
        """The details stand beside the figures of one column, and below those of several."""
        rows = []
        if len(self.shown) == 1:
            [column] = self.shown
            labels = list(dict.fromkeys(["95% interval", "n", *self._labels]))
            for row in self.rows:
                details = self.details(row, column) | {"n": f"{self.cell(row, column).n:,}"}
                figures = [self.figure(row, column), *(details[label] or "-" for label in labels)]
                rows.append([row.model, row.strategy, *figures])
            return Table(["model", "strategy", "score", *labels], rows, (0, 1))
        rows.append(["", Detail("n"), *(Detail(f"{self.items(column):,}") for column in self.shown)])
        for row, above in zip(self.rows, [None, *self.rows], strict=False):
            model = "" if above and above.model == row.model else row.model
            if row.is_quoted:
                published = (self.details(row, column)["published"] or "-" for column in self.shown)
                rows.append([model, f"{row.strategy} (published)", *published])
                continue
            rows.append([model, row.strategy, *(self.figure(row, column) for column in self.shown)])
            for label in self._labels:
                if any(texts := [self.details(row, column)[label] for column in self.shown]):
                    rows.append(["", Detail(f"  {label}"), *map(Detail, texts)])
        return Table(["model", "strategy", *map(self._title, self.shown)], rows, (0, 1))

    def section(self) -> Section:
        """For plain text, where a word is the mark."""
        table = self.table()
        rows = [[f"best {one}" if isinstance(one, Best) else one for one in row] for row in table.rows]
        notes = [" ".join(self.legend('"best"')), *self.notes]
        return Section("accuracy", "Scores", Table(table.header, rows, table.text_columns), notes)

    def _title(self, column: Column) -> str:
        if column.part is None:
            return column.data
        return (
            column.part if len({one.data for one in self.columns}) == 1 else f"{column.data}: {column.part}"
        )

    @cached_property
    def _items(self) -> dict[Column, int]:
        return {one: max((self.cell(row, one).n for row in self.rows), default=0) for one in self.shown}

    @cached_property
    def _averaged(self) -> list[Column]:
        """Each data set's whole, or its parts where only they are shown."""
        return [one for one in self.columns if one.part is None or Column(one.data) not in self.columns]

    @cached_property
    def _labels(self) -> list[str]:
        every = [self.details(row, column) for row in self.rows for column in self.shown]
        return [label for label in (every[0] if every else ()) if any(one[label] for one in every)]


def _mean(cells: Sequence[Cell]) -> Cell:
    """The margins of independent sets add in squares, each side apart (Zou and Donner, 2008)."""

    def mean(values: Sequence[float | None]) -> float | None:
        known = [value for value in values if value is not None]
        return fmean(known) if len(known) == len(cells) else None

    published = mean([one.published for one in cells])
    if (score := mean([one.score for one in cells])) is None:
        return Cell(published=published)
    below = math.hypot(*((one.score or 0) - (one.low or 0) for one in cells)) / len(cells)
    above = math.hypot(*((one.high or 1) - (one.score or 0) for one in cells)) / len(cells)
    cost = mean([one.cost for one in cells]) if len({one.unit for one in cells}) == 1 else None
    n, errors = sum(one.n for one in cells), sum(one.errors for one in cells)
    return Cell(score, score - below, score + above, n, errors, cost, cells[0].unit, published)
