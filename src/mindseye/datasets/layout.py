"""Which files of a folder or a hub data set hold the questions."""

import re
from collections.abc import Sequence
from pathlib import Path

from mindseye.datasets.files import IMAGE_SUFFIXES
from mindseye.errors import InputError, unknown_name
from mindseye.io.tables import TABLE_SUFFIXES, column_name

_SPLITS_BY_PREFERENCE = ("test", "testmini", "validation", "train")
_SAME_SPLIT = {"val": "validation", "valid": "validation", "dev": "validation"}
_QUESTION_FILES = ("questions", "problems")
_MAIN_FILES = (*_QUESTION_FILES, "metadata", "data")
_NOT_DATA = {"dataset_info", "dataset_infos", "dataset_dict", "pid_splits", "state", "config"}
_SHARD = re.compile(r"-\d{5}-of-\d{5}.*|^\d{4,5}$")


def split_name(name: str) -> str:
    return _SAME_SPLIT.get(column_name(name), column_name(name))


def split_of(path: Path) -> str | None:
    """The split that a file's name or folder stands for."""
    if (shard := _SHARD.search(path.stem)) and shard.start():
        return split_name(path.stem[: shard.start()])
    words = [*reversed(column_name(path.stem).split("_")), *reversed(path.parent.parts)]
    return next((name for name in map(split_name, words) if name in _SPLITS_BY_PREFERENCE), None)


def part_of(path: Path) -> str:
    """A file's path without split, shard and ending: the name of its subset."""
    words = (*path.parent.parts, _SHARD.sub("", path.stem))
    plain = {*_MAIN_FILES, *_SPLITS_BY_PREFERENCE, split_of(path), ""}
    return "/".join(word for word in words if split_name(word) not in plain)


def images_beside(paths: Sequence[Path]) -> dict[Path, Path]:
    """For each JSON file that annotates one image of the same name, that image."""
    images = {path.with_suffix(""): path for path in paths if path.suffix.lower() in IMAGE_SUFFIXES}
    annotations = (path for path in paths if path.suffix == ".json")
    return {path: images[stem] for path in annotations if (stem := path.with_suffix("")) in images}


def choose_tables(
    paths: Sequence[Path], source: str, *, split: str | None, usual_split: str | None, subset: str | None
) -> list[Path]:
    tables = [path for path in paths if is_table(path)]
    if not tables:
        raise InputError(f"{source} holds no data file ({', '.join(TABLE_SUFFIXES)}). Check the name.")
    if subset:
        tables = _in_subsets(tables, subset)
    main = [path for path in tables if len(path.parts) == 1 and column_name(path.stem) in _QUESTION_FILES]
    tables = main if main and not split else _in_split(tables, split, usual_split)
    if parquet := [path for path in tables if path.suffix == ".parquet"]:
        tables = parquet
    depth = min(len(path.parts) for path in tables)
    tables = [path for path in tables if len(path.parts) == depth or (depth > 1 and part_of(path))]
    # A file with the plain name is the data, and captions.json or annot_test.json beside it is not.
    for name in (*_SPLITS_BY_PREFERENCE, *_MAIN_FILES):
        folders = {path.parent for path in tables if split_name(path.stem) == name}
        tables = [path for path in tables if path.parent not in folders or split_name(path.stem) == name]
    if len({path.suffix for path in tables}) > 1 and len({part_of(path) for path in tables}) < len(tables):
        names = ", ".join(map(str, sorted(tables)[:5]))
        raise InputError(f"{source} seems to hold the same data in several forms ({names}). Name one file.")
    return sorted(tables, key=_natural_order)


def is_table(path: Path) -> bool:
    hidden = any(part.startswith((".", "~$")) for part in path.parts)
    return path.suffix.lower() in TABLE_SUFFIXES and not hidden and path.stem not in _NOT_DATA


def _in_subsets(tables: list[Path], subset: str) -> list[Path]:
    def names(path: Path) -> set[str]:
        part = part_of(path)
        return {column_name(word) for word in (part, *part.split("/"))}

    chosen = []
    for name in subset.split(","):
        if not (found := [path for path in tables if column_name(name) in names(path)]):
            known = sorted({part_of(path).split("/")[0] for path in tables} - {""})
            raise unknown_name("subset", name.strip(), known or ["(there are none: leave out --subset)"])
        chosen += found
    return list(dict.fromkeys(chosen))


def _in_split(tables: list[Path], split: str | None, usual_split: str | None) -> list[Path]:
    splits = {path: split_of(path) for path in tables}
    known = sorted({name for name in splits.values() if name})
    if not known:
        return tables
    if split and split_name(split) not in known:
        raise unknown_name("split", split, known)
    order = (split, usual_split, *_SPLITS_BY_PREFERENCE, *known)
    wanted = next(split_name(name) for name in order if name and split_name(name) in known)
    return [path for path in tables if splits[path] == wanted]


def _natural_order(path: Path) -> list[str]:
    return [word.zfill(20) if word.isdigit() else word for word in re.split(r"(\d+)", path.as_posix())]
