"""Writing a result file whole or not at all."""

import os
import shutil
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from mindseye.errors import InputError

DATABASE_NAME = "run.sqlite"
_SETTLING_SECONDS = 0.2


class Version(NamedTuple):
    """Tells one state of a file from the next, with no reading."""

    inode: int
    modified: int
    size: int


class ChangedMeanwhile(Exception):
    """Another program wrote the file after it was read."""


def version_of(path: Path) -> Version | None:
    with suppress(OSError):
        facts = path.stat()
        return Version(facts.st_ino, facts.st_mtime_ns, facts.st_size)
    return None


def wait_until_settled(path: Path) -> None:
    """A spreadsheet may write its file in place, and half of that must not be taken for the whole."""
    if version := version_of(path):
        age = time.time() - version.modified / 1e9
        time.sleep(_SETTLING_SECONDS - min(max(age, 0), _SETTLING_SECONDS))
    if version_of(path) != version:
        raise ChangedMeanwhile


@contextmanager
def replacing(target: Path) -> Iterator[Path]:
    """A path to write, which becomes `target` if the block ends well. Two writers cannot mix their bytes."""
    partial = target.parent / f".{uuid.uuid4().hex}.partial"
    if target.name == DATABASE_NAME:
        raise InputError(f"Cannot write {target}: a run keeps its results under that name. Choose another.")
    try:
        if target.is_symlink() or (target.exists() and not target.is_file()):
            # A link, a pipe or a device is written through, never replaced.
            yield target
            return
        target.parent.mkdir(parents=True, exist_ok=True)
        yield partial
        if target.exists():
            shutil.copymode(target, partial)
            with partial.open("ab") as file:
                os.fsync(file.fileno())  # Or a power cut could leave neither the old nor the new.
        partial.replace(target)
    except OSError as error:
        raise InputError(
            f"Cannot write {target}: {error.strerror or error}. Check the path and its permissions."
        ) from error
    finally:
        with suppress(OSError):
            partial.unlink()


@contextmanager
def writing(path: Path) -> Iterator[None]:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        yield
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}. Give another --out.") from error
