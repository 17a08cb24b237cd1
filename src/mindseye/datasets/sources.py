"""From what the user named to the tables that hold the questions."""

import logging
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from mindseye.core.options import DataOptions
from mindseye.core.problem import Example
from mindseye.datasets.benchmarks import BENCHMARKS, Benchmark, benchmark_named, recognise
from mindseye.datasets.columns import USUAL_NAMES, check_mapping
from mindseye.datasets.files import Files, LocalFiles, files_under
from mindseye.datasets.labels import FILE_COLUMNS
from mindseye.datasets.layout import choose_tables, images_beside, is_table, part_of, split_of
from mindseye.datasets.table import Table
from mindseye.errors import InputError, unknown_name
from mindseye.io.tables import TABLE_SUFFIXES, Row, read_rows

Unread = str | os.PathLike[str] | Iterable[Mapping[str, Any] | Example]

log = logging.getLogger(__name__)
_HUB_ID = re.compile(r"\w[\w.-]*/\w[\w.-]*", re.ASCII)


@dataclass(frozen=True)
class Opened:
    name: str
    tables: Sequence[Table]
    benchmark: Benchmark | None = None
    """Set if the source was a benchmark's name."""


def open_source(source: Unread, options: DataOptions) -> Opened:
    if not isinstance(source, str | os.PathLike):
        rows = _object_rows(source)
        again = partial(_object_rows, source) if isinstance(source, Sequence) else lambda: rows
        return Opened("data", [Table(Path("data"), again)])
    text = os.fspath(source)
    path = Path(os.path.expanduser(text))  # noqa: PTH111 - the method raises on an unknown user.
    if text and os.path.isdir(path):  # noqa: PTH112 - the method raises on a name that is too long.
        tables = _tables_in(LocalFiles(), path, files_under(path), text, options, None)
        return Opened(path.resolve().name, tables)
    if text and os.path.exists(path):  # noqa: PTH110
        if options.subset:
            raise InputError(f"--subset chooses among the files of a folder, and {text} is one file.")
        rows_of_file = partial(_file_rows, LocalFiles(), path, options, {})
        return Opened(_name_of(path), [Table(path, rows_of_file, split=split_of(Path(path.name)))])
    return _open_by_name(text, options, may_be_name=isinstance(source, str))


def _open_by_name(text: str, options: DataOptions, *, may_be_name: bool) -> Opened:
    if re.match(r"https?://", text):
        raise InputError(f"{text} is a URL. Download the file, or give a hub data set's id as OWNER/NAME.")
    benchmark = benchmark_named(text) if may_be_name else None
    path = Path(text)
    like_id = bool(_HUB_ID.fullmatch(text)) and path.suffix.lower() not in TABLE_SUFFIXES
    if benchmark and benchmark.hub:
        repository = benchmark.hub
    elif benchmark:
        raise InputError(
            f"{benchmark.name} is read from its authors' files. Download them and give the path."
        )
    elif may_be_name and like_id and not LocalFiles().names_in(path.parent):
        repository = text
    elif may_be_name and not path.suffix and len(path.parts) <= 1:
        names = ["demo", *(known.name for known in BENCHMARKS if known.hub)]
        raise InputError(f"There is no file or folder {text!r}. {unknown_name('data set', text, names)}")
    else:
        raise InputError(f"There is no file or folder {text}. Check the path.")

    from mindseye.datasets.hub import HubFiles

    files = HubFiles(repository)
    tables = _tables_in(files, Path(), files.paths, repository, options, benchmark)
    return Opened(benchmark.name if benchmark else text, tables, benchmark)


def _name_of(path: Path) -> str:
    """`signs/questions.jsonl` is better called signs."""
    return path.stem if part_of(Path(path.name)) else path.resolve().parent.name or path.stem


def _tables_in(
    files: Files,
    root: Path,
    paths: list[Path],
    source: str,
    options: DataOptions,
    benchmark: Benchmark | None,
) -> list[Table]:
    annotated = images_beside(paths)

    def table(path: Path, *, several: bool) -> Table:
        image = annotated.get(path)
        own = {"id": path.with_suffix("").as_posix(), "image": image.name} if image else {}
        part = part_of(image.parent / "data" if image else path) if several else ""
        rows = partial(_file_rows, files, root / path, options, own)
        return Table(root / path, rows, files, root, part, split_of(path))

    choose = partial(choose_tables, paths, source, split=options.split, subset=options.subset)
    if benchmark is None and isinstance(files, LocalFiles):
        first = table(choose(usual_split=None)[0], several=False)
        benchmark = recognise(next(first.rows(), Row({}, "")), first)
    chosen = choose(usual_split=benchmark.split if benchmark else None)
    if benchmark and not options.subset:
        chosen = [
            path for path in chosen if {part_of(path), path.parts[0]}.isdisjoint(benchmark.skipped_subsets)
        ] or chosen
    if not (benchmark or options.split or options.subset):
        unread = sorted(set(filter(is_table, paths)) - set(chosen))
        if unread:
            log.warning(
                "%s: reading %s, and not %s. To choose, use --split or --subset, or name a file.",
                *(source, _listed(chosen), _listed(unread)),
            )
    several = len({part_of(path) for path in chosen}) > 1
    return [table(path, several=several) for path in chosen]


def _listed(paths: Sequence[Path]) -> str:
    return ", ".join(map(str, paths[:3])) + (f" and {len(paths) - 3} more" if len(paths) > 3 else "")


def _file_rows(files: Files, path: Path, options: DataOptions, defaults: dict[str, str]) -> Iterator[Row]:
    mapped = [name for columns in check_mapping(options.columns).values() for name in columns]
    usual = [name for names in USUAL_NAMES.values() for name in names]
    for row in read_rows(files.fetch(path), [*usual, *FILE_COLUMNS, *mapped]):
        yield replace(row, values=defaults | row.values) if defaults else row


def _object_rows(objects: Iterable[object]) -> Iterator[Row]:
    if not isinstance(objects, Iterable):
        raise InputError(f"Cannot read data from {type(objects).__name__}. Give a path or a list of dicts.")
    for position, item in enumerate(objects, start=1):
        where = f"item {position}"
        if isinstance(item, Example):
            yield Row({"example": item}, where)
        elif isinstance(item, Mapping):
            yield Row.of(item.items(), where)
        else:
            raise InputError(
                f"{where}: expected a dict or an Example, but found {type(item).__name__}. "
                'Give a list of dicts; for a pandas table, that is table.to_dict("records").'
            )
