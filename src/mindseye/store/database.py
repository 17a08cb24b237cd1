"""The SQLite file of a run folder: its schema, its version and its failures."""

import shutil
import sqlite3
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

from mindseye.errors import InputError, RunStopped
from mindseye.io.files import DATABASE_NAME

FORMAT_VERSION = 1
RESERVE_BYTES = 8 * 2**20
_SCHEMA = f"""
BEGIN;
CREATE TABLE facts (name TEXT PRIMARY KEY, value TEXT NOT NULL);
CREATE TABLE items (position INTEGER PRIMARY KEY, id TEXT UNIQUE NOT NULL, example TEXT NOT NULL);
CREATE TABLE strategies (position INTEGER PRIMARY KEY, name TEXT UNIQUE NOT NULL, settings TEXT NOT NULL);
CREATE TABLE calls (key TEXT PRIMARY KEY, result TEXT NOT NULL);
CREATE TABLE traces (id TEXT, strategy TEXT, failed INTEGER NOT NULL, trace TEXT NOT NULL,
                     PRIMARY KEY (id, strategy));
CREATE TABLE outcomes (id TEXT, strategy TEXT, grader TEXT NOT NULL, outcome TEXT NOT NULL,
                       PRIMARY KEY (id, strategy));
PRAGMA user_version = {FORMAT_VERSION};
COMMIT;
"""


@contextmanager
def saving(path: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, sqlite3.OperationalError) as error:
        folder = path.parent if path.name == DATABASE_NAME else path.parent.parent
        if not folder.exists():
            raise RunStopped(
                f"The run folder {folder} was deleted or moved during the run. Move it back or start again."
            ) from error
        raise RunStopped(
            f"Cannot write to {path}: {error}. What was saved is safe. "
            "Free some disk space or mend the permissions, then run the same command to go on."
        ) from error


class Database:
    def __init__(self, path: Path, *, writable: bool) -> None:
        self._path = path
        self._lock = threading.RLock()
        self._reserve = ExitStack()
        self._full = ""
        try:
            self._connection = _connect(path, writable)
            version = self._connection.execute("PRAGMA user_version").fetchone()[0]
        except sqlite3.DatabaseError as error:
            raise InputError(f"Cannot open {path}: {error}.") from error
        self._writable = writable
        if version > FORMAT_VERSION:
            self._connection.close()
            raise InputError(f"{path} has format {version}, from a newer mindseye. Upgrade to open it.")
        if not writable and version == 0:
            self._connection.close()
            raise InputError(f"{path} holds no run yet. Run `mindseye eval` with this folder as --out.")
        if writable:
            with saving(path):
                # With a write-ahead log a commit survives kill -9 without waiting for the disk.
                self._connection.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;")
                if version == 0:
                    self._connection.executescript(_SCHEMA)
            self._set_room_aside()

    def read(self, query: str, *values: object) -> Iterator[tuple[Any, ...]]:
        try:
            with self._lock:
                cursor = self._connection.execute(query, values)
            while True:
                with self._lock:
                    rows = cursor.fetchmany(1000)
                if not rows:
                    return
                yield from rows
        except sqlite3.DatabaseError as error:
            raise InputError(f"Cannot read {self._path}: {error}. Restore it from a copy.") from error

    def read_one(self, query: str, *values: object) -> Any:
        """The first column of the first row, or None."""
        return next((row[0] for row in self.read(query, *values)), None)

    def write(self, *statements: tuple[str, Iterable[Sequence[object]]]) -> None:
        """Run each statement over its rows, all in one transaction."""
        batches = [(statement, list(rows)) for statement, rows in statements]
        with self._lock, saving(self._path):
            # SQLite would go on writing to a file that has no name.
            self._path.stat()
            try:
                self._commit(batches)
            except sqlite3.OperationalError as error:
                if error.sqlite_errorcode != sqlite3.SQLITE_FULL:
                    raise
                self._full = str(error)
                self._reserve.close()
                self._commit(batches)
            if self._full:
                # Saved, but in the reserve, so whoever asked must not pay for anything more.
                raise OSError(self._full)

    def _commit(self, batches: Iterable[tuple[str, Sequence[Sequence[object]]]]) -> None:
        with self._connection:
            for statement, rows in batches:
                self._connection.executemany(statement, rows)

    def _set_room_aside(self) -> None:
        """Room for the calls that are in flight when the disk fills. The file vanishes with the process."""
        with suppress(OSError):
            file = self._reserve.enter_context(TemporaryFile(dir=self._path.parent, buffering=0))  # noqa: SIM115
            file.write(bytes(min(RESERVE_BYTES, shutil.disk_usage(self._path.parent).free // 3)))

    def close(self) -> None:
        self._reserve.close()
        if self._writable:
            # Leaving WAL mode makes the run one plain file, which opens on read-only media.
            # It fails while someone else reads, and then the log simply stays.
            with suppress(sqlite3.OperationalError):
                self._connection.executescript("PRAGMA busy_timeout = 0; PRAGMA journal_mode = DELETE;")
        self._connection.close()


def _connect(path: Path, writable: bool) -> sqlite3.Connection:
    mode = "rwc" if writable else "ro"
    return sqlite3.connect(f"{path.absolute().as_uri()}?mode={mode}", uri=True, check_same_thread=False)
