"""Reading the answer to a question that has no choices."""

import re
import unicodedata
from dataclasses import dataclass
from typing import Literal

from mindseye.grading.numbers import NUMBER, Quantity, read_quantity, write_number
from mindseye.grading.statements import MAX_ANSWER_CHARS, refuses, statements
from mindseye.grading.text import sentences, unwrap

# Anything longer is an explanation, not a short answer.
MAX_WORDS = 12

_YES_NO = re.compile(
    r"(yes|no|true|false)(?:$|[,.!;:\n]| [-(—]| (?:it|there|the|they|he|she)\b)", re.IGNORECASE
)
_LINK = re.compile(
    r"\b(?:(?:appears?|seems?) to be|(?:would|will|must|should) be|is|are|was|were|reads|says|shows|displays|equals)\b:?"
    r"|\b(?:it|that)'s\b|: ",
    re.IGNORECASE,
)
_LEAD_IN = re.compile(
    r"(?:(?:about|approximately|approx\.?|around|roughly|exactly|only|equal to|a total of|the number|\\approx|[≈~]) ?)+",
    re.IGNORECASE,
)
_REASON = re.compile(r",? (?:because|since)\b|, (?:as|which|so)\b|; | \((?=[a-z]{2,} )")
_CONCLUDES = re.compile(
    r"(?:so|therefore|thus|hence|in total|in conclusion|altogether|finally)\b", re.IGNORECASE
)
_UNSETTLED = re.compile(
    r"\b(?:not|never|either|neither|or|(?:more|less|fewer) than|at (?:least|most))\b|n't\b"
)
_ASKS_FOR_WORDS = re.compile(
    r"\b(?:who|where|(?:what|which) (?:\w+ ){0,3}(?:colou?r|object|shape|animal|kind|type))"
)
_MATHS = re.compile(
    r"[\\^=+*<>√π∞≤≥×÷]|[0-9][a-z]\b|\b[a-z0-9] ?[-/] ?[a-z0-9]\b|^-|[(\[].*[,0-9].*[)\]]|[0-9]!|[0-9][:/][0-9]"
)
_LATEX_FOR = {"π": r"\pi ", "∞": r"\infty ", "≤": r"\le ", "≥": r"\ge ", "×": r"\times ", "÷": "/", "**": "^"}


@dataclass(frozen=True)
class Reading:
    kind: Literal["yes-no", "number", "maths", "words"]
    text: str
    """The same for equal answers, as far as that can be told without algebra."""
    quantity: Quantity | None = None


def read_open(text: str, question: str) -> Reading | None:
    """`text` is a plain reply."""
    numeric = not _ASKS_FOR_WORDS.search(question.lower())
    for statement in statements(text):
        if refuses(statement.text):
            return None
        if reading := _read_sentence(statement.text, numeric, stated=True):
            return reading
        if _UNSETTLED.search(statement.text):
            return None
    parts = [part for part in sentences(text) if len(part) <= MAX_ANSWER_CHARS]
    if not parts or refuses(parts[-1]):
        return None
    if len(parts) == 1:
        return _read_sentence(parts[0], numeric)
    first, last = (_read_sentence(part, numeric) for part in (parts[0], parts[-1]))
    if first and first.kind == "yes-no":
        return last if last and last.kind == "yes-no" else first
    if last and (_CONCLUDES.match(parts[-1]) or _is_bare(parts[-1]) or parts[-2].endswith(":")):
        return last
    if first and _is_bare(parts[0]) and not re.fullmatch(r"1\.|.*:|.*!", parts[0]):
        return first
    if refuses(text):
        return None
    # With nothing to mark a sentence as the answer, the numbers in the reply must leave no doubt.
    if last and last.kind == "number" and "=" in parts[-1]:
        return last
    if len({number[0].lower() for number in NUMBER.finditer(text)}) == 1:
        return next((reading for reading in (first, last) if reading and reading.kind == "number"), None)
    return None


def read_phrase(phrase: str) -> Reading | None:
    """A phrase that is an answer and nothing else."""
    phrase = unwrap(phrase[:MAX_ANSWER_CHARS])
    if yes_no := _YES_NO.match(phrase):
        return Reading("yes-no", "yes" if yes_no[1].lower() in ("yes", "true") else "no")
    if quantity := read_quantity(_without_lead_in(_right_side(phrase)).rstrip(" ")):
        return Reading("number", write_number(quantity.value), quantity)
    if _MATHS.search(phrase) and not re.search(r"(?<![\\a-z{])[a-z]{3,} [a-z]{2,}", phrase):
        return Reading("maths", _tidy_maths(phrase))
    words = fold_words(phrase)
    return Reading("words", words) if words else None


def fold_words(phrase: str) -> str:
    """Without case, accents, articles and punctuation."""
    letters = unicodedata.normalize("NFKD", phrase.casefold().replace("&", " and ").replace("'", ""))
    letters = unicodedata.normalize("NFC", re.sub("[\u0300-\u036f]", "", letters))
    words = re.findall(r"(?:(?<!\w)-)?[0-9]+(?:\.[0-9]+)*(?!\w)|[^\s!-/:-@\[-`{-~]+", letters)
    if len(words) > 1 and words[0] in ("a", "an", "the") and len(words[1]) > 1 and words[1] != "and":
        words = words[1:]
    return " ".join([word for word in words if word not in ("and", "the")] or words)


def _read_sentence(sentence: str, numeric: bool, *, stated: bool = False) -> Reading | None:
    sentence = unwrap(_REASON.split(sentence, maxsplit=1)[0])
    whole = read_phrase(sentence)
    if whole is None or whole.kind != "words":
        return whole
    if refuses(sentence) or sentence.endswith("?"):
        return None
    links = list(_LINK.finditer(sentence))
    tail = sentence[links[-1].end() :].strip() if links else sentence
    if _UNSETTLED.search(tail if links else sentence) and (links or NUMBER.search(tail) or " or " in tail):
        return None
    reading = read_phrase(tail) if links else whole
    if reading and reading.kind == "number" and not numeric and tail[0].isalpha():
        reading = Reading("words", fold_words(tail))
    if reading and reading.kind != "words":
        return reading
    numbers = list(NUMBER.finditer(sentence))
    # "Route 66" is a name, but "I count 66 cars" gives a number.
    if numeric and len(numbers) == 1 and len(sentence.split()) > 2 and numbers[0][0].lower() != "one":
        in_tail = numbers[0].start() >= len(sentence) - len(tail)
        number = read_phrase(sentence[numbers[0].start() :])
        if number and number.kind == "number" and (in_tail or numbers[0].start() == 0):
            return number
    return reading if stated or len(tail.split()) <= MAX_WORDS else None


def _is_bare(sentence: str) -> bool:
    reading = read_phrase(sentence)
    return (
        reading is not None
        and (len(sentence.split()) <= 3 or reading.kind == "maths")
        and "?" not in sentence
    )


def _right_side(phrase: str) -> str:
    """The result of a calculation, such as "x = 2 + 3 = 5". "x + y = 5" and "x = 1, y = 2" have none."""
    left, *rest = re.split(r"(?<![<>!])=|≈|\\approx", phrase)
    if not rest or re.search(r", |;|\b(?:or|and)\b", "=".join(rest[:-1])):
        return phrase
    is_equation = (
        len(rest) == 1
        and re.search(r"(?<![\\a-zA-Z])[a-z](?![a-z])", left)
        and re.search(r"[-+^]|[0-9][a-z]", left)
    )
    return phrase if is_equation else rest[-1].strip()


def _without_lead_in(phrase: str) -> str:
    lead_in = _LEAD_IN.match(phrase)
    return phrase[lead_in.end() :] if lead_in else phrase


def _tidy_maths(phrase: str) -> str:
    phrase = re.sub(
        r"(?:√|(?<!\\)sqrt) ?(?:\(([^()]*)\)|\{([^{}]*)\}|([0-9.]+|[a-z]))", r"\\sqrt{\1\2\3}", phrase
    )
    for sign, latex in _LATEX_FOR.items():
        phrase = phrase.replace(sign, latex)
    phrase = re.sub(r"(?<![\\a-z])pi\b", r"\\pi", re.sub(r"\\[dtc]frac", r"\\frac", phrase))
    phrase = re.sub(r"\\sqrt ?([0-9])", r"\\sqrt{\1}", re.sub(r"\^\{(\w)\}", r"^\1", phrase))
    # A space matters only between words or numbers, as in "\pi r".
    return re.sub(r" +(?![^\W_])|(?<![^\W_]) +|(?<=[0-9]) +(?=[a-z]\b)", "", phrase)
