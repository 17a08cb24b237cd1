"""The key `data` of a study's file, as the data sets that it names."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mindseye.core.options import DataOptions, ScoreOptions, names_in, refuse_unknown
from mindseye.core.record import digest_of
from mindseye.datasets.parts import value_of
from mindseye.errors import InputError
from mindseye.verdict.published import MEAN
from mindseye.verdict.study_sets import DataName

_KEYS = names_in("name", "data", "label", "parts", "scorer", "against", DataOptions, ScoreOptions)
_SAME_RUNS = {"limit", "against", "allow_urls"}
"""Keys that can change without making it another data set. The label is one too."""


@dataclass(frozen=True, eq=False)
class DataSet:
    source: str
    name: DataName
    folder: str
    """Holds its runs. Empty where `data` is one text."""
    keys: dict[str, Any]
    """Its own, which take the place of the study's."""


def data_sets(written: Any, base: Path) -> list[DataSet]:
    if isinstance(written, str):
        return [DataSet(_source(written, base), DataName(label=_label(written)), "", {})]
    entries = written if isinstance(written, list) else [written]
    if not entries:
        raise InputError("the list `data` is empty.")
    found = [one for entry in entries for one in _parts(entry, base)]
    names = Counter(str(one.name) for one in found)
    if MEAN in names:
        raise InputError(f"a data set is called {MEAN!r}, as the last column is. Give it another `label`.")
    for name, times in names.items():
        if times > 1:
            raise InputError(
                f"{times} data sets are called {name!r}. "
                'Give each a label, as in { name = "a/test.jsonl", label = "receipts" }.'
            )
    first_in: dict[str, DataSet] = {}
    for one in found:
        if (first := first_in.setdefault(one.folder, one)) is not one:
            raise InputError(f"the data sets {first.name} and {one.name} are the same. Leave one out.")
    return found


def _parts(entry: Any, base: Path) -> Iterator[DataSet]:
    own = dict(entry) if isinstance(entry, dict) else {"name": entry}
    refuse_unknown(own, *_KEYS)
    written = own.pop("name", None) or own.pop("data", None)
    if not isinstance(written, str) or "data" in own:
        raise InputError('a data set needs one name, as in { name = "questions.jsonl", label = "receipts" }.')
    if not isinstance(label := own.pop("label", _label(written)), str) or not label.strip():
        raise InputError("`label` takes one text in quotes.")
    for part_name, part in _named_parts(own).items():
        keys = own | ({"part": part} if part_name is not None else {})
        identity = digest_of([written, {key: str(keys[key]) for key in keys.keys() - _SAME_RUNS}])
        stem = re.sub(r"[^A-Za-z0-9_]+", "-", f"{_label(written)} {value_of(part)}").strip("-")[:60]
        yield DataSet(
            _source(written, base), DataName(label=label, part=part_name), f"{stem}-{identity[:6]}", keys
        )


def _named_parts(own: dict[str, Any]) -> Mapping[str | None, str]:
    """Takes them out of `own`. The whole set has no name."""
    if "parts" in own and "part" in own:
        raise InputError("a data set takes `part` or `parts`, not both.")
    if (parts := own.pop("parts", own.pop("part", None))) is None:
        return {None: ""}
    named = parts if isinstance(parts, dict) else None
    values = list(named.values()) if named else parts if isinstance(parts, list) else [parts]
    if not values or not all(isinstance(value, str) for value in values):
        raise InputError('`parts` takes texts, as in ["a", "b"] or { algebra = "topic=algebra" }.')
    if named:
        return named
    repeats = Counter(map(value_of, values))
    return {value_of(part) if repeats[value_of(part)] == 1 else part: part for part in values}


def _source(written: str, base: Path) -> str:
    is_path = Path(written).suffix or (base / written).exists()
    return str(base / Path(written).expanduser()) if is_path else written


def _label(written: str) -> str:
    """A file keeps its folders, since sets are often told apart only by them."""
    path = Path(written)
    kept = path.parts[-2:] if path.is_absolute() else [part for part in path.parts if part not in ("..", "~")]
    return "/".join(kept).removesuffix(path.suffix) or written
