"""JSON that stands in other text."""

import json
import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

_MAX_JSON_STARTS = 200
_MAX_NESTING = 16


def json_values(text: str) -> Iterator[Any]:
    """The outermost JSON objects and lists in a reply, which may wrap them in prose or a code fence."""
    decoder, end = json.JSONDecoder(strict=False, parse_constant=str), 0
    for start in islice(re.finditer(r"[{\[]", text), _MAX_JSON_STARTS):
        if start.start() >= end:
            try:
                value, end = decoder.raw_decode(text, start.start())
                # A trace could not store half of a surrogate pair, an infinity or a bottomless list.
                json.dumps(value, ensure_ascii=False, allow_nan=False).encode()
                storable = _nesting(value) <= _MAX_NESTING
            except (ValueError, RecursionError):
                continue
            if storable:
                yield value


def _nesting(value: Any) -> int:
    if not isinstance(value, dict | list):
        return 0
    return 1 + max(map(_nesting, value.values() if isinstance(value, dict) else value), default=0)
