"""Sheets of file names and labels, such as those that `predict` writes and a person corrects."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from mindseye.core.field_reading import question_about
from mindseye.core.fields import ANSWER, FieldSpec, FieldType
from mindseye.core.options import DataOptions
from mindseye.datasets.asked_fields import json_object
from mindseye.datasets.cells import unflatten
from mindseye.datasets.choices import choices_of
from mindseye.datasets.columns import check_mapping, columns_by_field, remap
from mindseye.datasets.corrections import (
    Asked,
    Entry,
    content_of,
    entries_in,
    fields_in,
    is_one_page,
    is_predicted,
    is_ticked,
    stamp_of,
)
from mindseye.datasets.pictures import names_an_image
from mindseye.datasets.spelling import Spelling
from mindseye.datasets.table import Table
from mindseye.errors import InputError
from mindseye.io.pages import PAGED_SUFFIXES, split_pages
from mindseye.io.tables import CSV_SUFFIXES, Row, column_name
from mindseye.io.text import as_typed

log = logging.getLogger(__name__)

FILE_COLUMNS = ("file", "path", "file_path")
NOT_THERE = "Not answerable"
"""The gold answer of a checked row that is empty. Grading takes any reply that says so."""


class Labels:
    """Fills in rows from the question, the choices and the fields that were given for all of them."""

    def __init__(self, table: Table, first: Row, options: DataOptions, *, graded: bool) -> None:
        self._table, self._graded, self._mapping = table, graded, check_mapping(options.columns)
        self._seen: dict[str, int] = {}
        self._is_sheet = is_predicted(first)
        self._day_first = options.day_first
        self._is_csv = table.path.suffix.lower() in CSV_SUFFIXES
        self._spelling = Spelling(lambda: (remap(row, self._mapping) for row in table.rows()), options)
        self.asked = Asked(question=options.question, specs=options.fields, choices=options.choices)

    def complete(self, rows: Iterable[Row]) -> Iterator[Row]:
        """Only those that are labels, if the data is to be graded."""
        if self._is_sheet:
            rows = self._corrected(list(rows))
        elif self._graded:
            rows = self._ticked(rows)
        for row in rows:
            yield row if "example" in row.values else self._complete(remap(row, self._mapping))

    def _corrected(self, rows: Sequence[Row]) -> Iterator[Row]:
        stamp = next(filter(None, map(stamp_of, rows)), None)
        known = stamp and Asked.beside(self._table.path, stamp.asked)
        known = known or Asked(specs=tuple(FieldSpec(name=name) for name in fields_in(rows)))
        given = self.asked.with_types_of(known.specs)
        self.asked = known.model_copy(update={name: value for name, value in given if value})
        columns = {spec.name: spec for spec in (*known.columns, *self.asked.specs)}
        specs = list(columns.values()) if self._graded else ()
        entries = entries_in(self._table.path, rows, specs, self._day_first)
        if self._graded and "checked" in rows[0].values:
            entries = [entry for entry in entries if entry.checked]
            self._note_unchecked(len(entries), len(rows))
        for entry in entries:
            row = entry.row
            labelled = any(entry.values.values()) or entry.checked
            if self._graded and not labelled and row.text("status") == "error":
                log.warning("%s: left out, since it has an error and no label.", row.where)
            elif self._graded and self._is_outdated(entry):
                log.warning("%s: left out, since its file has changed since it was answered.", row.where)
            elif row.get("file") or row.get("status"):
                cells = {name: as_typed(cell) for name, cell in row.values.items()}
                cells |= {column_name(name): value for name, value in entry.values.items()}
                is_open_question = self._graded and not (self.asked.specs or self.asked.choices)
                if is_open_question and entry.checked and not entry.values[ANSWER]:
                    cells[ANSWER] = NOT_THERE
                yield replace(row, values=cells)

    def _is_outdated(self, entry: Entry) -> bool:
        if entry.content and entry.stamp and not entry.stamp.item:
            name, _ = split_pages(str(as_typed(entry.row.get("file"))))
            with suppress(OSError):  # A file that is gone is reported when it is read.
                return not content_of(self._table.path.parent / name).startswith(entry.content)
        return False

    def _ticked(self, rows: Iterable[Row]) -> Iterator[Row]:
        kept = seen = 0
        for row in rows:
            has_ticks = row.values.keys() >= {"file", "checked"} and "checked" not in self.asked.names
            seen += 1
            if not has_ticks or is_ticked(row):
                kept += 1
                yield row
        self._note_unchecked(kept, seen)

    def _note_unchecked(self, checked: int, rows: int) -> None:
        if rows and not checked:
            raise InputError(
                f"{self._table.path} has no checked row, and only those are labels. "
                "Correct the rows that are wrong, and write x under `checked` in those that are right."
            )
        if checked < rows:
            log.warning(
                "%s: %d of %d rows are checked, and only those are labels.", self._table.path, checked, rows
            )

    def _complete(self, row: Row) -> Row:
        asked, values = self.asked, dict(row.values)
        if asked.specs and self._graded:
            gold = self._gold(row)
            columns = set(map(column_name, asked.names))
            values = {name: cell for name, cell in values.items() if name not in columns}
            # In a row that a person has checked, an empty cell says that the field is absent.
            labelled = any(one is not None for one in gold.values()) or "checked" in row.values
            values[ANSWER] = gold if gold and labelled else None
        elif self._graded and self._is_csv and not (asked.choices or choices_of(row)):
            values |= {name: self._label(row, name) for name in columns_by_field(tuple(values))[ANSWER][:1]}
        found = columns_by_field(tuple(values))
        question = asked.question or (asked.specs and not found["question"] and question_about(asked.names))
        if question:
            values = {name: cell for name, cell in values.items() if name not in found["question"]}
            values["question"] = question
        if asked.choices:
            values["choices"] = list(asked.choices)
        return self._with_file(replace(row, values=values), for_all=bool(question))

    def _gold(self, row: Row) -> dict[str, Any]:
        """From a column for each field, or else from an answer that is an object."""
        names = self.asked.names
        if not (absent := [name for name in names if column_name(name) not in row.values]):
            return {spec.name: self._field(row, spec) for spec in self.asked.specs}
        cells = [row.get(name) for name in columns_by_field(tuple(row.values))[ANSWER][:1]]
        if cells == [None]:
            return {}
        given = {column_name(key): one for cell in cells for key, one in (json_object(cell) or {}).items()}
        if gold := {name: given[column_name(name)] for name in names if column_name(name) in given}:
            return gold
        known = ", ".join(given or row.values)
        raise row.error(f"there is no column {absent[0]!r} for --fields. The columns are: {known}.")

    def _field(self, row: Row, spec: FieldSpec) -> Any:
        cell = row.get(column_name(spec.name))
        if (spec.many or spec.parts) and isinstance(whole := unflatten(cell), list | dict):
            return whole
        return self._label(row, column_name(spec.name), spec.type)

    def _label(self, row: Row, column: str, kind: FieldType | None = None) -> str | None:
        """What `predict` wrote is as it was meant. Only what a person typed can be damaged."""
        stamp = stamp_of(row) if self._is_sheet else None
        has_lost_its_type = self._is_csv or (kind == "date" and bool(row.origin.worksheet))
        if not has_lost_its_type or (stamp and row.text(column) in stamp.values.values()):
            return row.text(column)
        return self._spelling.label(row, column, kind)

    def _with_file(self, row: Row, *, for_all: bool) -> Row:
        """With one question for all, the file names the item, so the sheet may be sorted or added to."""
        found = columns_by_field(tuple(row.values))
        own = [name for name in FILE_COLUMNS if name in row.values and not found["images"]]
        own = [name for name in own if for_all or self._is_sheet or names_an_image(row.values[name])]
        column = next(iter(own or (found["images"] if for_all else ())), None)
        if column is not None and for_all and row.get(column) is None and len(found["images"]) < 2:
            raise row.error(f"column {column!r} is empty. Name the row's file, or remove the row.")
        if column is None or not isinstance(name := row.get(column), str):
            return row
        page = row.text("page") if is_one_page(row, stamp_of(row) if self._is_sheet else None) else None
        if page and name.lower().endswith(PAGED_SUFFIXES):
            name += f"#page={page.removesuffix('.0')}"
            if split_pages(name)[1] is None:
                raise row.error(f"the page is {page!r}. Give its number, from 1, or a range such as 2-5.")
        values = {key: cell for key, cell in row.values.items() if key != column} | {"images": name}
        if for_all and not found["id"] and len(name) < 1000:
            self._seen[name] = self._seen.get(name, 0) + 1
            values["id"] = name if self._seen[name] == 1 else f"{name} ({self._seen[name]})"
        return replace(row, values=values)
