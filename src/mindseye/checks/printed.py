"""The check that a value is printed on the page, and where."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from rapidfuzz import fuzz

from mindseye import values
from mindseye.checks import sightings
from mindseye.checks.claim import Claim
from mindseye.core.cells import Finding
from mindseye.session import Session

# Of 100. A shorter text is near too many others, and a number that is nearly the same is another number.
NEAR, LEAST_CHARACTERS = 70, 4


@dataclass(frozen=True)
class Printed:
    async def check(self, claim: Claim, session: Session) -> Finding | None:
        if claim.problem.choices or claim.spec.type == "boolean":
            return None
        if claim.sightings:
            best = claim.sightings[0]
            if not claim.is_quoted and len(claim.written) < LEAST_CHARACTERS:
                return None
            # As it is printed, so that the order of day and month is the page's and not the model's.
            as_printed = best.text if claim.expected.type == "date" else None
            return Finding(passed=True, place=best.place, suggestion=as_printed)
        if not claim.is_quoted:
            return None
        if claim.is_blank:
            return Finding(passed=False, reason="The page is blank.")
        if not claim.pages or any(page.is_read_in_part for page in claim.pages):
            return Finding(passed=False, reason="The page's text could not be read, so it is not confirmed.")
        return Finding(passed=False, reason="It is not printed on the page.", suggestion=_nearest(claim))


def _nearest(claim: Claim) -> str | None:
    """The printed span that is most like it, of its own type."""
    kind, wanted = claim.expected.type, _letters(claim.written)
    if kind is None and values.read(claim.written, "date"):
        kind = "date"
    if len(wanted) < LEAST_CHARACTERS or (kind is None and values.read(claim.written, "number")):
        return None
    is_typed = kind not in (None, "text")
    spans = (one.text for one in sightings.of_type(claim.pages, kind)) if kind and is_typed else _spans(claim)
    best = max(spans, key=lambda span: fuzz.ratio(_letters(span), wanted), default="")
    return best if fuzz.ratio(_letters(best), wanted) >= NEAR else None


def _spans(claim: Claim) -> Iterator[str]:
    """Runs of about as many words as it has. A picture with little text may have them on several lines."""
    most = len(claim.written.split()) + 3
    for page in claim.pages:
        rows = [line.label for line in page.lines]
        for row in [*rows, *([" ".join(rows)] if len(rows) <= sightings.MOST_LINES else [])]:
            words = row.split()
            for start in range(len(words)):
                yield from (" ".join(words[start : start + size]).strip(",:;") for size in range(1, most))


def _letters(text: str) -> str:
    return re.sub(r"[\W_]", "", text.casefold())
