"""One file's rows, with what is needed to make sense of them."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from mindseye.datasets.files import Files, LocalFiles
from mindseye.io.tables import Row


@dataclass(frozen=True)
class Table:
    path: Path
    rows: Callable[[], Iterator[Row]]
    """Starts again from the top, for a file."""
    files: Files = field(default_factory=LocalFiles)
    root: Path | None = None
    """The folder that the user named, if the file was found in one."""
    part: str = ""
    """Tells this table from the source's others. Empty if it has none."""
    split: str | None = None
    """The split that the file's name stands for."""
