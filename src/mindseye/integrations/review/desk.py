"""What the page can ask and do."""

import shlex
from itertools import chain, islice
from typing import Any

from mindseye.core.field_reading import question_about
from mindseye.core.record import digest_of
from mindseye.datasets.corrections import Entry, is_one_page
from mindseye.errors import InputError
from mindseye.integrations.review import cells
from mindseye.integrations.review.pictures import Pages
from mindseye.integrations.review.queue import Queue
from mindseye.io.text import as_typed, storable
from mindseye.learners.teaching import LEAST_LABELS
from mindseye.sheet.decisions import Decided, Values
from mindseye.sheet.reviewing import OpenSheet
from mindseye.sheet.rows import ANSWERED_BY, number_in

GOOD_LABELS = 30
_AHEAD, _FOUND = 4, 50
_FILE_CHANGED = "The file has changed since it was answered, so these values may be another's."

Json = dict[str, Any]


class Desk:
    def __init__(self, sheet: OpenSheet) -> None:
        self._open = sheet
        self._standing: tuple[int, Queue, Json] | None = None

    def state(self) -> Json:
        saving = {
            "isWritten": self._open.is_written,
            "fault": self._open.fault and storable(self._open.fault),
        }
        return self._progress()[1] | saving

    def _progress(self) -> tuple[Queue, Json]:
        with self._open.lock:
            if not self._standing or self._standing[0] != self._open.revision:
                rows = self._open.rows
                queue = Queue(rows, self._open.decisions.standing)
                checked = len(rows) - len(queue.open)
                progress = {
                    "revision": self._open.revision,
                    "rows": len(rows),
                    "checked": checked,
                    "doubtful": len(queue.doubtful),
                    "skipped": len(queue.skipped),
                    "next": list(islice(queue, _AHEAD)),
                    "sample": queue.sample().model_dump(),
                    "goodLabels": GOOD_LABELS,
                    "teach": self._teach_command() if checked >= LEAST_LABELS else None,
                }
                self._standing = self._open.revision, queue, progress
            return self._standing[1:]

    def _teach_command(self) -> str:
        asked, name = self._open.asked, storable(str(self._open.sheet.path))
        first = next(iter(self._open.rows.values())).entry
        question = (
            [] if asked.question or asked.specs or _text(first, "question") else ["-q", "YOUR QUESTION"]
        )
        path = f"./{name}" if name.startswith("-") else name
        return shlex.join(["mindseye", "teach", path, *question, "--out", "lesson"])

    def row(self, row: str) -> Json:
        decided, asked = self._open.row(row), self._open.asked
        entry, pages = decided.entry, self.pages(row)
        shown, doubt = cells.shown(decided, cells.specs_of(asked))
        has_changed = entry.content and self._open.content_now(entry) != entry.content
        marks = {} if has_changed else pages.marks
        for cell in shown:
            cell["page"] = marks[cell["name"]][0] if cell["name"] in marks else None
            cell["suggestion"] = cell["reason"] and pages.suggestion(cell["name"])
        urgent = sorted(shown, key=lambda cell: not (cell["reason"] or cell["conflict"]))
        doubt = doubt or (_FILE_CHANGED if has_changed else None)
        faults = [] if doubt and entry.row.values.get("status") == "error" else pages.faults
        question = _text(entry, "question") or asked.question
        return self._summary(row, decided) | {
            "question": None if asked.specs and question == question_about(asked.names) else question,
            "cells": shown,
            "notes": [storable(note) for note in (doubt, *faults) if note],
            "confidence": None if entry.checked else number_in(entry.row, "confidence"),
            "isAnswered": entry.checked or entry.row.values.get("status") == "ok",
            "answeredBy": _text(entry, ANSWERED_BY),
            "sight": digest_of([[image.digest for image in pages.images], marks]),
            "pages": len(pages.images),
            "page": pages.first([cell["name"] for cell in urgent]),
        }

    def pages(self, row: str) -> Pages:
        return Pages(self._open.sheet, self._open.row(row).entry)

    def find(self, words: str) -> list[Json]:
        """With no words: the rows that were last decided, and then the queue."""
        queue = self._progress()[0]
        with self._open.lock:
            rows = self._open.rows
            recent = [one.row for one in islice(reversed(self._open.decisions.standing.values()), 5)]
            wanted = words.casefold().split()
            order = (row for row in dict.fromkeys(chain(recent, queue, rows)) if row in rows)
            found = (row for row in order if _has(rows[row].entry, wanted))
            return [self._summary(row, rows[row]) for row in islice(found, _FOUND)]

    def _summary(self, row: str, decided: Decided) -> Json:
        entry, queue = decided.entry, self._progress()[0]
        kinds = {
            "conflict": decided.conflicts,
            "skipped": row in queue.skipped,
            "doubtful": entry.doubt,
            "corrected": entry.edited,
            "checked": entry.checked,
            "drawn": row == queue.next_drawn,
            "unmarked": True,
        }
        return {
            "id": row,
            "name": _name(entry),
            "kind": next(kind for kind, holds in kinds.items() if holds),
            "values": entry.values,
        }

    def typed(self, name: str, text: str, *, picked: bool = False) -> cells.Typed:
        specs = {spec.name: spec for spec in cells.specs_of(self._open.asked)}
        if name not in specs:
            raise InputError("The sheet now has other fields. Reload the page.")
        return cells.typed(text, specs[name], self._open.forms, picked=picked)

    def check(self, row: str, seen: Values, texts: dict[str, str], *, whole: bool) -> Json:
        """`texts` has what was typed. With `whole`, the other values are vouched for, and must fit too."""
        if seen.keys() != self._open.row(row).entry.values.keys():
            raise InputError("The sheet now has other fields. Reload the page.")
        new = {name: self.typed(name, text) for name, text in texts.items()}
        faults = {name: one for name, one in new.items() if one.fault}
        for name, value in seen.items() if whole else ():
            # A date that stays ambiguous may yet be settled by its column.
            if name not in new and value and (old := self.typed(name, value)).fault and not old.readings:
                faults[name] = old
        if faults:
            return {"faults": {name: one.model_dump() for name, one in faults.items()}}
        wanted = seen | {name: one.value for name, one in new.items()}
        if not any(wanted.values()) and self.pages(row).faults:
            raise InputError("A file that cannot be shown gives no label. Skip the row, or mend the file.")
        number = self._open.check(row, seen, wanted)
        decided = self._open.row(row)
        return {"number": number, "row": self._summary(row, decided), "state": self.state()}

    def skip(self, row: str) -> Json:
        return {"number": self._open.skip(row), "state": self.state()}

    def undo(self, number: int) -> Json:
        return {"id": self._open.undo(number), "state": self.state()}


def _text(entry: Entry, column: str) -> str | None:
    cell = entry.row.values.get(column)
    return storable(str(as_typed(cell))) if isinstance(cell, str | int | float) else None


def _name(entry: Entry) -> str:
    item = _text(entry, "id") if entry.stamp and entry.stamp.item else None
    page = number_in(entry.row, "page") if is_one_page(entry.row, entry.stamp) else None
    files = ", ".join((_text(entry, "file") or "").splitlines()) + (f", page {page:.0f}" if page else "")
    return ": ".join(filter(None, [item, files]))


def _has(entry: Entry, words: list[str]) -> bool:
    whole = " ".join(filter(None, [_name(entry), *entry.values.values()])).casefold()
    return all(word in whole for word in words)
