"""What a cell's text says about its part in the page."""

import re
from functools import lru_cache

from mindseye.documents.lines import CJK, runs_leftward

_CURRENCY = re.compile(r"[$€£¥₹₽]|RM|Rp|Rs\.?|USD|EUR|GBP|CHF|MYR|SGD|CAD|AUD")
_DATE = re.compile(r"\d\d? ?[A-Za-z]{3,9}\.?,? ?\d{0,4}|[A-Za-z]{3,9}\.? \d\d?,? \d{4}")
_LABEL = re.compile(
    r"[:#]$|\b(no\.?|number|dates?|name|id|amount|total|terms|period|ref\.?|type|code)$", re.I
)
_PARTY = re.compile(
    r"((bill|ship|sold|deliver|remit|invoice|pay)\w* (to|from|by)|(\w+ )?address|from|to|seller|buyer"
    r"|supplier|vendor|customer|client|sender|recipient|shipper|consignee) ?:?",
    re.I,
)
_STREET_OR_POSTCODE = re.compile(
    r"^\d+\w?,? [^\W\d]{2,}\.? [^\W\d]{2,}|\b[A-Z]{2},? +\d{4,5}\b"
    r"|^\d{4,5} [^\W\d]{3}|\b[A-Z]{1,2}\d\w? \d[A-Z]{2}\b"
)
_UNFINISHED = re.compile(r"([,&/]|\w-|\b(and|or|of|for|with|the|to|in|on))$", re.I)


@lru_cache(maxsize=4096)
def is_figure(text: str) -> bool:
    """An amount, a date or a code."""
    digits = sum(character.isdigit() for character in text)
    letters = sum(character.isalpha() for character in _CURRENCY.sub("", text))
    return digits > 0 and (digits >= letters or bool(_DATE.fullmatch(text)))


def is_wordy(text: str) -> bool:
    return not is_figure(text) and sum(map(str.isalpha, text)) > 3


def is_currency(text: str) -> bool:
    return bool(_CURRENCY.fullmatch(text))


def is_list_mark(text: str) -> bool:
    return bool(re.fullmatch(r"\(?(\d\d?|[a-z])[.)]|[•◦▪●]", text))


def is_year(text: str) -> bool:
    return bool(re.fullmatch(r"(19|20)\d\d", text))


def is_label(text: str) -> bool:
    return bool(_LABEL.search(text))


def is_party(text: str) -> bool:
    return bool(_PARTY.fullmatch(text))


def is_address(text: str) -> bool:
    return bool(_STREET_OR_POSTCODE.search(text))


def runs_on(before: str, text: str) -> bool:
    """Whether `text` goes on with a sentence or a name."""
    if CJK.match(text):
        return len(before) >= 12
    if runs_leftward(text):
        return len(before.split()) >= 5
    return " " in before and (text[0].islower() or bool(_UNFINISHED.search(before)))
