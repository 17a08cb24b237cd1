"""What was decided on the review page, in a log that outlasts a kill and a spreadsheet's older copy.

A row's stamp has the number of the last decision that it holds. Later ones are merged in, cell by cell.
"""

import os
import time
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

from pydantic import Field, ValidationError

from mindseye.core.record import Record
from mindseye.datasets.corrections import REPLACED, UNKNOWN_QUESTION, Entry, Stamp, brief, is_one_page
from mindseye.errors import InputError

Values = dict[str, str | None]


class State(Record):
    """Enough of a row to put it back."""

    values: Values
    stamp: Stamp
    cells: dict[str, Any]
    """Those that say how it stands, such as `reason`."""


class Decision(Record):
    number: int
    row: str
    kind: Literal["check", "skip", "undo"]
    seen: Values = Field(default_factory=dict)
    """What the page showed."""
    wanted: Values = Field(default_factory=dict)
    content: str = ""
    """As in the stamp, of the file that the page showed."""
    was: State | None = None
    """For a check, the row before it. An undo has that of its check."""
    undoes: int | None = None
    is_unfinished: bool = False
    """For a skip: a change to one cell had marked the row checked, and it must come back all the same."""


@dataclass(frozen=True)
class Decided:
    entry: Entry
    conflicts: Mapping[str, str | None] = field(default_factory=dict)
    """What the page gave for cells that were also changed elsewhere. The entry has the other value."""


class Decisions:
    def __init__(self, path: Path) -> None:
        self._path = path
        self.standing: dict[int, Decision] = {}
        """The checks and skips that were not undone, in order."""
        self._by_row: dict[str, list[Decision]] = defaultdict(list)
        self._last = 0
        with suppress(FileNotFoundError, NotADirectoryError):
            for line in path.read_bytes().splitlines():
                with suppress(ValidationError):  # A kill can cut a line short. The page was not told of it.
                    self._take(Decision.model_validate_json(line))

    def add(self, decision: Decision) -> None:
        try:
            with self._path.open("ab") as file:
                file.write(b"\n" + decision.model_dump_json(exclude_defaults=True).encode())
                file.flush()
                os.fsync(file.fileno())
        except OSError as error:
            raise InputError(f"Cannot write {self._path}: {error.strerror}. Nothing was changed.") from error
        self._take(decision)

    def _take(self, decision: Decision) -> None:
        self._last = max(self._last, decision.number)
        if decision.wanted:
            self._by_row[decision.row].append(decision)
        if decision.undoes is None:
            self.standing[decision.number] = decision
        else:
            self.standing.pop(decision.undoes, None)

    def next_number(self, entry: Entry) -> int:
        """From the clock, so that it is also above those of a log that was lost."""
        return max(time.time_ns() // 10**6, self._last + 1, _held(entry) + 1)

    def concern(self, row: str) -> bool:
        return row in self._by_row

    def is_skipped(self, row: str) -> bool:
        return next((one.kind == "skip" for one in reversed(self.standing.values()) if one.row == row), False)

    def added_before(self, entries: Sequence[Entry]) -> int:
        """As in the stamps. A sheet that is begun anew counts on from the old one."""
        logged = (one.was.stamp for own in self._by_row.values() for one in own if one.was)
        stamps = (entry.stamp for entry in entries if entry.stamp) if entries else logged
        return max((stamp.added for stamp in stamps), default=0)

    def dropped(self, row: str, added: int) -> int:
        """The number up to which decisions are void for a row that is answered anew, as a deleted one is.

        None are if the row is missing from an older copy of the sheet, which may never have had it.
        """
        last = next(reversed(self._by_row.get(row, ())), None)
        return last.number if last and last.was and last.was.stamp.added <= added else 0

    def merged(self, row: str, entry: Entry) -> Decided:
        return merged(Decided(entry), (one for one in self._by_row.get(row, ()) if one.number > _held(entry)))


def merged(decided: Decided, decisions: Iterable[Decision]) -> Decided:
    for decision in decisions:
        if decision.wanted.keys() == decided.entry.values.keys():
            decided = _merge(decided, decision)
    return decided


def _merge(decided: Decided, decision: Decision) -> Decided:
    """A model's value always gives way. A person's does so only if the page had shown it."""
    entry, values, conflicts = decided.entry, {}, {}
    for name, wanted in decision.wanted.items():
        now, seen = entry.values[name], decision.seen.get(name)
        gives_way = not entry.checked or brief(now) in (brief(seen), brief(wanted))
        values[name] = wanted if gives_way else now
        if not gives_way and (brief(wanted) != brief(seen) or name in decided.conflicts):
            conflicts[name] = wanted
    if decision.kind == "undo" and decision.was:
        row = replace(entry.row, values=entry.row.values | decision.was.cells)
        stamp, ticked = decision.was.stamp, decision.was.stamp.state == "ticked"
    else:
        is_warned = entry.row.values.get("reason") == REPLACED
        row, ticked = (
            replace(entry.row, values=entry.row.values | {"reason": None}) if is_warned else entry.row,
            True,
        )
        stamp = (entry.stamp or _first_stamp(entry)).model_copy(update={"content": decision.content})
    # While a conflict stands the row does not count as holding the decision, so it is found again.
    stamp = stamp.model_copy(update={"decided": _held(entry) if conflicts else decision.number})
    changed = frozenset(name for name, value in values.items() if brief(value) != stamp.values.get(name))
    return Decided(Entry(row, stamp, values, changed, ticked), conflicts)


def _held(entry: Entry) -> int:
    return entry.stamp.decided if entry.stamp else 0


def _first_stamp(entry: Entry) -> Stamp:
    values = {name: brief(value) for name, value in entry.values.items()}
    return Stamp(asked=UNKNOWN_QUESTION, values=values, one_page=is_one_page(entry.row, None))
