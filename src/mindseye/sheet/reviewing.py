"""A sheet that is open for review, while `predict` or a spreadsheet may write it too."""

import threading
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

from filelock import Timeout

from mindseye.core.fields import ANSWER, FieldSpec
from mindseye.datasets.corrections import (
    CONTENT_DIGITS,
    REPLACED,
    STAMP,
    UNKNOWN_QUESTION,
    Asked,
    Entry,
    Stamp,
    content_of,
    fields_in,
    is_predicted,
    stamp_of,
)
from mindseye.datasets.forms import Forms
from mindseye.errors import InputError
from mindseye.io.files import ChangedMeanwhile, Version, version_of, wait_until_settled
from mindseye.io.tables import read_rows
from mindseye.io.tables.writing import KINDS
from mindseye.sheet.background import now_and_then
from mindseye.sheet.decisions import Decided, Decision, State, Values, merged
from mindseye.sheet.inputs import file_of
from mindseye.sheet.rows import TAKEN, Line, Rows
from mindseye.sheet.saving import Table, save
from mindseye.sheet.sheet import Sheet, columns_for

# Up to these sizes a write takes about a tenth of a second, and a change waits for it.
_QUICK_BYTES = {"csv": 150_000, "jsonl": 400_000, "parquet": 40_000, "xlsx": 16_000}
_LOOK_SECONDS, _RETRY_SECONDS = 0.3, 2
_STANDING = ("reason", "status", "error", "confidence", "cells")


class _AskedEarlier(Asked):
    """Only its name is known, so the stamps must keep that."""

    known_as: str

    @property
    def name(self) -> str:
        return self.known_as


class OpenSheet:
    """A change is on the disk, in the log of decisions, before it returns. So is a small sheet.

    A large one is written by a thread, which also looks out for what others write.
    """

    def __init__(self, path: Path, day_first: bool | None = None) -> None:
        if path.suffix.lower().lstrip(".") not in (*KINDS, "ndjson"):
            raise InputError(f"{path} is no sheet of `predict`, whose name ends in .{', .'.join(KINDS)}.")
        self.sheet, self._day_first = Sheet(path), day_first
        self.decisions = self.sheet.decisions()
        self.fault: str | None = None
        """Why the sheet cannot be read or written just now."""
        self.lock, self._syncing = threading.RLock(), threading.Lock()
        self._changes = self._written = 0
        self.revision = time.time_ns() // 10**6
        """It rises whenever a row or a decision changes, and from one process to the next."""
        self._has_copy = False
        self._load()

    @property
    def is_written(self) -> bool:
        return self._written == self._changes

    @contextmanager
    def kept_in_step(self) -> Iterator[None]:
        def look() -> float:
            self.sync()
            return _RETRY_SECONDS if self.fault else _LOOK_SECONDS

        with self.sheet.claimed_for_review():
            self._sync_if_quick()
            try:
                with now_and_then(look, _LOOK_SECONDS):
                    yield
            finally:
                self.sync(patience=30)

    def check(self, row: str, seen: Values, wanted: Values) -> int | None:
        """Gives the decision's number, or None if the row was so already."""
        self._sync_if_quick()
        with self.lock:
            decided = self.row(row)
            entry, content = decided.entry, self.content_now(decided.entry)
            is_settled = entry.checked and entry.content in ("", content) and wanted in (seen, entry.values)
            if is_settled and not (decided.conflicts or entry.doubt or self.decisions.is_skipped(row)):
                return None
            cells = self._line(entry).cells
            was = State(
                values=entry.values,
                stamp=Stamp.model_validate_json(cells[STAMP]),
                cells={name: cells[name] for name in _STANDING},
            )
            number = self._decide(row, kind="check", seen=seen, wanted=wanted, content=content, was=was)
        self._sync_if_quick()
        return number

    def skip(self, row: str) -> int:
        with self.lock:
            return self._decide(row, kind="skip", is_unfinished=self.row(row).entry.checked)

    def undo(self, number: int) -> str | None:
        """Gives the row, or None if there is nothing left to undo."""
        self._sync_if_quick()
        with self.lock:
            if (old := self.decisions.standing.get(number)) is None or old.row not in self.rows:
                return None
            wanted = old.was.values if old.was else {}
            self._decide(old.row, kind="undo", undoes=number, seen=old.wanted, wanted=wanted, was=old.was)
        self._sync_if_quick()
        return old.row

    def row(self, row: str) -> Decided:
        if (decided := self.rows.get(row)) is None:
            raise InputError(f"That row is no longer in {self.sheet.path}.")
        return decided

    def content_now(self, entry: Entry) -> str:
        """As in the stamp. That of a data file's item is left for the next `predict` to renew."""
        key = self.sheet.key_of(entry)
        if not key.item and len(files := self.sheet.files_of(entry)) == 1 and file_of(files[0]).is_file():
            with suppress(OSError):
                return _content(file_of(files[0]), version_of(file_of(files[0])))
        return "" if entry.row.values.get("reason") == REPLACED else entry.content

    def _decide(self, row: str, **parts: Any) -> int:
        decision = Decision(number=self.decisions.next_number(self.row(row).entry), row=row, **parts)
        self.decisions.add(decision)
        self.revision += 1
        if decision.wanted:
            for at in self._places[row]:
                self._all[at] = merged(self._all[at], [decision])
            self.rows[row] = self._all[self._places[row][0]]
            self._changes += 1
        return decision.number

    def _sync_if_quick(self) -> None:
        if self._version and self._version.size <= _QUICK_BYTES[self.sheet.kind]:
            self.sync()

    def sync(self, patience: float = 0) -> None:
        """Takes in what others wrote, and writes what was decided. What fails is tried again later."""
        with self._syncing:
            try:
                if version_of(self.sheet.path) != self._version:
                    wait_until_settled(self.sheet.path)
                    self._load()
                if not self.is_written:
                    with self.sheet.locked(patience):
                        self._write()
                self.fault = None
            except (ChangedMeanwhile, Timeout):
                pass
            except (InputError, OSError) as error:
                self.fault = str(error)

    def _load(self) -> None:
        version, asked = version_of(self.sheet.path), _asked_in(self.sheet.path)
        entries = self.sheet.read(asked, self._day_first, any_question=True)
        places: dict[str, list[int]] = defaultdict(list)
        for at, entry in enumerate(entries):
            if entry.is_predicted:
                places[self.sheet.id_of(self.sheet.key_of(entry))].append(at)
        forms = Forms(asked.columns, [one.stamp.written for one in entries if one.stamp], self._day_first)
        with self.lock:
            self._all = list(map(Decided, entries))
            for row, numbers in places.items():
                for at in numbers:
                    self._all[at] = self.decisions.merged(row, entries[at])
            self.rows = {row: self._all[numbers[0]] for row, numbers in places.items()}
            self.asked, self.forms, self._places, self._version = asked, forms, places, version
            pairs = zip(entries, self._all, strict=True)
            self.revision += 1
            self._written = self._changes
            self._changes += any(_lacks(entry, decided.entry) for entry, decided in pairs)

    def _write(self) -> None:
        """The rows are not read again afterwards: those in memory give the same sheet."""
        with self.lock:
            entries, changes = [decided.entry for decided in self._all], self._changes
        if not self._has_copy:
            self.sheet.keep_a_copy()
            self._has_copy = True
        lines = [self._line(entry) if entry.is_predicted else Line({}, entry.row) for entry in entries]
        labelled = any(entry.stamp and entry.stamp.item for entry in entries)
        table = Table(columns_for(self.asked, entries, labelled=labelled), self.asked.columns, lines)
        _, self._version = save(self.sheet, table, self._version)
        self._written = changes

    def _line(self, entry: Entry) -> Line:
        stamp = self.sheet.stamp_for(self.sheet.key_of(entry)) | entry.history
        if entry.row.values.get("reason") == REPLACED:
            # The warning stays as long as this differs from the row's own.
            stamp["content"] = "another" if entry.doubt else self.content_now(entry)
        return Rows(self.asked, self.forms, None).kept(entry, {"reason": entry.doubt, STAMP: stamp})


@lru_cache(maxsize=256)
def _content(path: Path, version: Version | None) -> str:
    return content_of(path)[:CONTENT_DIGITS]


def _lacks(read: Entry, decided: Entry) -> bool:
    return read is not decided and (read.values, read.history) != (decided.values, decided.history)


def _asked_in(path: Path) -> Asked:
    top = []
    for row in read_rows(path, TAKEN):
        top.append(row)
        if stamp_of(row) or not is_predicted(row):
            break
    if not top or not is_predicted(top[0]):
        raise InputError(f"{path} is no sheet of `predict`. Make one with `mindseye predict`.")
    name = stamp.asked if (stamp := stamp_of(top[-1])) else UNKNOWN_QUESTION
    specs = tuple(FieldSpec(name=one) for one in fields_in(top) if one != ANSWER)
    return Asked.beside(path, name) or _AskedEarlier(specs=specs, known_as=name)
