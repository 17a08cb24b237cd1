"""Lists and mappings that were flattened into the text of one cell."""

import ast
import json
import re
import warnings
from typing import Any

_QUOTED = r"""(?:'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+")"""
_NUMPY_STRINGS = re.compile(rf"\[\s*{_QUOTED}(?:\s+{_QUOTED})++\s*\]")
_NUMPY_NUMBERS = re.compile(r"\[\s*-?[\d.]++(?:\s+-?[\d.]++)++\s*\]")
_CURLY_LIST = re.compile(r"\[\s*[“‘].*[”’]\s*\]", re.DOTALL)


def unflatten(cell: Any) -> Any:
    """The list or dict that a cell holds or spells out in JSON or Python. Any other cell, as it is."""
    if isinstance(cell, tuple):
        return list(cell)
    if hasattr(cell, "tolist"):
        return cell.tolist()
    if not isinstance(cell, str) or (text := cell.strip())[:1] + text[-1:] not in ("[]", "{}", "()"):
        return cell
    if _NUMPY_NUMBERS.fullmatch(text):
        return text[1:-1].split()
    if _NUMPY_STRINGS.fullmatch(text):
        # NumPy prints no commas, and Python would join ['a' 'b'] into ['ab'].
        text = f"[{','.join(re.findall(_QUOTED, text))}]"
    if _CURLY_LIST.fullmatch(text):
        text = re.sub(r"(?<=[\[,])\s*[“‘]|[”’]\s*(?=[\],])", '"', text)
    for parse in (json.loads, ast.literal_eval):
        try:
            with warnings.catch_warnings(action="ignore"):
                value = parse(text)
        except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            continue
        if isinstance(value, list | tuple | dict):
            return list(value) if isinstance(value, tuple) else value
    return cell


def as_list(cell: Any) -> list[Any]:
    value = unflatten(cell)
    return [item for item in (value if isinstance(value, list) else [value]) if item is not None]
