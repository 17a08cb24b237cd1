"""Typed values in one form: 2024-05-03 and -1234.50, however they were printed."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from mindseye import values
from mindseye.core.fields import FieldSpec, FieldType
from mindseye.datasets.cells import unflatten
from mindseye.datasets.corrections import cell_of, in_one_form

_NOUNS = {
    "date": "date",
    "money": "amount",
    "number": "number",
    "integer": "whole number",
    "boolean": "yes or no",
}


class Forms:
    """What is ambiguous is settled by the option, else by its column, else by all columns of its type."""

    def __init__(
        self, specs: Sequence[FieldSpec], rows: Iterable[Mapping[str, str | None]], day_first: bool | None
    ) -> None:
        columns: dict[FieldSpec, list[str]] = defaultdict(list)
        for row in rows:
            for spec in specs:
                for leaf, text in _leaves(row.get(spec.name), spec):
                    columns[leaf].append(text)
        by_type: dict[FieldType | None, list[str]] = defaultdict(list)
        for spec, texts in columns.items():
            by_type[spec.type] += texts
        shared = {kind: values.convention(texts, kind) for kind, texts in by_type.items()}
        self._conventions = {
            spec: values.convention(texts, spec.type) or shared[spec.type] for spec, texts in columns.items()
        }
        self._given: values.Convention = {} if day_first is None else {"day_first": day_first}

    def shown(self, written: str | None, spec: FieldSpec) -> tuple[str | None, list[str], list[str]]:
        """The value, how it misses its type, and how it is ambiguous. With either, it stays as written."""
        misfits: list[str] = []
        doubts: list[str] = []
        return cell_of(self._value(written, spec, misfits, doubts)), misfits, doubts

    def _value(self, value: Any, spec: FieldSpec, misfits: list[str], doubts: list[str]) -> Any:
        if value is None:
            return None
        if spec.many or spec.parts:
            whole = unflatten(value)
            if spec.many and isinstance(whole, list):
                return [self._value(one, _single(spec), misfits, doubts) for one in whole]
            if not spec.many and isinstance(whole, dict):
                parts = spec.parts
                return whole | {
                    one.name: self._value(whole.get(one.name), one, misfits, doubts) for one in parts
                }
            misfits.append(f"It is no {'list' if spec.many else 'object'}.")
            return value
        text = cell_of(value) or ""
        if spec.choices:
            choice = next((one for one in spec.choices if one.casefold() == text.casefold()), None)
            misfits += [] if choice else [f"It is none of {', '.join(spec.choices)}."]
            return choice or value
        if spec.type is None or spec.type == "text":
            return value
        read = values.read(text, spec.type, **self._conventions.get(spec, {}) | self._given)
        if read is None:
            misfits.append(f"{text[:40]!r} is no {_NOUNS[spec.type]}.")
        elif read.other is not None:
            way_out = " Say which with --date-order." if spec.type == "date" else ""
            doubts.append(f"{text} is ambiguous: it may be {read} or {read.other}.{way_out}")
        return in_one_form(read, spec) if read and read.other is None else value


def _single(spec: FieldSpec) -> FieldSpec:
    return spec.model_copy(update={"many": False})


def _leaves(value: Any, spec: FieldSpec) -> Iterator[tuple[FieldSpec, str]]:
    whole = unflatten(value) if spec.many or spec.parts else value
    if spec.many and isinstance(whole, list):
        for one in whole:
            yield from _leaves(one, _single(spec))
    elif isinstance(whole, dict):
        for part in spec.parts:
            yield from _leaves(whole.get(part.name), part)
    elif isinstance(whole, str) and spec.type not in (None, "text"):
        yield spec, whole
