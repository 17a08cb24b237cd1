"""CSV and TSV, with whichever separator makes sense of the header."""

import csv
import logging
from collections.abc import Iterable, Iterator
from contextlib import closing, suppress
from itertools import chain, islice
from pathlib import Path

from mindseye.errors import InputError
from mindseye.io.tables.grid import HEADER_SEARCH_ROWS, Cells, Header, find_header, rows_under
from mindseye.io.tables.lines import MAX_LINE_MIB, read_lines
from mindseye.io.tables.row import Row

log = logging.getLogger(__name__)
_SEPARATORS = ",;\t|"


def read_delimited(path: Path, expected: frozenset[str]) -> Iterator[Row]:
    # The limit is global to the process, and its default is less than one image in base64.
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_MIB * 2**20))
    with closing(read_lines(path)) as lines:
        top = list(islice(lines, HEADER_SEARCH_ROWS))
        separators = "\t" + _SEPARATORS if path.suffix.lower() == ".tsv" else _SEPARATORS
        headers = [(header, mark) for mark in separators if (header := _header(top, mark, expected))]
        if not headers:
            return
        header, separator = max(headers, key=lambda found: found[0].fit)
        grid = _records(chain(top[header.number - 1 :], lines), separator, header, path)
        yield from rows_under(header, grid, f"{path}, line", decimal_comma=separator == ";")


def _header(top: list[str], separator: str, expected: frozenset[str]) -> Header | None:
    grid: list[Cells] = []
    reader = csv.reader((line[:20_000] for line in top), delimiter=separator, skipinitialspace=True)
    number = 1
    with suppress(csv.Error):
        for cells in reader:
            grid.append((number, [cell.strip() or None for cell in cells]))
            number = reader.line_num + 1
    return find_header(grid, expected)


def _records(lines: Iterable[str], separator: str, header: Header, path: Path) -> Iterator[Cells]:
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    number, named = header.number, len(header.names)
    first_line_by_length: dict[int, int] = {}
    try:
        header_length = len(next(reader))
        number += reader.line_num
        for record in reader:
            cells = [cell.strip() or None for cell in record]
            if any(cells):
                first_line = first_line_by_length.setdefault(len(cells), number)
                # A stray separator can push just a blank off the end. That shows as a row unlike the rest.
                uneven = len(first_line_by_length) > 1 and max(first_line_by_length) > header_length
                if uneven or any(cells[named:]):
                    length = max(first_line_by_length) if uneven else len(cells)
                    raise InputError(
                        f"{path}, line {first_line_by_length[length] if uneven else number}: the row has "
                        f"{length} cells, but the header on line {header.number} names {named}. Put double "
                        f"quotes around a cell that holds {separator!r}, or name the extra column."
                    )
                if first_line == number and len(cells) < named:
                    log.warning(
                        "%s, line %d: the row has %d of %d cells. The last columns are taken as empty.",
                        *(path, number, len(cells), named),
                    )
                yield number, cells
            number = header.number + reader.line_num
    except csv.Error as error:
        raise InputError(
            f"{path}, line {number}: the quotes do not pair up ({error}). "
            'Put double quotes around the whole cell, and write a quote inside it as "".'
        ) from error
