"""Text files, a line at a time, with a limit on the line."""

import re
from collections.abc import Generator
from pathlib import Path

from mindseye.errors import InputError

MAX_LINE_MIB = 128

# Bytes that are not UTF-8 arrive as surrogates, so that the message can name their line.
_NOT_UTF8 = re.compile("[\udc80-\udcff]")


def read_lines(path: Path) -> Generator[str, None, None]:
    longest = MAX_LINE_MIB * 2**20
    with path.open(encoding="utf-8-sig", errors="surrogateescape") as file:
        for number, line in enumerate(iter(lambda: file.readline(longest + 1), ""), start=1):
            if "\0" in line or (not line.isascii() and _NOT_UTF8.search(line)):
                raise InputError(
                    f"{path}, line {number}: this is not UTF-8 text. "
                    'Save the file with the encoding UTF-8 (in Excel, as "CSV UTF-8" or as .xlsx).'
                )
            if len(line) > longest:
                raise InputError(
                    f"{path}, line {number}: the line is over the limit of {MAX_LINE_MIB} MiB. "
                    "Write one item a line, and keep large images in files of their own."
                )
            # Files that were joined end to end have a byte-order mark at each seam.
            yield line.removeprefix("\ufeff")
