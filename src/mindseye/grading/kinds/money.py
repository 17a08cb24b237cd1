"""Sums of money, which are equal only in one currency."""

import re
from fractions import Fraction
from typing import NamedTuple

from mindseye.grading.numbers import NUMBER, read_quantity
from mindseye.grading.units import SCALES

_CURRENCIES = (
    "$ us$ usd dollar buck",
    "€ eur euro",
    "£ gbp pound",
    "¥ jpy yen cny rmb yuan 円 元",
    "₹ inr rs rupee",
    "₩ krw won",
    "₽ rub rouble ruble",
    "rm myr ringgit",
    "chf franc",
    "cad c$",
    "aud a$",
    "kr sek nok dkk krona krone",
)
_HUNDREDTHS = {"cent": {"$", "€"}, "¢": {"$"}, "pence": {"£"}, "penny": {"£"}, "pennie": {"£"}}
_SIGNS = {name: names.split()[0] for names in _CURRENCIES for name in names.split()}
_NAME = "|".join(map(re.escape, sorted([*_SIGNS, *_HUNDREDTHS], key=len, reverse=True)))
_BEFORE = re.compile(rf"(?<![a-z])({_NAME})\.? ?$", re.IGNORECASE)
_AFTER = re.compile(rf"(?P<scale> (?:{'|'.join(SCALES)}))?(?: ?(?P<name>{_NAME})s?(?![a-z]))?", re.IGNORECASE)
_GLUED = re.compile(rf"(?<![a-z])({_NAME})\.?(?=\d)", re.IGNORECASE)


class Sum(NamedTuple):
    number: Fraction
    name: str
    """Of the currency or its hundredth, as written."""


def sums_in(text: str) -> list[Sum]:
    found = []
    text = _GLUED.sub(r"\1 ", text)
    for number in NUMBER.finditer(text):
        before, after = (
            _BEFORE.search(text[max(0, number.start() - 12) : number.start()]),
            _AFTER.match(text, number.end()),
        )
        names = [part.casefold() for part in (before and before[1], after and after["name"]) if part]
        quantity = read_quantity(number[0] + ((after and after["scale"]) or ""))
        # Between two dollar signs stands a formula.
        if names and names != ["$", "$"] and quantity:
            found.append(Sum(quantity[0], names[-1] if names[0] == "$" else names[0]))
    return found


def gold_sum(gold: str) -> Sum | None:
    """Pounds may be a weight, so they are no sign of money."""
    found = sums_in(gold) if len(gold.split()) <= 3 and gold.count("$") < 2 else []
    return (
        found[0]
        if len(found) == 1 == len(re.findall(r"\d[\d,.]*", gold) or "?") and found[0].name != "pound"
        else None
    )


def same(said: Sum, gold: Sum) -> bool:
    def worth(one: Sum) -> tuple[Fraction, set[str]]:
        if one.name in _HUNDREDTHS:
            return one.number / 100, _HUNDREDTHS[one.name]
        return one.number, {_SIGNS.get(one.name, one.name)}

    (value, signs), (gold_value, gold_signs) = worth(said), worth(gold)
    return value == gold_value and bool(signs & gold_signs)
