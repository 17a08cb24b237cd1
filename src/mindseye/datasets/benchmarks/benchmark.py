"""What there is to know about a benchmark's format."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from mindseye.core.options import AnswerFormat
from mindseye.datasets.table import Table
from mindseye.io.tables import Row

Fields = dict[str, Any]
"""Values for the native columns, which override the row's own, and `structure`."""
Convert = Callable[[Row], Fields]
Matches = Callable[[Row, Table], bool]


@dataclass(frozen=True)
class Benchmark:
    name: str
    matches: Matches
    """Whether a table with this first row is in the benchmark's format."""
    converter: Callable[[Table], Convert]
    answer_format: AnswerFormat = "letter"
    hub: str | None = None
    split: str | None = None
    """The split that is read by default: the usual one that has answers."""
    file_of_all_splits: str | None = None
    unique_ids: bool = True
    """Ids do not repeat from one file of the benchmark to the next."""
    skipped_subsets: tuple[str, ...] = ()
    scorer: str = "auto"
    """Its own metric."""
    instruction: str = ""
    """What its published results tell the model about the answer's form."""


def has_columns(*alternatives: str) -> Matches:
    """Matches a row that has all the columns of any one of these space-separated lists."""
    return lambda row, _: any(row.values.keys() >= set(names.split()) for names in alternatives)


def each_row(convert: Convert) -> Callable[[Table], Convert]:
    return lambda _: convert
