"""Reading yes or no from a reply that also says what the model cannot do, or that only states the fact."""

import re

from mindseye.grading.phrases import FILLER, fold_words, read_phrase
from mindseye.grading.text import sentences

_ASKS = re.compile(
    r"(?:is|are|was|were|do|does|did|has|have|can|could|will)\b(?!.*\b(?:or|not)\b)", re.IGNORECASE
)
_DECLINES = re.compile(r"\b(?:determine|tell|say|answer|help|assist|know|sure|decide)\b", re.IGNORECASE)
_HEDGES = re.compile(
    r"\b(?:whether|if|unclear|may|might|could|perhaps|possibly|but|however)\b|\?", re.IGNORECASE
)
_DENIES = re.compile(r"\b(?:no|not|none|never|cannot|without)\b|n't\b", re.IGNORECASE)


def asks_yes_or_no(question: str) -> bool:
    return _asking(question) is not None


def opening_word(sentence: str) -> str | None:
    """ "No, I cannot see a dog" answers, where "No, I cannot tell" does not."""
    reading = read_phrase(sentence)
    if reading is None or reading.kind != "yes-no":
        return None
    return None if _DECLINES.search(re.split(r"\b(?:but|though|although)\b", sentence)[0]) else reading.text


def stated_fact(sentence: str, question: str) -> str | None:
    """The answer of a sentence that repeats all that the question asks."""
    if (asking := _asking(question)) is None or _HEDGES.search(sentence) or _DECLINES.search(sentence):
        return None
    asked, said = (
        {word.removesuffix("s") for word in fold_words(text).split() if word not in FILLER}
        for text in (asking.partition(" ")[2], sentence)
    )
    if not asked or not asked <= said or (denials := len(_DENIES.findall(sentence))) > 1:
        return None
    # With words of its own, as in "The dog is by the open door", it may say something else.
    return "no" if denials and len(said - asked) <= 2 else "yes" if said == asked else None


def _asking(question: str) -> str | None:
    asking = [part for part in sentences(question[-2000:]) if part.endswith("?")]
    return asking[-1] if asking and _ASKS.match(asking[-1]) else None
