"""The printed values that a field could have, each with how well the page says that it does."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from decimal import Decimal
from functools import lru_cache
from itertools import islice, pairwise

from mindseye import values
from mindseye.checks import sightings
from mindseye.checks import vocabulary as words
from mindseye.checks.expecting import Expected
from mindseye.checks.labels import label_fit
from mindseye.checks.pages import Page
from mindseye.checks.sightings import Sighting
from mindseye.documents.relevance import stems

# For a page's first date, and for the first name in its heading, which need no label.
FIRST_DATE, FIRST_NAME = 0.25, 0.5
HEADING_LINES = 8
# A total is the largest amount that is called one, and is often printed again.
LARGEST, REPEATED = 0.35, 0.04
# Of two totals this close, the later is the rounded one.
ROUNDING = Decimal("0.05")

_CODE = re.compile(r"(?<![\w./-])(?=(?:[^\W\d]*[/-]?\d){3})\w[\w/-]{2,}(?![\w.,:])")
_NAME = re.compile(r"(?=(?:[\W\d_]*[^\W\d_]){8})(?!.*\d{5})[^:,]{8,60}")
_TRAILING_CODE = re.compile(r"\s*\(?[^\s(]*\d{5}[^(]*$|[\s,]+$")


def rivals(wanted: Expected, pages: Sequence[Page]) -> dict[str, float]:
    return dict(_rivals(wanted, tuple(pages)))


# A checkpoint asks for a field's rivals with each value that it tries.
@lru_cache(maxsize=32)
def _rivals(wanted: Expected, pages: tuple[Page, ...]) -> dict[str, float]:
    printed, scores = list(_of_its_shape(wanted, pages)), dict[str, float]()
    for one in printed:
        if (fit := label_fit(one, wanted)) > scores.get(one.text, 0):
            scores[one.text] = fit
    if wanted.type == "money" and wanted.name & words.TOTALS and scores:
        return _as_totals(scores, printed)
    if wanted.type == "date" and not wanted.qualifiers and printed and not scores:
        return {printed[0].text: FIRST_DATE}
    if wanted.qualifiers and wanted.qualifiers <= words.ISSUERS and not wanted.is_code and pages:
        labelled = {text: fit for text, fit in scores.items() if fit == 1 and _NAME.fullmatch(text)}
        return labelled or _issuer([line.label for line in pages[0].lines[:HEADING_LINES]])
    return scores


def _of_its_shape(wanted: Expected, pages: Sequence[Page]) -> Iterator[Sighting]:
    if wanted.type is not None and wanted.type != "text":
        found = list(sightings.of_type(pages, wanted.type))
        # Where a page has amounts with cents, its whole numbers are counts and codes.
        exact = [one for one in found if wanted.type == "money" and re.search(r"[.,]\d\d$", one.text)]
        yield from exact or found
        return
    for page in pages:
        for line in page.lines:
            if wanted.is_code:
                spans = [one.span() for one in _CODE.finditer(line.label) if not values.read(one[0], "date")]
            else:
                value = line.label.rpartition(":")[2].lstrip()
                # Beside a heading stands the next heading, such as "Order date".
                is_value = value and (words.DATES | words.CODES).isdisjoint(stems(value))
                spans = [(len(line.label) - len(value), len(line.label))] if is_value else []
            yield from (Sighting(page, (line,), *span) for span in spans)


def _as_totals(scores: dict[str, float], printed: Sequence[Sighting]) -> dict[str, float]:
    amounts = {one.text: _amount(one.text) for one in printed}
    times = Counter(amounts[one.text] for one in printed)
    least = max(scores.values()) / 2
    called = [text for text in scores if scores[text] >= least]
    largest = max(amounts[text] for text in called)
    close = [text for text in called if largest - amounts[text] <= ROUNDING]
    scores = scores | {close[-1]: max(scores[text] for text in close) + LARGEST}
    return {text: score + REPEATED * min(2, times[amounts[text]] - 1) for text, score in scores.items()}


def _amount(text: str) -> Decimal:
    found = values.read(text, "money")
    return found.value if found and isinstance(found.value, Decimal) else Decimal(0)


def _issuer(heading: Sequence[str]) -> dict[str, float]:
    """The first name with a legal form, or else the first line of words, with no registration number."""
    for above, line in pairwise(["", *heading]):
        if (form := words.LEGAL_FORM.search(line)) and ":" not in line:
            is_whole = re.search(r"[^\W\d_]{3}|\w\.\w\.", line[: form.start()])
            return {_TRAILING_CODE.sub("", line if is_whole else f"{above} {line}".strip()): 1.0}
    names = (_TRAILING_CODE.sub("", line) for line in heading if words.PLAIN.isdisjoint(stems(line)))
    return dict.fromkeys(islice(filter(_NAME.fullmatch, names), 1), FIRST_NAME)
