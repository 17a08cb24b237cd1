"""Writing our cells into the sheet, around whatever else a person has put there."""

import csv
import re
import warnings
from bisect import bisect
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from itertools import count, pairwise
from pathlib import Path
from typing import Any
from urllib.parse import quote
from zipfile import BadZipFile

from mindseye.core.fields import ANSWER, FieldSpec
from mindseye.datasets.corrections import EVIDENCE_SUFFIX, STAMP
from mindseye.io.files import ChangedMeanwhile, Version, replacing, version_of
from mindseye.io.tables import column_name
from mindseye.io.tables.row import Origin
from mindseye.io.tables.writing import csv_cells, fill_cell, write_rows
from mindseye.io.text import as_typed
from mindseye.sheet.rows import Line
from mindseye.sheet.sheet import Sheet

TINT = "FFFFE699"
_PARQUET_TYPES = {"page": "int64", "confidence": "double", "review": "bool", "checked": "bool"}
_WIDTHS = (9, 45)
_DIGITS = 15
# With no format, LibreOffice shows 1 and 0.
_BOOLEAN = '"TRUE";"TRUE";"FALSE"'


@dataclass(frozen=True)
class Table:
    """What to write."""

    columns: Sequence[str]
    specs: Sequence[FieldSpec]
    lines: Sequence[Line]
    dropped: Sequence[int] = ()
    """The numbers of the rows that go."""
    is_new: bool = False
    """Whether the sheet was begun in this run, so that its columns are still fitted to their cells."""


def save(sheet: Sheet, table: Table, read: Version | None) -> tuple[list[dict[str, Any]], Version | None]:
    """Gives the rows as JSON Lines holds them, and the file's new version.

    If the file is no longer as it was `read`, it is left alone, and `ChangedMeanwhile` is raised.
    """
    columns, lines = table.columns, table.lines
    records = [_record(line, [*columns, "cells"]) for line in lines]
    # What a link leads to is replaced whole, too.
    path = sheet.path.resolve() if sheet.path.is_symlink() and sheet.path.is_file() else sheet.path
    try:
        with replacing(path) as draft:
            if sheet.kind == "csv":
                _save_csv(draft, _Grid(columns, lines), lines)
            elif sheet.kind == "xlsx":
                _Workbook(path, _Grid(columns, lines), table.specs).save(draft, table)
            else:
                _save_records(draft, sheet.kind, columns, records)
            written = version_of(draft)
            if draft != path and version_of(path) != read:
                raise ChangedMeanwhile
    except (BadZipFile, KeyError):  # A workbook that is being saved just now.
        if version_of(path) == read:
            raise
        raise ChangedMeanwhile from None
    return records, written


def _save_records(path: Path, kind: str, columns: Sequence[str], records: Sequence[dict[str, Any]]) -> None:
    own = dict.fromkeys(name for record in records for name in record if name != "cells")
    types = {name: _PARQUET_TYPES.get(name, "string") if name in columns else None for name in own}
    write_rows(
        records if kind == "jsonl" else [dict.fromkeys(own) | one for one in records], types, path, kind
    )


def _record(line: Line, columns: Sequence[str]) -> dict[str, Any]:
    origin = line.before.origin if line.before else Origin((), ())
    ours = {name: line.cells.get(name) for name in columns if line.cells}
    taken = set(map(column_name, ours))
    pairs = zip(origin.headings, origin.cells, strict=False)
    return ours | {str(name): cell for name, cell in pairs if name and column_name(str(name)) not in taken}


class _Grid:
    """The columns stay where they are, and ours that are missing go after them."""

    def __init__(self, columns: Sequence[str], lines: Sequence[Line]) -> None:
        origins = [line.before.origin for line in lines if line.before]
        self.origin = origins[0] if origins else None
        filled = (at + 1 for one in origins for at, cell in enumerate(one.cells) if cell is not None)
        self.headings = list(self.origin.headings) if self.origin else []
        width = max([*filled, *(at + 1 for at, one in enumerate(self.headings) if one)], default=0)
        self.headings = [*self.headings, *[None] * width][:width]
        names = [column_name(str(one or "")) for one in self.headings]
        self.added = [name for name in columns if column_name(name) not in names]
        self.headings += self.added
        names += map(column_name, self.added)
        self.places = {name: names.index(column_name(name)) for name in columns}


def _save_csv(path: Path, grid: _Grid, lines: Sequence[Line]) -> None:
    # Excel reads a file as UTF-8 only if it starts with the byte-order mark.
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(csv_cells(map(as_typed, grid.headings)))
        for line in lines:
            cells = list(map(as_typed, line.before.origin.cells)) if line.before else []
            cells = [*cells, *[None] * len(grid.headings)][: len(grid.headings)]
            for name, at in grid.places.items() if line.cells else ():
                cells[at] = line.cells.get(name)
            writer.writerow(csv_cells(cells))


class _Workbook:
    """It is changed in place, so that formulas, formats, notes and other worksheets stay."""

    def __init__(self, path: Path, grid: _Grid, specs: Sequence[FieldSpec]) -> None:
        import openpyxl

        self._grid, self._specs = grid, {spec.name: spec for spec in specs}
        if grid.origin:
            with warnings.catch_warnings(action="ignore"):
                self._book = openpyxl.load_workbook(path)
            self._sheet, self._top = self._book[grid.origin.worksheet], grid.origin.header_number
        else:
            self._book = openpyxl.Workbook()
            self._sheet, self._top = self._book.active, 1
            self._sheet.title = "answers"

    def save(self, path: Path, table: Table) -> None:
        sheet, lines = self._sheet, table.lines
        for merged in list(sheet.merged_cells.ranges):
            if merged.max_row > self._top:
                sheet.unmerge_cells(merged.coord)  # Only the first of merged cells can be written or moved.
        numbers = self._make_room(lines, table.dropped)
        for number, line in zip(numbers, lines, strict=True):
            for name, at in self._grid.places.items() if line.cells else ():
                self._fill(sheet.cell(number, at + 1), name, line)
        self._head(table.columns if table.is_new else self._grid.added, lines)
        with path.open("wb") as file:
            self._book.save(file)

    def _make_room(self, lines: Sequence[Line], dropped: Sequence[int]) -> list[int]:
        """Closes the gaps that dropped rows leave, and gives the number of each line's row."""
        sheet = self._sheet
        old = [line.before.origin.number for line in lines if line.before]
        last, right = max([self._top, *old, *dropped]), sheet.cell(self._top, sheet.max_column).column_letter
        for gaps, (gap, end) in enumerate(pairwise([*dropped, last + 1]), start=1):
            if end > gap + 1:
                sheet.move_range(f"A{gap + 1}:{right}{end - 1}", -gaps, translate=True)
        last -= len(dropped)
        if dropped:
            sheet.delete_rows(last + 1, len(dropped))
        new = count(last + 1)
        return [
            line.before.origin.number - bisect(dropped, line.before.origin.number)
            if line.before
            else next(new)
            for line in lines
        ]

    def _fill(self, cell: Any, name: str, line: Line) -> None:
        from openpyxl.styles import PatternFill

        value, spec = line.cells.get(name), self._specs.get(name)
        real, style = _real(value, spec) if spec else (value, "General")
        cell.number_format = _BOOLEAN if isinstance(value, bool) else style
        fill_cell(cell, real)
        if name in line.doubtful or (name == "review" and value):
            cell.fill = PatternFill("solid", fgColor=TINT)
        elif cell.fill.fgColor.rgb == TINT:
            cell.fill = PatternFill()
        if name == "evidence":
            is_ours = value and re.fullmatch(rf"[^/\\:]+{EVIDENCE_SUFFIX}/[\w.-]+", value)
            cell.hyperlink = quote(str(value)) if is_ours else None

    def _head(self, names: Sequence[str], lines: Sequence[Line]) -> None:
        from openpyxl.styles import Font

        for name in names:
            cell = fill_cell(self._sheet.cell(self._top, self._grid.places[name] + 1), name)
            cell.font = Font(name=cell.font.name, size=cell.font.size, bold=True)
            longest = max(len(str(one)) for one in (name, *(line.cells.get(name) or "" for line in lines)))
            column = self._sheet.column_dimensions[cell.column_letter]
            column.width = min(max(longest + 3, _WIDTHS[0]), _WIDTHS[1])
            column.hidden = name == STAMP or (name == ANSWER and name not in self._specs)
        self._sheet.freeze_panes = self._sheet.freeze_panes or f"A{self._top + 1}"
        if self._sheet.auto_filter.ref:
            self._sheet.auto_filter.ref = f"A{self._top}:{self._sheet.dimensions.partition(':')[2]}"


def _real(text: str | None, spec: FieldSpec) -> tuple[Any, str]:
    """A date or a number with its format, if the text is one in our form. Any other cell is for text."""
    kind = None if spec.many or spec.choices else spec.type
    if kind == "date" and (text is None or re.fullmatch(r"(?:19|2\d)\d\d-\d\d-\d\d", text)):
        with suppress(ValueError):
            return text and date.fromisoformat(text), "yyyy-mm-dd"
    if kind in ("money", "number", "integer"):
        if text is None:
            return None, "0.00" if kind == "money" else "General"
        if (number := re.fullmatch(r"-?(?:0|[1-9]\d*)(\.\d+)?", text)) and len(text) <= _DIGITS:
            return Decimal(text), "0" + re.sub(r"\d", "0", number[1] or "")
    return text, "@"
