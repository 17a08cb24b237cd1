"""A part of a data set: the items of one category, or those with one value in a column."""

from collections.abc import Iterable, Iterator
from contextlib import suppress

from mindseye.core.problem import Example
from mindseye.datasets.answers import Gold
from mindseye.datasets.items import Item
from mindseye.errors import InputError, unknown_name
from mindseye.io.tables import column_name

_MAX_VALUES_NAMED = 40


def value_of(part: str) -> str:
    return part.split("=", 1)[-1].strip()


class Part:
    """`written` is `VALUE` or `COLUMN=VALUE`. None stands for the whole set."""

    def __init__(self, written: str | None) -> None:
        self._written = written
        self.value = None if written is None else value_of(written)
        self._column = column_name(written.partition("=")[0]) if written and "=" in written else "category"
        if self.value == "" or not self._column:
            raise InputError(f"Cannot use the part {written!r}. Give a category, or COLUMN=VALUE.")
        self._columns: dict[str, None] = {}
        self._values: dict[str, None] = {}

    def numbered(self, items: Iterable[Item], other_golds: list[Gold]) -> Iterator[tuple[int, Item]]:
        """With their positions in the whole. The others' answers are kept, since they show the format."""
        for position, item in enumerate(items, start=1):
            if self.value is None or self._takes(self._value_in(item)):
                yield position, item
            else:
                with suppress(InputError):
                    other_golds.append(item.gold())

    def _takes(self, value: str | None) -> bool:
        if value and len(self._values) <= _MAX_VALUES_NAMED:
            self._values[value] = None
        return (value or "").casefold() == (self.value or "").casefold()

    def why_empty(self, data: str) -> InputError:
        cause = f"Its column {self._column!r} is empty."
        if self._values:
            cause = str(unknown_name(self._column, self.value or "", sorted(self._values)))
            cause += " There are more." * (len(self._values) > _MAX_VALUES_NAMED)
        elif self._column == "category":
            cause = "Its items have no category. Name a column, as in topic=algebra."
        elif self._column not in self._columns:
            cause = str(unknown_name("column", self._column, self._columns))
        return InputError(f"No item of {data} is in the part {self._written!r}. {cause}")

    def _value_in(self, item: Item) -> str | None:
        self._columns |= dict.fromkeys(item.row.values)
        if self._column != "category":
            return item.row.text(self._column) if self._column in item.row.values else None
        ready = item.row.values.get("example")
        return ready.category if isinstance(ready, Example) else item.category
