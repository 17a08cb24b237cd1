"""A row's cells as the page shows them, and what a person types, held against its type."""

import json
import re
from collections.abc import Sequence
from typing import Any

from mindseye import values
from mindseye.core.fields import ANSWER, FieldSpec
from mindseye.core.record import Record
from mindseye.datasets.corrections import Asked, in_one_form
from mindseye.datasets.forms import Forms
from mindseye.io.tables import cell_text
from mindseye.io.text import storable
from mindseye.sheet.decisions import Decided

LONGEST_VALUE = 32_000
"""A workbook's cell holds little more."""
_EXAMPLES = {"date": "2024-05-03", "money": "1234.50", "number": "1234.5", "integer": "12", "boolean": "yes"}


class Typed(Record):
    value: str | None
    """As the sheet would have it."""
    fault: str | None = None
    readings: tuple[str, ...] = ()
    """What an ambiguous value may be."""


def specs_of(asked: Asked) -> Sequence[FieldSpec]:
    return asked.specs or [FieldSpec(name=ANSWER, choices=asked.choices)]


def typed(text: str, spec: FieldSpec, forms: Forms, *, picked: bool = False) -> Typed:
    """Words that were `picked` on the page may hold more than the value, as in TOTAL:9.50."""
    if len(text) > LONGEST_VALUE:
        return Typed(value=None, fault=f"A value may have up to {LONGEST_VALUE:,} characters.")
    if (plain := cell_text(storable(text))) is None:
        return Typed(value=None)
    is_single = not (spec.many or spec.parts)
    value, misfits, doubts = forms.shown(plain, spec)
    if misfits and is_single and (meant := _meant(plain, spec, picked)):
        plain = meant
        value, misfits, doubts = forms.shown(plain, spec)
    if misfits:
        return Typed(value=plain, fault=" ".join([*misfits, _advice(spec)]).strip())
    if doubts and is_single and (read := values.read(plain, spec.type)) and read.other is not None:
        readings = tuple(in_one_form(values.Value(one), spec) for one in (read.value, read.other))
        return Typed(value=plain, fault=f"It may be {' or '.join(readings)}. Choose one.", readings=readings)
    return Typed(value=value)


def _meant(text: str, spec: FieldSpec, picked: bool) -> str | None:
    """The one choice that starts so, or the one value of the type among other words."""
    found = [one for one in spec.choices if one.casefold().startswith(text.casefold())]
    if picked and not spec.choices:
        found = [text[start:end] for start, end in values.find(text, spec.type)]
    return found[0] if len(found) == 1 else None


def _advice(spec: FieldSpec) -> str:
    if not (spec.many or spec.parts):
        example = None if spec.choices else _EXAMPLES.get(spec.type or "")
        return f"Write it like {example}." if example else ""
    one = {part.name: "…" for part in spec.parts} or "…"
    return f"Write it like {json.dumps([one] if spec.many else one, ensure_ascii=False)}."


def shown(decided: Decided, specs: Sequence[FieldSpec]) -> tuple[list[dict[str, Any]], str | None]:
    """The cells, and the doubt that is about none of them."""
    entry = decided.entry
    is_answered = entry.row.values.get("status") == "ok" and not entry.checked
    general, reasons = _by_cell(entry.doubt or "", [spec.name for spec in specs] if is_answered else [])
    cells = [
        {
            "name": spec.name,
            "type": _type_name(spec),
            "description": spec.description,
            "choices": () if spec.many else spec.choices or (("true", "false") * (spec.type == "boolean")),
            "value": entry.values[spec.name],
            "reason": reasons.get(spec.name),
            "conflict": {"value": decided.conflicts[spec.name]} if spec.name in decided.conflicts else None,
        }
        for spec in specs
    ]
    return cells, general or None


def _type_name(spec: FieldSpec) -> str:
    return (
        "list" if spec.many else "object" if spec.parts else "choice" if spec.choices else spec.type or "text"
    )


def _by_cell(reason: str, names: Sequence[str]) -> tuple[str, dict[str, str]]:
    """With fields, a row's reason has each one's name before its own."""
    reason = reason.replace(" Say which with --date-order.", "")
    if not names:
        return reason, {}
    if names == [ANSWER]:
        return "", {ANSWER: reason}
    general, *parts = re.split(rf"(?:^| )({'|'.join(map(re.escape, names))}): ", reason)
    reasons: dict[str, str] = {}
    for name, text in zip(parts[::2], parts[1::2], strict=True):
        reasons[name] = f"{reasons[name]} {name}: {text}" if name in reasons else text
    return general, reasons
