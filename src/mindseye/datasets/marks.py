"""Marks such as `<image1>` or `[IMAGE0]`, which a model's processor could take for its own tokens."""

import re
from itertools import count

_MARK = re.compile(r"<image[ _]?(\d*)>|\[IMAGE(\d+)\]")


def numbered_marks(texts: list[str], images: int) -> list[str]:
    """Of a question and its choices. Bare marks that stand for choices take the images in order."""
    counts = [text.count("<image>") for text in texts]
    if not any(counts[1:]) or sum(counts) > images:
        return texts
    numbers = count(1 if counts[0] else images - sum(counts) + 1)
    return [re.sub("<image>", lambda _: f"<image{next(numbers)}>", text) for text in texts]


def without_marks(text: str, images: int) -> str:
    """A mark between sentences is dropped, and one inside a sentence is put into words."""
    if not images or not _MARK.search(text):
        return text

    if alone := _MARK.fullmatch(text.strip()):
        return f"image {_number(alone)}".strip()

    def in_words(mark: re.Match[str]) -> str:
        number = _number(mark)
        before = _MARK.sub("", text[max(0, mark.start() - 200) : mark.start()]).rstrip(" ")
        after = _MARK.sub("", text[mark.end() : mark.end() + 200]).lstrip(" ")
        starts_sentence = not before or before.rstrip("$)\"' ")[-1:] in ".?!:\n"
        ends_sentence = not after or after[0] == "\n" or after[0].isupper()
        if starts_sentence and ends_sentence:
            return f"(image {number})" if images > 1 and number else ""
        words = f"image {number}" if images > 1 and number else "the image"
        left, right = text[mark.start() - 1 : mark.start()], text[mark.end() : mark.end() + 1]
        return " " * left.isalnum() + words + " " * right.isalnum()

    worded = _MARK.sub(in_words, text).strip()
    return worded or _MARK.sub(lambda mark: f"image {mark[1] or mark[2] or ''}".strip(), text)


def _number(mark: re.Match[str]) -> str:
    return str(int(mark[2][:3]) + 1) if mark[2] else mark[1]
