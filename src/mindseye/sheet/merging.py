"""Which rows are still to be answered, and how answers join the rows that a sheet has."""

import logging
import os
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, suppress
from functools import partial
from itertools import islice, takewhile
from typing import Any

from mindseye.core.options import DataOptions, PredictOptions
from mindseye.core.record import digest_of
from mindseye.datasets.corrections import CONTENT_DIGITS, STAMP, Entry
from mindseye.datasets.forms import Forms
from mindseye.errors import InputError
from mindseye.io.files import ChangedMeanwhile, version_of, wait_until_settled
from mindseye.io.tables import column_name
from mindseye.sheet.answers import Answered
from mindseye.sheet.background import now_and_then
from mindseye.sheet.decisions import Decided, Decisions
from mindseye.sheet.inputs import Inputs, Subject, file_of
from mindseye.sheet.rows import ANSWERED_BY, Line, Rows, evidence_of_form, is_same, is_unsure
from mindseye.sheet.saving import Table, save
from mindseye.sheet.sheet import Key, Sheet, columns_for

log = logging.getLogger(__name__)
_LEAST_PAUSE, _WRITING_SHARE = 1.0, 0.05
Parts = dict[str, Any]
"""Of a stamp."""


class Merge:
    """Making one reads the sheet, and refuses it if it is another's."""

    def __init__(self, sheet: Sheet, inputs: Inputs, own: PredictOptions, reading: DataOptions) -> None:
        self._sheet, self._inputs, self._own, self._day_first = sheet, inputs, own, reading.day_first
        self._asked = inputs.asked
        any_question = bool(self._asked.specs) and reading.question is None
        self._read = partial(sheet.read, self._asked, reading.day_first, any_question=any_question)
        decisions = sheet.decisions()
        entries = [decided.entry for decided in self._decided(decisions)]
        self._added_at_start = self._added = decisions.added_before(entries)
        labelled = any(subject.labels for subject in inputs.subjects)
        self._columns = columns_for(self._asked, entries, labelled=labelled, cascade=own.fallback is not None)
        self._ours = {*map(column_name, self._columns), "cells", ANSWERED_BY}
        self._is_new, self._has_copy = not entries, False
        self._restores = False
        """Whether the last write brought back rows about which there are decisions."""
        self.subjects = {sheet.key_for(subject): subject for subject in inputs.subjects}
        keyed = self._keyed(entries)
        sheet.refuse_other_files([key for key, entry in keyed if entry.row.get("status")], inputs)
        self.subjects = {sheet.key_for(one): one for one in islice(self._shaped(keyed), inputs.limit)}
        checked = {key for key, entry in keyed if entry.checked}
        self.open = {key: subject for key, subject in self.subjects.items() if key not in checked}
        """What no person has checked."""

    def _shaped(self, keyed: Sequence[tuple[Key, Entry]]) -> Iterator[Subject]:
        """A file on whose rows a person has worked keeps them: one for all its pages, or one for each."""
        wanted = self._own.each_page
        by_page = {key.whole: key.page is not None for key, entry in keyed if self._is_precious(entry)}
        if held := sum(by_page.get(key, wanted) != wanted for key in self.subjects):
            shape = "one row" if wanted else "a row a page"
            log.warning("Files that keep %s, since you have worked on their rows: %d.", shape, held)
        for key, subject in self.subjects.items():
            yield from subject.by_page() if by_page.get(key, wanted) and key.page is None else [subject]

    def as_it_goes(self, answers: Mapping[Key, Answered], setup: str) -> AbstractContextManager[None]:
        """Writes now and then while `answers` fills. What fails here is left to the last write."""
        written = 0

        def keep_up() -> float:
            nonlocal written
            # With no gaps, so that the rows come in the order of the files.
            ready = {key: answers[key] for key in takewhile(answers.__contains__, self.open)}
            if len(ready) == written:
                return _LEAST_PAUSE
            started = time.thread_time()
            with suppress(InputError, ChangedMeanwhile, OSError):
                wait_until_settled(self._sheet.path)
                with self._sheet.locked(_LEAST_PAUSE):
                    self._write(ready, setup, is_last=False)
                written = len(ready)
            return max(_LEAST_PAUSE, (time.thread_time() - started) / _WRITING_SHARE)

        return now_and_then(keep_up, _LEAST_PAUSE)

    def write(self, answers: Mapping[Key, Answered], setup: str) -> list[dict[str, Any]]:
        """`setup` names what gave the answers."""
        with self._sheet.locked():
            while True:
                with suppress(ChangedMeanwhile):
                    rows = self._write(answers, setup, is_last=True)
                    if not self._restores:
                        return rows

    def _decided(self, decisions: Decisions) -> list[Decided]:
        sheet = self._sheet
        return [decisions.merged(sheet.id_of(sheet.key_of(entry)), entry) for entry in self._read()]

    def _write(self, answers: Mapping[Key, Answered], setup: str, *, is_last: bool) -> list[dict[str, Any]]:
        """The sheet is read again, since a person may have worked on it in the meantime."""
        sheet = self._sheet
        version, decisions = version_of(sheet.path), sheet.decisions()
        decided = self._decided(decisions)
        if is_last and (conflicts := sum(bool(one.conflicts) for one in decided)):
            log.warning("Rows that were corrected in two ways: %d. `mindseye review` shows both.", conflicts)
        keyed = self._keyed(one.entry for one in decided)
        checked = {key for key, entry in keyed if entry.checked}
        fresh = {key: answers[key] for key in self.subjects if key in answers and key not in checked}
        written = [entry.stamp.written for key, entry in keyed if entry.stamp and key not in fresh]
        forms = Forms(
            self._asked.columns, [*written, *map(evidence_of_form, fresh.values())], self._day_first
        )
        setup = digest_of([setup, self._own.review_below])[:6]
        # Rows that are new to the sheet may have been in it before, and reviewed.
        held = {key: entry.history["decided"] for key, entry in keyed}
        added = decisions.added_before([entry for _, entry in keyed])
        for key in (new := fresh.keys() - held.keys()):
            held[key] = decisions.dropped(sheet.id_of(key), min(added, self._added_at_start))
        self._restores = any(not held[key] and decisions.concern(sheet.id_of(key)) for key in new)
        self._added = added + len(new)
        stamps = {key: {"setup": setup, "decided": held[key]} for key in fresh}
        rows = Rows(self._asked, forms, self._own.review_below)
        lines = list(self._lines(keyed, fresh, stamps, rows, is_last))
        kept = {id(line.before) for line in lines}
        dropped = [entry.row.origin.number for _, entry in keyed if id(entry.row) not in kept]
        if not self._has_copy:
            sheet.keep_a_copy()
            sheet.keep_question(self._asked)
            self._has_copy = True
        table = Table(self._columns, self._asked.columns, lines, dropped, self._is_new)
        return save(sheet, table, version)[0]

    def _lines(
        self,
        keyed: Sequence[tuple[Key, Entry]],
        fresh: dict[Key, Answered],
        stamps: Mapping[Key, Parts],
        rows: Rows,
        is_last: bool,
    ) -> Iterator[Line]:
        """Rows stay in their order, and new ones go below."""
        present = {key for key, _ in keyed}
        # Files that now have one row in place of several, or the other way round.
        reshaped = {key.whole for key in fresh if key.page is None or key.whole in present}
        gone = 0
        for key, entry in keyed:
            if key.whole in fresh and key.whole not in present and not self._is_precious(entry):
                key = key.whole  # The file's row takes the place of its first page's.
            if key not in self.subjects and not entry.is_predicted:
                yield Line({}, entry.row)
            elif answered := fresh.pop(key, None):
                if is_unsure(entry) and not _agree(entry, answered):
                    yield rows.kept(entry, self._known(key, entry.history), overruled=answered.status == "ok")
                else:
                    yield rows.answered(answered, self._known(key, stamps[key], answered), entry.row)
            elif self._is_precious(entry):
                yield rows.kept(entry, self._known(key, entry.history))
            elif is_last and self._is_gone(key):
                gone += 1
            elif key.whole not in reshaped or (key in self.subjects and key in present):
                yield rows.kept(entry, self._known(key, entry.history))
        for key, answered in fresh.items():
            yield rows.answered(answered, self._known(key, stamps[key], answered), None)
        if gone:
            log.warning("Unchecked rows that were taken out, since their files are gone: %d.", gone)

    def _keyed(self, entries: Iterable[Entry]) -> list[tuple[Key, Entry]]:
        """A row follows its file to a new name, also where another file has taken the old one."""
        keyed = [(self._sheet.key_of(entry), entry) for entry in entries]
        named = {key.whole for key, _ in keyed}
        unlisted = {
            subject.content[:CONTENT_DIGITS]: key
            for key, subject in self.subjects.items()
            if subject.content and not key.item and key.whole not in named
        }
        for at, (key, entry) in enumerate(keyed):
            moved, there = unlisted.get(entry.content), self.subjects.get(key, self.subjects.get(key.whole))
            is_replaced = there and not there.content.startswith(entry.content)
            if moved and not key.item and (is_replaced or self._is_gone(key)):
                keyed[at] = moved._replace(page=key.page), entry
        return keyed

    def _known(self, key: Key, parts: Parts, answered: Answered | None = None) -> dict[str, Any]:
        stamp = self._sheet.stamp_for(key) | parts | {"added": self._added}
        if (subject := self.subjects.get(key)) is None:
            return {STAMP: stamp}
        known: dict[str, Any] = {
            **subject.labels,
            "file": "\n".join(map(self._sheet.name, subject.files)) or None,
            STAMP: stamp | {"content": subject.content[:CONTENT_DIGITS]},
        }
        if answered and answered.evidence:
            known["evidence"] = f"{self._sheet.evidence.name}/{answered.evidence}"
        return known | ({} if subject.page is None else {"page": subject.page})

    def _is_precious(self, entry: Entry) -> bool:
        own_cells = (cell for name, cell in entry.row.values.items() if name not in self._ours)
        return entry.checked or is_unsure(entry) or any(cell is not None for cell in own_cells)

    def _is_gone(self, key: Key) -> bool:
        if key in self.subjects:
            return False
        if key.item:
            return self._inputs.limit is None
        return not all(os.path.lexists(file_of(one)) for one in key.files)


def _agree(entry: Entry, answered: Answered) -> bool:
    written = {name: cell.written for name, cell in answered.cells.items()}
    return all(is_same(written.get(name), value, entry.row) for name, value in entry.values.items())
