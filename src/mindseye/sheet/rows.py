"""The cells of one row, from an answer or from what a person left there."""

import json
import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from mindseye.core.cells import too_unsure
from mindseye.core.fields import ANSWER
from mindseye.datasets.asked_fields import json_object
from mindseye.datasets.corrections import REPLACED, STAMP, Asked, Entry, Stamp, brief, file_digest
from mindseye.datasets.forms import Forms
from mindseye.datasets.retyping import is_retyped
from mindseye.io.tables import Row
from mindseye.io.text import as_typed
from mindseye.sheet.answers import Answered, Found

AFTER_VALUES = ("review", "reason", "checked", "confidence", "page", "status", "error", "evidence", "box")
ANSWERED_BY = "answered_by"
"""A column only of sheets that were made with a fallback."""
TAKEN = ("id", "question", "file", ANSWER, *AFTER_VALUES, ANSWERED_BY, "cells", STAMP)
_MAY_BE_YOURS = "The model now says otherwise, and this may be your correction. Tick the row, or delete it."


@dataclass(frozen=True)
class Line:
    """A row to write."""

    cells: dict[str, Any]
    """Those of our columns. A row that is not ours has none."""
    before: Row | None = None
    """As the sheet has it, with the person's own columns."""
    doubtful: frozenset[str] = field(default_factory=frozenset)


@dataclass(frozen=True)
class Rows:
    """`known` is what the row's file says: the cells that name it, and parts of the stamp."""

    asked: Asked
    forms: Forms
    review_below: float | None

    def answered(self, answered: Answered, known: Mapping[str, Any], before: Row | None) -> Line:
        shown: dict[str, str | None] = {}
        cells, reasons, handover = {}, {}, answered.handover
        for spec in self.asked.columns:
            found = answered.cells.get(spec.name, Found())
            shown[spec.name], misfits, doubts = self.forms.shown(found.written, spec)
            failed, unsure = found.reason, too_unsure(found.confidence, self.review_below)
            if handover and spec.name in handover.passed_on:
                # The cascade has judged it, since a lesson's threshold does not hold for the fallback.
                failed, unsure = handover.reasons.get(spec.name), None
            faults = " ".join(dict.fromkeys([*([failed] if failed else misfits), *doubts]))
            if spec.name in answered.cells and (reason := faults or unsure):
                reasons[spec.name] = reason
            marks = {
                "review": spec.name in reasons or not answered.cells,
                "reason": reasons.get(spec.name, answered.error),
            }
            cells[spec.name] = found.model_dump(mode="json") | marks
            cells[spec.name] |= {ANSWERED_BY: handover.model_of(spec.name)} if handover else {}
        together = " ".join(text if name == ANSWER else f"{name}: {text}" for name, text in reasons.items())
        confidences = [one.confidence for one in answered.cells.values() if one.confidence is not None]
        unanswered = f"The fallback failed: {handover.error}" if handover and handover.error else None
        rest = {
            "reason": answered.error or together or (None if any(shown.values()) else "Nothing was found."),
            "confidence": min(confidences, default=None),
            "status": answered.status,
            "error": " ".join(filter(None, [answered.error, unanswered])) or None,
            ANSWERED_BY: handover.answered_by if handover and answered.status != "error" else None,
            "cells": cells,
            **_place(list(answered.cells.values())),
        }
        typed = {spec.name for spec in self.asked.specs if spec.type not in (None, "text")}
        written = {name: text for name, text in evidence_of_form(answered).items() if name in typed}
        return self._line(shown, rest | dict(known), {"written": written}, before, frozenset(reasons))

    def kept(self, entry: Entry, known: Mapping[str, Any], *, overruled: bool = False) -> Line:
        """`overruled` says that the model gave other values than this row, which may be a person's."""
        row, stamp = entry.row, entry.stamp or Stamp(asked=self.asked.name, values={})
        rest: dict[str, Any] = {name: _plain(row.values.get(name)) for name in TAKEN}
        rest |= {"page": int(number_in(row, "page") or 0) or None, "confidence": number_in(row, "confidence")}
        rest |= {"cells": json_object(row.values.get("cells")) or {}, **known}
        content = known[STAMP].get("content") or stamp.content
        parts = {
            "written": {name: text for name, text in stamp.written.items() if name not in entry.changed},
            "content": entry.content or content,
        }
        if entry.checked:
            parts["state"] = "edited" if entry.edited else "ticked"
            rest |= {
                "status": "ok",
                "error": None,
                "reason": REPLACED if parts["content"] != content else None,
            }
            rest["confidence"] = None if entry.edited else rest["confidence"]
            rest["cells"] = {name: _checked(rest["cells"].get(name), entry, name) for name in entry.values}
        elif is_unsure(entry):
            parts["state"] = "unsure"
            rest["reason"] = _MAY_BE_YOURS if overruled else rest["reason"]
        elif stamp.state == "ticked":
            rest["reason"] = "Its tick was taken away."
        reason = rest["reason"] or ""
        doubtful = frozenset(
            name for name in entry.values if reason and (name == ANSWER or f"{name}: " in reason)
        )
        return self._line(entry.values, rest, parts, row, doubtful)

    def _line(
        self,
        shown: Mapping[str, str | None],
        rest: Mapping[str, Any],
        parts: Mapping[str, Any],
        before: Row | None,
        doubtful: frozenset[str],
    ) -> Line:
        briefs = {name: brief(value) for name, value in shown.items()}
        stamp = Stamp(
            asked=self.asked.name, values=briefs, file=file_digest(rest["file"]), **{**rest[STAMP], **parts}
        )
        together = json.dumps(shown, ensure_ascii=False) if rest["status"] == "ok" else None
        cells = {
            **rest,
            ANSWER: together,
            **shown,
            "review": bool(rest["reason"]),
            "checked": stamp.state in ("edited", "ticked"),
            STAMP: stamp.model_dump_json(exclude_defaults=True),
        }
        return Line(cells, before, doubtful)


def is_unsure(entry: Entry) -> bool:
    """Whether the row may hold a correction, though nothing shows it."""
    return entry.stamp.state == "unsure" if entry.stamp else any(entry.values.values())


def evidence_of_form(answered: Answered) -> dict[str, str]:
    """The values that may show how those of other rows are written. One that failed a check does not."""
    cells = answered.cells.items()
    return {
        name: one.written for name, one in cells if one.written and not one.reason and len(one.written) < 100
    }


def _place(cells: Sequence[Found]) -> dict[str, Any]:
    """The page of the first value that was found, and a box around all that stand on it."""
    page = next((one.page for one in sorted(cells, key=lambda one: not one.box) if one.page), None)
    if not (boxes := [one.box for one in cells if one.box and one.page == page]):
        return {"page": page, "box": None}
    lefts, tops, rights, bottoms = zip(*boxes, strict=True)
    return {"page": page, "box": str([min(lefts), min(tops), max(rights), max(bottoms)])}


def _checked(cell: Any, entry: Entry, name: str) -> dict[str, Any]:
    if not isinstance(cell, dict) or name in entry.changed:
        cell = Found(written=entry.values[name]).model_dump()
    return {**cell, "review": False, "reason": None}


def _plain(cell: Any) -> str | None:
    return str(as_typed(cell)) if isinstance(cell, str | int | float) else None


def number_in(row: Row, column: str) -> float | None:
    with suppress(ValueError):
        number = float(str(row.values.get(column)).replace(",", "."))
        return number if math.isfinite(number) else None
    return None


def is_same(written: str | None, now: str | None, row: Row) -> bool:
    if written and now and is_retyped(written, now, decimal_comma=row.decimal_comma, day_first=None):
        return True
    return brief(written) == brief(now)
