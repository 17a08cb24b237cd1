"""How well the words beside a printed value say that it is the field asked for."""

import re
from functools import lru_cache

from mindseye import values
from mindseye.checks import vocabulary as words
from mindseye.checks.expecting import Expected
from mindseye.checks.sightings import Sighting
from mindseye.documents.relevance import stems

# Beside a qualifier, which counts 1, for a word that only gives the kind, such as `date`.
KIND = 0.4
SYNONYM = 0.75
# For each word of the label that the name lacks: `Total tax` is not the total.
STRAY = 0.2
# For a word of the description, for a part of the sum, and for a label above where there is one to the left.
ALIAS, PART, SECOND = 0.9, 0.3, 0.7
_RANGE = re.compile(r"\s*(?:-|–|—|to|through|thru|until)\s*", re.IGNORECASE)


def label_fit(sighting: Sighting, wanted: Expected) -> float:
    """From 0, for no label, to 1, for the field's very name."""
    if not wanted.name:
        return 0.0
    kinds = [group for group in words.SYNONYMS if group & wanted.name]
    known = wanted.name.union(wanted.aliases, words.PLAIN, *kinds)

    def fit(label: str) -> float:
        found = _stems(label)
        of_kind = sum(1 if found & one & wanted.name else SYNONYM * bool(found & one) for one in kinds)
        matched = _qualifiers_met(found, sighting, wanted) + KIND * of_kind
        strays = sum(len(word) > 2 and not word.isdigit() for word in found - known)
        if found & words.PARTS - known and not found & words.INCLUDES:
            matched *= PART
        return matched / (len(wanted.qualifiers) + KIND * len(kinds) or 1) / (1 + STRAY * strays)

    return max([fit(""), *(fit(label) * SECOND**rank for rank, label in enumerate(sighting.labels))])


def is_qualified(sighting: Sighting, wanted: Expected) -> bool:
    """Whether anything beside it tells it from others of its kind."""
    return any(_qualifiers_met(_stems(label), sighting, wanted) for label in ("", *sighting.labels))


def _qualifiers_met(found: frozenset[str], sighting: Sighting, wanted: Expected) -> float:
    named = len(found & wanted.qualifiers) or ALIAS * bool(found & wanted.aliases and wanted.qualifiers)
    side = _side_of_range(sighting, wanted)
    if side and wanted.name & (words.FIRSTS | words.LASTS):
        return min(len(wanted.qualifiers), named + 1) if wanted.name & side else 0
    return named


def _side_of_range(sighting: Sighting, wanted: Expected) -> frozenset[str] | None:
    if not wanted.name & (words.FIRSTS | words.LASTS):
        return None
    for start, end in values.find(sighting.line, wanted.type):
        if start >= sighting.end and _RANGE.fullmatch(sighting.line[sighting.end : start]):
            return words.FIRSTS
        if end <= sighting.start and _RANGE.fullmatch(sighting.line[end : sighting.start]):
            return words.LASTS
    return None


@lru_cache(maxsize=4096)
def _stems(label: str) -> frozenset[str]:
    return frozenset(stems(label.replace("#", " number ")))
