"""Equalities, inequalities and congruences between numbers."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import islice, product

from mindseye.drawing.checks.tally import Tally, noise, rounding, rounding_of
from mindseye.drawing.formula import Formula, number_in, try_formula

_SIGNS = {
    **dict.fromkeys(("<=", "≤", r"\leq", r"\le"), "<="),
    **dict.fromkeys((">=", "≥", r"\geq", r"\ge"), ">="),
    **dict.fromkeys(("!=", "≠", r"\neq", r"\ne"), "!="),
    **dict.fromkeys(("==", "=", "≡", r"\equiv"), "="),
    **dict.fromkeys(("≈", r"\approx"), "≈"),
    **{sign: sign for sign in "<>"},
}
# In `5!=120` the mark is a factorial.
_SIGN = re.compile(r"((?<=\s)!=|[<>=]=|[<>=≤≥≠≡≈]|\\(?:[lgn]eq?|equiv|approx)\b)")
_MODULUS = re.compile(r"(?:\(\s*mod\s*(\d{1,15})\s*\)|\\pmod\s*\{(\d{1,15})\}|\bmod\s*(\d{1,15}))\s*$")
MAX_ASSIGNMENTS, MAX_LINKS = 32, 12
APPROXIMATELY = 0.05

Known = Mapping[str, str]
"""Unknowns with the values claimed for them, as written."""


@dataclass(frozen=True)
class Relation:
    left: Formula
    sign: str
    right: Formula
    modulus: int | None = None

    @property
    def variables(self) -> frozenset[str]:
        return self.left.variables | self.right.variables

    def holds(self, known: Known) -> bool | None:
        """None where a side has no value. Either radians or degrees, and either logarithm, may be meant."""
        outcomes = {self._holds(known, school) for school in (False, True)}
        return True if True in outcomes else False if False in outcomes else None

    def _holds(self, known: Known, school: bool) -> bool | None:
        values = {name: formula() for name in self.variables if (formula := try_formula(known.get(name)))}
        left, right = (side(values, school=school) for side in (self.left, self.right))
        if not (math.isfinite(left) and math.isfinite(right)):
            return None
        gap = left - right
        if self.modulus and self.sign in ("=", "!="):
            return bool(gap % self.modulus == 0) == (self.sign == "=") if isinstance(gap, int) else None
        slack = 0 if isinstance(gap, int) else noise(left, right)
        if self.sign not in ("=", "≈"):
            above, below = gap > slack, gap < -slack
            return bool(
                {"<": below, ">": above, "<=": not above, ">=": not below, "!=": above or below}[self.sign]
            )
        slack += rounding(self.left, left) + rounding(self.right, right)
        slack += APPROXIMATELY * max(abs(left), abs(right)) * (self.sign == "≈")
        for name, value in values.items():
            if step := rounding_of(known[name]):
                moved = {**values, name: value + step}
                slack += abs(self.left(moved, school=school) - self.right(moved, school=school) - gap)
        return bool(abs(gap) <= slack) if math.isfinite(slack) else None


def relations_in(statement: str) -> list[Relation]:
    """Each link of a chain such as `area = 3*4 = 12`. Sides that are not formulas are passed over."""
    statement = statement.strip().rstrip(".").replace("$", "")
    congruence = _MODULUS.search(statement)
    modulus = int("".join(congruence.groups(""))) if congruence else None
    parts = _SIGN.split(statement[: congruence.start()] if congruence else statement)
    sides = [try_formula(part.strip()) for part in parts[::2]]
    links = islice(zip(sides, parts[1::2], sides[1:], strict=False), MAX_LINKS)
    return [Relation(left, _SIGNS[sign], right, modulus) for left, sign, right in links if left and right]


def _definition(relation: Relation) -> str | None:
    """The x of `x = 3`."""
    named = len(relation.left.postfix) == len(relation.left.variables) == 1
    plain = relation.sign == "=" and not relation.modulus and number_in(relation.right.text) is not None
    return min(relation.left.variables) if named and plain else None


def assignments(facts: Iterable[str]) -> dict[str, list[str]]:
    found = defaultdict(list)
    for relation in (relation for fact in _statements(facts) for relation in relations_in(fact)):
        if name := _definition(relation):
            found[name].append(relation.right.text)
    return found


def _statements(facts: Iterable[str]) -> list[str]:
    """One fact may hold several. A comma inside brackets or a number parts nothing."""
    return [
        part
        for fact in facts
        for part in re.split(r";|,\s(?![^(]*\))|\s(?:and|or|so)\s|=>|⇒", fact)[:MAX_LINKS]
    ]


def check_facts(tally: Tally, facts: Iterable[str]) -> None:
    """An unknown with several stated values, such as two roots, may take any of them."""
    values = assignments(facts)
    for fact in _statements(facts):
        for relation in relations_in(fact):
            names = sorted(relation.variables)
            if _definition(relation) or not all(name in values for name in names):
                continue
            choices = islice(product(*(values[name] for name in names)), MAX_ASSIGNMENTS)
            trials = [dict(zip(names, choice, strict=True)) for choice in choices]
            outcomes = {relation.holds(known) for known in trials} - {None}
            if outcomes:
                where = "".join(f" at {name} = {value}" for name, value in trials[0].items())
                tally.claim(True in outcomes, f"{fact.strip()[:120]} is false{where}.")
