"""Keeping text from users and models as text, in a terminal and in a spreadsheet."""

import re

_FORMULA_STARTS = ("=", "+", "-", "@", "＝", "＋", "－", "＠")
_SECRET_FIELD = re.compile(
    r'("[^"]*(?:key|token|secret|password|credentials?|auth\w*)"\s*:\s*)"(?:[^"\\]|\\.)*"', re.IGNORECASE
)
_NUMBER = re.compile(r"-[0-9]+(\.[0-9]+)?")


def printable(text: str) -> str:
    """With nothing left in it that a terminal would act on."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def inert(cell: object) -> object:
    """A leading apostrophe keeps a spreadsheet from running the cell. A signed number needs none."""
    if not isinstance(cell, str) or _NUMBER.fullmatch(cell):
        return cell
    return f"'{cell}" if cell.startswith(("\t", "\r")) or cell.lstrip().startswith(_FORMULA_STARTS) else cell


def as_typed(cell: object) -> object:
    """Undoes `inert`."""
    return cell[1:] if isinstance(cell, str) and cell.startswith("'") and inert(cell[1:]) == cell else cell


def without_secrets(json_text: str) -> str:
    """With the values of fields such as `api_key` hidden."""
    return _SECRET_FIELD.sub(r'\1"[hidden]"', json_text)
