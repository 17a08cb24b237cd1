"""Which row comes next, and what the random sample says of the rows that are not marked."""

from collections.abc import Iterator, Mapping
from functools import cache
from itertools import takewhile

import numpy as np

from mindseye.core.record import Record, digest_of
from mindseye.sheet.decisions import Decided, Decision, Values
from mindseye.sheet.rows import number_in
from mindseye.stats.estimates import accuracy_interval

SEED = 0
SAMPLE_EVERY = 4
"""While there are doubtful rows, one row in so many is from the sample."""


class Sample(Record):
    unmarked: int
    right: int
    wrong: int
    skipped: int
    out_of_turn: int
    """Checked, but not yet reached by the draw."""
    interval: tuple[float, float] | None
    """For the share of all unmarked rows that are right in every cell."""


class Queue:
    def __init__(self, rows: Mapping[str, Decided], standing: Mapping[int, Decision]) -> None:
        self._rows, self._decisions = rows, list(standing.values())
        last = {one.row: one for one in self._decisions}
        self._steps = len(last)
        self.doubtful = {row for row, one in rows.items() if one.conflicts or one.entry.doubt}
        skips = sorted((one for one in last.values() if one.kind == "skip"), key=lambda one: one.number)
        self.open = self.doubtful | {row for row, one in rows.items() if not one.entry.checked}
        self.open |= {one.row for one in skips if one.is_unfinished and one.row in rows}
        self.skipped = dict.fromkeys(one.row for one in skips if one.row in self.open)
        self._undrawn = sorted(self.open - self.doubtful - self.skipped.keys(), key=_rank, reverse=True)
        self.next_drawn = next(reversed(self._undrawn), None)

    def __iter__(self) -> Iterator[str]:
        """The last of the queue are those that were skipped."""
        doubtful = sorted(self.doubtful - self.skipped.keys(), key=self._urgency, reverse=True)
        drawn = list(self._undrawn)
        step = self._steps
        while doubtful or drawn:
            step += 1
            is_sample_next = drawn and step % SAMPLE_EVERY == 0
            takes_doubtful = doubtful and (self._rows[doubtful[-1]].conflicts or not is_sample_next)
            yield (doubtful if takes_doubtful else drawn).pop()
        yield from self.skipped

    def _urgency(self, row: str) -> tuple[bool, bool, float, str]:
        """A row with an error may have no picture to look at."""
        decided = self._rows[row]
        cells = decided.entry.row
        is_error = cells.values.get("status") == "error"
        return not decided.conflicts, is_error, number_in(cells, "confidence") or 0, _rank(row)

    def sample(self) -> Sample:
        """The draw goes down one fixed order, as far as every row is checked or skipped.

        So the rows that a person picks out cannot tilt it. A skipped row may be right or wrong.
        """
        unmarked = sorted(self._unmarked(), key=_rank)
        checked = {row for row in unmarked if self._rows[row].entry.checked}
        drawn = list(takewhile(lambda row: row in checked or row in self.skipped, unmarked))
        answers = self._as_answered()
        entries = {row: self._rows[row].entry for row in drawn if row in checked}
        right = sum(not one.edited or one.values == answers.get(row) for row, one in entries.items())
        skipped = len(drawn) - len(entries)
        return Sample(
            unmarked=len(unmarked),
            right=right,
            wrong=len(entries) - right,
            skipped=skipped,
            out_of_turn=len(checked) - len(entries),
            interval=_interval(right, skipped, len(drawn), len(unmarked)) if entries else None,
        )

    def _unmarked(self) -> list[str]:
        """Rows that an earlier model or lesson answered say nothing of those that are left."""
        entries = {row: one.entry for row, one in self._rows.items()}
        setups = {row: entry.stamp.setup if entry.stamp else "" for row, entry in entries.items()}
        current = {setups[row] for row, entry in entries.items() if not entry.checked}
        if not current and entries:
            current = {setups[max(entries, key=lambda row: entries[row].history["decided"])]}
        return [row for row, entry in entries.items() if setups[row] in current and not entry.was_marked]

    def _as_answered(self) -> dict[str, Values]:
        """A value that was changed by mistake and then typed back is the model's, and right."""
        states = ((one.row, one.was) for one in self._decisions if one.was)
        return {row: was.values for row, was in states if was.stamp.state in (None, "unsure")}


@cache
def _rank(row: str) -> str:
    return digest_of([SEED, row])


def _interval(right: int, skipped: int, drawn: int, unmarked: int) -> tuple[float, float]:
    """Wilson's, within what the rows that were not drawn leave possible."""

    def wilson(hits: int) -> tuple[float, float]:
        return accuracy_interval((np.arange(drawn) < hits).astype(float), np.arange(drawn)) or (0, 1)

    least, most = right / unmarked, 1 - (drawn - right - skipped) / unmarked
    return max(wilson(right)[0], least), min(wilson(right + skipped)[1], most)
