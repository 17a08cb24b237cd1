"""Rows as CSV, JSON Lines, xlsx or Parquet. Text stays text in a spreadsheet."""

import csv
import json
from collections.abc import Iterable, Mapping
from itertools import islice
from pathlib import Path
from typing import Any, TextIO

from mindseye.io.files import replacing
from mindseye.io.text import inert, printable

Rows = Iterable[Mapping[str, Any]]
Columns = Mapping[str, str]
"""Each with its type in Parquet: string, double, int64 or bool."""
KINDS = ("csv", "xlsx", "jsonl", "parquet")


def write_rows(rows: Rows, columns: Columns, out: Path, kind: str) -> None:
    with replacing(out) as path:
        if kind in ("xlsx", "parquet"):
            (_write_workbook if kind == "xlsx" else _write_parquet)(rows, columns, path)
            return
        # Excel reads a file as UTF-8 only if it starts with the byte-order mark.
        encoding = "utf-8-sig" if kind == "csv" else "utf-8"
        with path.open("w", encoding=encoding, errors="replace", newline="") as stream:
            write_text(rows, columns, stream, kind)


def write_text(rows: Rows, columns: Columns, stream: TextIO, kind: str) -> None:
    if kind != "csv":
        stream.writelines(json.dumps(row) + "\n" for row in rows)
        return
    writer, on_screen = csv.writer(stream), stream.isatty()
    writer.writerow(map(inert, columns))
    for row in rows:
        cells = [inert(row[column]) for column in columns]
        writer.writerow([printable(cell) if on_screen and isinstance(cell, str) else cell for cell in cells])


def _write_workbook(rows: Rows, columns: Columns, path: Path) -> None:
    import openpyxl
    from openpyxl.cell import WriteOnlyCell
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE

    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet("answers")

    def cell(value: Any) -> Any:
        if not isinstance(value, str):
            return value
        made = WriteOnlyCell(sheet, ILLEGAL_CHARACTERS_RE.sub(lambda mark: printable(mark[0]), value))
        made.data_type, made.number_format = "s", "@"
        return made

    sheet.append(list(map(cell, columns)))
    for row in rows:
        sheet.append([cell(row[column]) for column in columns])
    with path.open("wb") as stream:
        book.save(stream)


def _write_parquet(rows: Rows, columns: Columns, path: Path) -> None:
    import pyarrow
    import pyarrow.parquet

    schema = pyarrow.schema([(name, pyarrow.type_for_alias(kind)) for name, kind in columns.items()])
    remaining = iter(rows)
    with path.open("wb") as stream, pyarrow.parquet.ParquetWriter(stream, schema) as writer:
        while batch := list(islice(remaining, 10_000)):
            writer.write_table(pyarrow.Table.from_pylist(batch, schema))
