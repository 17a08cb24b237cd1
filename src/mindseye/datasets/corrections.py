"""What a person has done to a sheet of `predict`.

Each row carries what was last written into it. So an edit is seen wherever the row or the sheet has moved,
and also in a copy that was open in a spreadsheet while `predict` ran.
"""

import hashlib
import json
import unicodedata
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

from pydantic import ConfigDict, Field, ValidationError

from mindseye import values
from mindseye.core.field_reading import question_about
from mindseye.core.fields import ANSWER, FieldSpec
from mindseye.core.record import Record, digest_of
from mindseye.datasets.asked_fields import json_object
from mindseye.datasets.pictures import names_an_image
from mindseye.datasets.retyping import FALSE, TRUE, is_retyped, settles, shown_day_first
from mindseye.datasets.spelling import refuse_damaged
from mindseye.io.tables import CSV_SUFFIXES, Row, cell_text, column_name
from mindseye.io.tables.row import Formatted, Unreadable
from mindseye.io.text import as_typed, storable

EVIDENCE_SUFFIX = "-evidence"
STORE = ".run"
STAMP = "mindseye"
"""The column that holds a row's `Stamp`."""
CONTENT_DIGITS = 12
UNKNOWN_QUESTION = "0-0"
"""In the stamps that `review` gives to a sheet which had none."""
REPLACED = "The file has changed since this row was checked. Correct the row, or delete it."
_TICKS = TRUE | {"yes", "y", "x", "1", "ok", "done", "checked", "ja", "oui", "sí", "si", *"✓✔☑✅"}
_NO_TICKS = FALSE | {"no", "n", "0", "-", "nein", "non", "☐"}
_LONGEST_KEPT = 100
# A workbook cuts a cell a little later.
_LONGEST_COMPARED = 30_000


class Asked(Record):
    """What a sheet answers. It is kept in the evidence folder, so that the sheet needs no flags as data."""

    question: str | None = None
    specs: tuple[FieldSpec, ...] = ()
    choices: tuple[str, ...] = ()
    instruction: str = ""

    @property
    def names(self) -> list[str]:
        return [spec.name for spec in self.specs]

    @property
    def columns(self) -> tuple[FieldSpec, ...]:
        return self.specs or (FieldSpec(name=ANSWER),)

    @property
    def name(self) -> str:
        """It starts the same for the same question, whatever the types and descriptions of the fields."""
        is_ours = self.specs and self.question == question_about(self.names)
        question = None if is_ours else self.question and " ".join(self.question.split())
        return f"{digest_of([question, sorted(self.choices)])[:8]}-{self.fingerprint()[:6]}"

    def with_types_of(self, known: Sequence[FieldSpec]) -> "Asked":
        """A field that is only named is the known one of that name."""
        by_name = {FieldSpec(name=spec.name): spec for spec in known}
        return self.model_copy(update={"specs": tuple(by_name.get(spec, spec) for spec in self.specs)})

    def path_in(self, store: Path) -> Path:
        return store / f"asked-{self.name}.json"

    @staticmethod
    def beside(sheet: Path, name: str) -> "Asked | None":
        """Any evidence folder will do, since the sheet may have been renamed."""
        for path in sheet.parent.glob(f"*{EVIDENCE_SUFFIX}/{STORE}/asked-{name}.json"):
            with suppress(OSError, ValidationError):
                return Asked.model_validate_json(path.read_bytes())
        return None


class Stamp(Record):
    model_config = ConfigDict(extra="ignore")

    asked: str = Field(pattern="^[0-9a-f]+-[0-9a-f]+$")
    values: dict[str, str | None]
    """As `brief` gives them."""
    state: Literal["edited", "ticked", "unsure"] | None = None
    """A row is unsure if its values may be a person's, from before it had a stamp."""
    written: dict[str, str] = Field(default_factory=dict)
    """The model's dates and amounts, which show how those of other rows are to be read."""
    file: str = ""
    """A digest of the row's `file`."""
    content: str = ""
    """The start of its file's digest."""
    item: str = ""
    """Tells the items of a data file apart."""
    one_page: bool = False
    """Whether `page` is what was asked about, and not where the answer was found."""
    workbook: bool = False
    """Whether it was written into one, where text stays text."""
    setup: str = ""
    """Tells apart the models, strategies and thresholds that answered."""
    marked: bool = False
    """Whether it was marked for review before a person checked it."""
    decided: int = 0
    """The number of the last decision of the review page that it holds."""
    added: int = 0
    """How many rows had ever been added to the sheet. An older copy of it shows by a lower number."""


@dataclass(frozen=True)
class Entry:
    """A row as it stands now."""

    row: Row
    stamp: Stamp | None
    values: dict[str, str | None]
    """With a spreadsheet's retyping undone."""
    changed: frozenset[str]
    """The values that differ from the stamp's."""
    ticked: bool

    @property
    def edited(self) -> bool:
        typed_in = self.stamp is None and not self.row.get("status") and any(self.values.values())
        return bool(self.changed) or typed_in or (self.stamp is not None and self.stamp.state == "edited")

    @cached_property
    def checked(self) -> bool:
        return self.edited or self.ticked

    @property
    def is_predicted(self) -> bool:
        """Any other row is a person's own, such as one of sums."""
        return bool(self.stamp or self.row.get("status"))

    @cached_property
    def doubt(self) -> str | None:
        """Why a person should look at it."""
        if self.checked:
            return REPLACED if self.row.values.get("reason") == REPLACED and not self.changed else None
        return self._mark

    @property
    def _mark(self) -> str | None:
        cells = self.row.values
        reason = cells.get("reason") or cells.get("error")
        is_marked = str(cells.get("review")).casefold() in _TICKS
        return str(as_typed(reason)) if reason else "It is marked for review." if is_marked else None

    @cached_property
    def was_marked(self) -> bool:
        """Whether the model's answer was, whatever a person has done since."""
        if self.stamp and self.stamp.state in ("edited", "ticked"):
            return self.stamp.marked
        return self._mark is not None

    @property
    def history(self) -> dict[str, Any]:
        """What its stamp hands on to the next."""
        stamp = self.stamp or Stamp(asked=UNKNOWN_QUESTION, values={})
        kept = {"setup": stamp.setup, "decided": stamp.decided, "added": stamp.added}
        return kept | {"marked": self.checked and self.was_marked}

    @property
    def content(self) -> str:
        """Of the file that the values are about, if known. An edit after the warning is about the new one."""
        is_renewed = self.changed and self.row.values.get("reason") == REPLACED
        return "" if is_renewed or not self.stamp else self.stamp.content


def content_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def is_predicted(row: Row) -> bool:
    return row.values.keys() >= {"file", "status", "evidence"} or row.values.keys() >= {"file", STAMP}


def stamp_of(row: Row) -> Stamp | None:
    with suppress(ValidationError):
        return Stamp.model_validate_json(str(row.values.get(STAMP)))
    return None


def fields_in(rows: Sequence[Row]) -> list[str]:
    """Those that a sheet was written with."""
    for row in rows:
        if stamp := stamp_of(row):
            return [name for name in stamp.values if name != ANSWER]
    for row in rows:
        keys = list(json_object(row.values.get(ANSWER)) or ())
        if keys and row.values.keys() >= set(map(column_name, keys)):
            return keys
    return []


def is_one_page(row: Row, stamp: Stamp | None) -> bool:
    """A label sheet, and one from before there was a row a file, name the page to ask about."""
    return stamp.one_page if stamp else not row.values.keys() >= {"status", "review", "reason"}


def is_ticked(row: Row) -> bool:
    word = (row.text("checked") or "no").casefold().removesuffix("\ufe0f")
    if word not in _TICKS | _NO_TICKS:
        raise row.error(f"column 'checked' holds {word[:80]!r}. Write x or true in it, or leave it empty.")
    return word in _TICKS


def brief(value: str | None) -> str | None:
    """A value as a table gives it back. A long one, which no spreadsheet retypes, is known by its digest."""
    text = unicodedata.normalize("NFC", storable(value or "")).replace("\r\n", "\n").replace("\r", "\n")
    text = "\n".join(line.strip() for line in text.strip().split("\n"))
    return f"#{digest_of(text[:_LONGEST_COMPARED])}" if len(text) > _LONGEST_KEPT else text or None


def entries_in(
    path: Path,
    rows: Sequence[Row],
    specs: Sequence[FieldSpec],
    day_first: bool | None,
    stamps: Sequence[Stamp | None] = (),
) -> list[Entry]:
    """`day_first` is the user's word on ambiguous dates. `stamps` stand in for those of the rows."""
    stamps = stamps or [stamp_of(row) for row in rows]
    names = [spec.name for spec in specs]
    if rows and (absent := [name for name in names if column_name(name) not in rows[0].values]):
        raise rows[0].error(f"the column {absent[0]!r} is gone. Put it back under that heading.")
    _refuse_torn_rows(rows, stamps)
    reader = _Reader(path.suffix.lower() in CSV_SUFFIXES, rows, stamps, names, day_first)
    return [reader.entry(row, stamp, specs) for row, stamp in zip(rows, stamps, strict=True)]


def file_digest(cell: object) -> str:
    return digest_of(brief(str(as_typed(cell or ""))))[:8]


def _refuse_torn_rows(rows: Sequence[Row], stamps: Sequence[Stamp | None]) -> None:
    """Every row would look edited, and the model's answers would become labels."""
    stamped = {stamp.file for stamp in stamps if stamp}
    for row, stamp in zip(rows, stamps, strict=True):
        if stamp and (own := file_digest(row.get("file"))) != stamp.file and own in stamped:
            raise row.error(
                f"the column {STAMP!r} belongs to another file's row, as when only some columns were sorted. "
                "Undo that, and sort with all columns selected."
            )


class _Reader:
    def __init__(
        self,
        is_csv: bool,
        rows: Sequence[Row],
        stamps: Sequence[Stamp | None],
        names: Sequence[str],
        day_first: bool | None,
    ) -> None:
        self._is_csv = is_csv
        # Whether the files print the day first, and whether the spreadsheet shows it first.
        written = (text for stamp in stamps if stamp for text in stamp.written.values())
        self._printed = (
            values.convention(written, "date").get("day_first") if day_first is None else day_first
        )
        self._shown = shown_day_first(
            (stamp.values.get(name) or "", text_in(row, name) or "")
            for row, stamp in zip(rows, stamps, strict=True)
            for name in names
            if stamp
        )

    def entry(self, row: Row, stamp: Stamp | None, specs: Sequence[FieldSpec]) -> Entry:
        has_no_result = any(isinstance(row.values.get(column_name(one.name)), Unreadable) for one in specs)
        if has_no_result and not (stamp or row.get("status") or names_an_image(row.values.get("file"))):
            # A person's own row of sums, whose results are dropped whenever the workbook is written.
            return Entry(row, None, dict.fromkeys(one.name for one in specs), frozenset(), ticked=False)
        now: dict[str, str | None] = {}
        changed = set()
        together = json_object(row.values.get(ANSWER)) or {}
        for spec in specs:
            name = spec.name
            before = stamp.values.get(name) if stamp else None
            now[name] = self._value(row, spec, stamp)
            # With fields, the column `answer` holds them all, and a program may have changed that.
            if stamp and name != ANSWER and name in together and brief(now[name]) == before:
                now[name] = cell_of(together[name])
            if stamp and brief(now[name]) != before:
                changed.add(name)
            if name in changed or not stamp:
                order = self._printed if self._shown is None else self._shown
                now[name] = _in_one_form(now[name], spec, row, order)
            elif spec.type == "date":
                # It may have been ambiguous when its row was checked.
                now[name] = _in_one_form(now[name], spec, row, self._printed)
        has_ticks = "checked" in row.values
        ticked = is_ticked(row) if has_ticks else stamp is not None and stamp.state == "ticked"
        return Entry(row, stamp, now, frozenset(changed), ticked)

    def _value(self, row: Row, spec: FieldSpec, stamp: Stamp | None) -> str | None:
        name = spec.name
        cell, text = row.values.get(column_name(name)), text_in(row, name)
        if stamp and (before := stamp.values.get(name)) and text is not None and brief(text) != before:
            is_typed = type(cell) is not str
            # Only saving a CSV file as a workbook settles a date by itself.
            if settles(before, text) and (self._is_csv or stamp.workbook):
                return text
            retyped = (self._is_csv or is_typed) and is_retyped(
                before,
                text,
                decimal_comma=row.decimal_comma,
                day_first=self._shown,
                is_number=is_typed and not isinstance(cell, Formatted),
            )
            if retyped or before == f"'{text}":
                return before
            if self._is_csv:
                refuse_damaged(row, name, text, spec.type, f"It was {before!r}.")
        row.get(column_name(name))  # A cell that lost what was typed into it is refused.
        return text


def _in_one_form(text: str | None, spec: FieldSpec, row: Row, day_first: bool | None) -> str | None:
    mark: values.DecimalMark | None = "," if row.decimal_comma else None
    read = text and values.read(text, None if spec.many else spec.type, day_first=day_first, decimal=mark)
    return in_one_form(read, spec) if read and read.other is None else text


def in_one_form(value: values.Value, spec: FieldSpec) -> str:
    whole, _, fraction = str(value).partition(".")
    return f"{whole}.{fraction:0<2}" if spec.type == "money" else str(value)


def text_in(row: Row, name: str) -> str | None:
    cell = row.values.get(column_name(name))
    if isinstance(cell, Unreadable):
        return cell.value
    text = cell_of(cell) if isinstance(cell, dict | list) else row.text(column_name(name))
    return text and str(as_typed(text))


def cell_of(value: object) -> str | None:
    """A list or an object is JSON."""
    return json.dumps(value, ensure_ascii=False) if isinstance(value, dict | list) else cell_text(value)
