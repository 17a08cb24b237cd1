"""Reading which choice a reply picks: by its letter, or by its text."""

import re
from dataclasses import dataclass
from functools import cached_property
from string import ascii_uppercase

from mindseye.grading.open_answers import fold_words, read_phrase
from mindseye.grading.statements import MAX_ANSWER_CHARS, refuses, statements
from mindseye.grading.text import first_sentence, plain, sentences, unwrap

_WORD_FOR_CHOICE = r"(?i:option|choice|letter|answer)"
_ALONE = re.compile(rf"(?:(?:[Tt]he )?{_WORD_FOR_CHOICE}:? )?[(\[{{<]{{0,2}} ?([A-Za-z]) ?[)\]}}>]{{0,2}}!?")
_LEADING = re.compile(
    rf"""[-"'$\ ]*(?:(?:[Tt]he\ )?{_WORD_FOR_CHOICE}:?\ )?
        (?: [(\[]\ ?(?P<closed>[A-Za-z])\ ?[)\]] | (?P<half>[A-Za-z])\) | (?P<marked>[A-Z])["'$]?(?=[.:,;](?!\w)|\ [-(—]|$)
          | (?P<bare>[A-Z])(?=\ ) )[.:,]?""",
    re.VERBOSE,
)
_MARKED = re.compile(rf"(?<![\w)])\(([A-Z])\)|\b{_WORD_FOR_CHOICE} \(?([A-Z])\b(?!')\)?|(?<![^\s:])([A-Z])\)")
_ENDS_IN_LETTER = re.compile(r"\b(?:is|be|it's|with|choose|pick|select):? \"?([A-Z])\"?\.?$")
_ALTERNATIVE = re.compile(
    rf" ?(?:,|/|&|,? ?(?:or|and)(?: maybe| possibly)?) ?(?:{_WORD_FOR_CHOICE} )?\(?([A-Z])\b(?!'| [a-z])"
)
_DENIED_BEFORE = re.compile(
    r"(?:\b(?:not|than|unlike|neither|nor|except|instead of|compared (?:to|with)|rules? out|eliminate|exclude)|n't)"
    r"(?: (?:be|in|on|an?|the|that|of|to|point))* ?$",
    re.IGNORECASE,
)
_DENIED_AFTER = re.compile(
    r"(?: \([^()]{1,40}\))?,?(?: (?:however|on the other hand|in contrast),)? (?:\w+ )?(?:not\b|\w+n't|cannot|(?:is|are) (?:wrong|incorrect|false|unlikely|less))"
)
_CONCLUDES = re.compile(
    r"\b(?:therefore|thus|hence|so|overall|in conclusion|based on|given|considering|best|better|correct(?:ly)?"
    r"|(?:more|most) (?:likely|appropriate|suitable|accurate|consistent)\w*)\b",
    re.IGNORECASE,
)
_SUPPOSES = re.compile(r"\b(?:if|whether|either|to determine)\b|\?$", re.IGNORECASE)
# These are words of any sentence, so they name a choice only where they stand alone.
_COMMON_WORDS = frozenset({"yes", "no", "true", "false", "none", "both", "one", "not"})
_UNCLEAR = "?"


def read_choice(text: str, choices: tuple[str, ...]) -> str | None:
    """`text` is a plain reply."""
    options = _Options(choices)
    letter = options.read(text)
    return letter if letter in options.letters else None


@dataclass(frozen=True)
class _Options:
    """Each method gives None where it finds nothing. Anything else, such as `_UNCLEAR`, ends the search."""

    choices: tuple[str, ...]

    @cached_property
    def letters(self) -> tuple[str, ...]:
        return tuple(ascii_uppercase[: len(self.choices)])

    @cached_property
    def texts(self) -> dict[str, str]:
        return {
            letter: unwrap(plain(choice)).replace("\n", " ")
            for letter, choice in zip(self.letters, self.choices, strict=True)
        }

    def read(self, text: str) -> str | None:
        if letter := self._whole(text):
            return letter
        for statement in statements(text):
            if letter := self._stated(statement.text):
                return letter
        parts = [part[:MAX_ANSWER_CHARS] for part in sentences(text)]
        if not parts:
            return None
        return self._opening(text) or self._whole(parts[-1]) and self._closing(parts) or self._prose(parts)

    def _whole(self, phrase: str) -> str | None:
        """A phrase that is a letter, or the text of a choice, and nothing more."""
        phrase = unwrap(phrase)
        if len(phrase) > MAX_ANSWER_CHARS:
            return None
        alone = _ALONE.fullmatch(phrase)
        if alone and alone[1] in self.letters:
            return alone[1]
        return self._by_text(phrase) or (alone[1].upper() if alone else None)

    def _by_text(self, phrase: str) -> str | None:
        phrase = unwrap(phrase)
        if not phrase:
            return None
        same = [letter for letter, text in self.texts.items() if text == phrase]
        same = same or [letter for letter, text in self.texts.items() if text.casefold() == phrase.casefold()]
        if not same and (said := read_phrase(phrase)):
            for letter, text in self.texts.items():
                choice = read_phrase(text)
                if choice and choice.text == said.text:
                    units = {reading.quantity.unit for reading in (choice, said) if reading.quantity}
                    if len(units - {None}) <= 1:
                        same.append(letter)
        return None if not same else same[0] if len(same) == 1 else _UNCLEAR

    def _stated(self, phrase: str) -> str | None:
        return (
            self._whole(phrase)
            or self._labelled(phrase, stated=True)
            or (_UNCLEAR if refuses(phrase) else None)
            or self._only_mention(phrase)
        )

    def _labelled(self, phrase: str, *, stated: bool) -> str | None:
        """A phrase that starts with a letter."""
        label = _LEADING.match(phrase)
        if label is None:
            return None
        letter, rest = label[label.lastgroup or 0].upper(), phrase[label.end() :]
        own_text = self.texts.get(letter, "").casefold()
        if own_text and unwrap(rest).casefold().startswith(own_text):
            rest = unwrap(rest)[len(own_text) :]
        elif label["bare"] and not _ALTERNATIVE.match(rest):
            # "A" and "I" are also words.
            is_word = letter in "AI" and not re.match(r" (?:because|since|as|is|based)\b", rest)
            if is_word or not stated or letter not in self.letters:
                return None
        if (other := _ALTERNATIVE.match(rest.lstrip(",") if label[0][-1] != "," else f",{rest}")) and other[
            1
        ] in self.letters:
            return _UNCLEAR
        return None if not label["marked"] and re.match(r" is (?:not|wrong|incorrect)\b", rest) else letter

    def _opening(self, text: str) -> str | None:
        """A reply that gives its answer first, unless it goes through the choices one by one."""
        lines = [line[:MAX_ANSWER_CHARS] for line in text.split("\n")]
        labels = {
            label[label.lastgroup or 0] for label in map(_LEADING.match, lines) if label and not label["bare"]
        }
        if letter := self._whole(lines[0]):
            return letter if len(labels) < 2 or len(lines[0]) <= 4 else None
        if len(labels) > 1:
            return None
        letter = self._labelled(lines[0], stated=False)
        if (
            letter
            and len(set(self._mentions(first_sentence(lines[0])))) > 1
            and re.match(r"[^,.]*\([A-Z]\)", lines[0][2:])
        ):
            return _UNCLEAR
        return letter or self._whole(first_sentence(lines[0]))

    def _closing(self, parts: list[str]) -> str | None:
        """A last line that is an answer, unless it only ends a list of the choices."""
        return None if len(parts) > 1 and self._whole(parts[-2]) else self._whole(parts[-1])

    def _prose(self, parts: list[str]) -> str | None:
        """The choice that a reply concludes on, or the only one that it speaks of."""
        named: set[str] = set()
        for position, sentence in enumerate(reversed(parts)):
            mentions = set(self._mentions(sentence))
            if refuses(sentence) and not any(refuses(self.texts.get(letter, "")) for letter in mentions):
                return None
            if _SUPPOSES.search(sentence):
                continue
            if len(mentions) == 1 and not named and position < 3 and _CONCLUDES.search(sentence):
                return mentions.pop()
            named |= mentions
        return named.pop() if len(named) == 1 else None

    def _only_mention(self, phrase: str) -> str | None:
        mentions = set(self._mentions(phrase))
        return None if not mentions else mentions.pop() if len(mentions) == 1 else _UNCLEAR

    def _mentions(self, sentence: str) -> list[str]:
        """The choices that a sentence names and does not deny."""
        spans = []
        for mark in (*_MARKED.finditer(sentence), *_ENDS_IN_LETTER.finditer(sentence)):
            letter, end = mark[mark.lastindex or 0], mark.end()
            if letter in self.letters:
                own_text = self.texts[letter].lower()
                rest = sentence[end:].lstrip(" \"':,.$")
                if own_text and rest.lower().startswith(own_text):
                    end = len(sentence) - len(rest) + len(own_text)
                spans.append((mark.start(), end, letter))
        spans += self._text_spans(sentence)
        kept: list[tuple[int, int, str]] = []
        # "Dark red" also holds "red": the longer one is meant.
        for start, end, letter in sorted(spans, key=lambda span: span[0] - span[1]):
            if not any(
                left <= start and end <= right and (left, right) != (start, end) for left, right, _ in kept
            ):
                kept.append((start, end, letter))
        return [
            letter
            for start, end, letter in kept
            if not _DENIED_BEFORE.search(sentence[max(0, start - 40) : start])
            and not _DENIED_AFTER.match(sentence, end)
        ]

    def _text_spans(self, sentence: str) -> list[tuple[int, int, str]]:
        spans = []
        lowered = sentence.lower()
        for letter, text in self.texts.items():
            core = re.sub(r"^(?:the|an?) (?!is\b)(?=\w\w)", "", text.lower())
            if not core or (len(core) == 1 and core.isalpha()) or core not in lowered:
                continue
            ending = r"(?=[,.!;\"]|$)" if fold_words(core) in _COMMON_WORDS else r"(?![\w^/]|[.,:][0-9])"
            for found in re.finditer(rf"(?<![\w/^{{-])(?<![0-9][.,:]){re.escape(core)}{ending}", lowered):
                spans.append((found.start(), found.end(), letter))
        return spans
