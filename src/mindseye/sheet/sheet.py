"""The sheet of answers: whether it is ours, what is left to answer, and how new rows join the old."""

import os
import shutil
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from filelock import FileLock, Timeout

from mindseye.core.fields import ANSWER
from mindseye.core.record import digest_of
from mindseye.datasets.corrections import (
    EVIDENCE_SUFFIX,
    STAMP,
    STORE,
    UNKNOWN_QUESTION,
    Asked,
    Entry,
    entries_in,
    fields_in,
    is_one_page,
    is_predicted,
    stamp_of,
)
from mindseye.errors import InputError
from mindseye.io.files import replacing
from mindseye.io.tables import Row, column_name, read_rows
from mindseye.io.tables.writing import KINDS
from mindseye.io.text import as_typed, storable
from mindseye.sheet.decisions import Decisions
from mindseye.sheet.inputs import Inputs, Subject, file_of
from mindseye.sheet.rows import AFTER_VALUES, ANSWERED_BY, TAKEN
from mindseye.sheet.unstamped import stamps_for

_ELSEWHERE = "Give another --out, or delete the file."


class Key(NamedTuple):
    """What a row is about, however its file is spelt."""

    files: tuple[Path, ...]
    page: int | None
    item: str

    @property
    def whole(self) -> "Key":
        return self._replace(page=None)


@dataclass(frozen=True)
class Sheet:
    path: Path

    def __post_init__(self) -> None:
        if self.kind not in KINDS:
            raise InputError(f"Cannot tell the format of {self.path}. End --out in .{', .'.join(KINDS)}.")

    @property
    def kind(self) -> str:
        return self.path.suffix.lower().lstrip(".").replace("ndjson", "jsonl")

    @property
    def evidence(self) -> Path:
        return self.path.with_name(self.path.stem + EVIDENCE_SUFFIX)

    @property
    def store(self) -> Path:
        return self.evidence / STORE

    def decisions(self) -> Decisions:
        return Decisions(self.store / f"decided-{self.path.name}.jsonl")

    def locked(self, patience: float = -1) -> FileLock:
        """`predict` and `review` write in turn. After `patience` seconds it raises `Timeout`."""
        return self._lock("writing", patience)

    @contextmanager
    def claimed_for_review(self) -> Iterator[None]:
        lock = self._lock("reviewing", 0)
        try:
            lock.acquire()
        except Timeout:
            raise InputError(
                f"{self.path} is being reviewed already. Open the address that the first command printed."
            ) from None
        except OSError as error:
            raise InputError(f"Cannot write in {self.store}: {error.strerror}.") from error
        try:
            yield
        finally:
            lock.release()

    def _lock(self, purpose: str, patience: float) -> FileLock:
        return FileLock(self.store / f"{purpose}-{self.path.name}.lock", timeout=patience)

    def read(self, asked: Asked, day_first: bool | None, *, any_question: bool) -> list[Entry]:
        """The rows as they stand. A file that is not ours, or that answers something else, is refused."""
        for name in asked.names:
            if column_name(name) in TAKEN:
                raise InputError(f"--fields: the column {name!r} is taken. Give the field another name.")
        if self.path.is_dir():
            raise InputError(f"{self.path} is a folder. Give --out the name of a file.")
        if not self.path.is_file() or not self.path.stat().st_size:
            return []
        rows = list(read_rows(self.path, (*TAKEN, *asked.names)))
        if not (is_predicted(rows[0]) if rows else self.store.is_dir()):
            raise InputError(f"{self.path} exists, and is no sheet of `predict`. {_ELSEWHERE}")
        if not rows:
            return []
        if "reason" in rows[0].values and rows[0].values.keys().isdisjoint((STAMP, "review")):
            raise InputError(f"{self.path} has a column 'reason', which `predict` now fills. Rename yours.")
        self._refuse_another_question(rows, asked, any_question)
        stamps = stamps_for(self.path, self.store, rows, asked)
        return entries_in(self.path, rows, asked.columns, day_first, stamps)

    def _refuse_another_question(self, rows: Sequence[Row], asked: Asked, any_question: bool) -> None:
        """Types and descriptions may change, since they ask for the same values."""
        names = fields_in(rows)
        if set(names) != set(asked.names) and any(row.get("status") == "ok" or stamp_of(row) for row in rows):
            what = f"the fields {', '.join(names)}" if names else "one question, with no fields"
            raise InputError(f"{self.path} holds answers for {what}. {_ELSEWHERE}")
        for name in () if any_question else {stamp.asked for stamp in map(stamp_of, rows) if stamp}:
            if name != UNKNOWN_QUESTION and name.partition("-")[0] != asked.name.partition("-")[0]:
                old = Asked.beside(self.path, name) or Asked()
                words = ", ".join(map(repr, filter(None, (old.question, *old.choices))))
                what = f"another question ({words})" if words else "another question"
                raise InputError(f"{self.path} holds answers to {what}. {_ELSEWHERE}")

    def refuse_other_files(self, old: Sequence[Key], inputs: Inputs) -> None:
        """A folder whose files have all been replaced, as an inbox's are, is still the same folder."""
        new = {self.key_for(subject).whole for subject in inputs.subjects}
        if not old or not new.isdisjoint(key.whole for key in old):
            return
        folders = {_plain(path) for path in inputs.paths if path.is_dir()}
        folders_of_files = {_plain(path).parent for path in inputs.paths if not path.is_dir()}
        files = [] if any(key.item for key in new) else [file for key in old for file in key.files]
        if not any(folders.intersection(file.parents) or file.parent in folders_of_files for file in files):
            first = next((f", such as {self.name(Path(os.path.relpath(one)))}" for one in old[0].files), "")
            raise InputError(
                f"{self.path} holds answers for other files{first}. "
                "Give another --out or, to add to this sheet, name those files too."
            )

    def name(self, path: Path) -> str:
        """A relative path starts from the sheet, as `eval` reads it."""
        return storable(str(path) if path.is_absolute() else os.path.relpath(path, self.path.parent))

    def key_for(self, subject: Subject) -> Key:
        return Key(self._files(map(self.name, subject.files)), subject.page, _item(subject.labels))

    def key_of(self, entry: Entry) -> Key:
        row, stamp = entry.row, entry.stamp
        page = (row.text("page") or "") if is_one_page(row, stamp) else ""
        labels = ["id", "question"] if list(row.values)[:2] == ["id", "question"] else []
        item = (stamp and stamp.item) or _item({name: row.text(name) or "" for name in labels})
        return Key(self._files(_names_in(row)), int(page) if page.isdecimal() else None, item)

    def id_of(self, key: Key) -> str:
        """It stays the same when the sheet moves together with its files."""
        return digest_of([[os.path.relpath(file, self._folder) for file in key.files], key.page, key.item])[
            :16
        ]

    @cached_property
    def _folder(self) -> Path:
        return _plain(self.path.parent)

    def stamp_for(self, key: Key) -> dict[str, Any]:
        return {"one_page": key.page is not None, "item": key.item, "workbook": self.kind == "xlsx"}

    def files_of(self, entry: Entry) -> list[Path]:
        """To open. A key's names are spelt one way, which need not be the disk's."""
        names = _names_in(entry.row)
        pairs = zip((self.path.parent / name.strip() for name in names), self._files(names), strict=True)
        return [
            plain if file_of(plain).exists() and not file_of(typed).exists() else typed
            for typed, plain in pairs
        ]

    def _files(self, names: Iterable[str]) -> tuple[Path, ...]:
        return tuple(_plain(self.path.parent / name.strip().replace("\\", "/")) for name in names)

    def keep_a_copy(self) -> None:
        """Of the sheet as it was, for what a table cannot say, such as a chart."""
        if self.path.is_file():
            with replacing(self.store / f"before-{self.path.name}") as copy:
                shutil.copyfile(self.path, copy)

    def keep_question(self, asked: Asked) -> None:
        with replacing(asked.path_in(self.store)) as path:
            path.write_text(asked.model_dump_json(exclude_defaults=True), encoding="utf-8")


def columns_for(
    asked: Asked, entries: Sequence[Entry], *, labelled: bool, cascade: bool = False
) -> list[str]:
    after = list(AFTER_VALUES)
    if cascade or any(ANSWERED_BY in entry.row.values for entry in entries):
        after.insert(after.index("status"), ANSWERED_BY)
    labels, together = ["id", "question"] if labelled else [], [ANSWER] if asked.specs else []
    return [*labels, "file", *(asked.names or [ANSWER]), *after, *together, STAMP]


def _names_in(row: Row) -> list[str]:
    cell = row.get("file")
    return str(as_typed(cell if isinstance(cell, str) else row.text("file") or "")).strip().splitlines()


def _plain(path: Path) -> Path:
    return Path(unicodedata.normalize("NFC", os.path.abspath(path)))  # noqa: PTH100 - links stay apart.


def _item(labels: Mapping[str, str]) -> str:
    return digest_of([" ".join(text.split()) for text in labels.values()])[:12] if labels else ""
