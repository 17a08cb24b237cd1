"""Marks such as `<image1>` or `[IMAGE0]`, which a model's processor could take for its own tokens."""

import re

_MARK = re.compile(r"<image[ _]?(\d*)>|\[IMAGE(\d+)\]")


def without_marks(text: str, images: int) -> str:
    """A mark between sentences is dropped, and one inside a sentence is put into words."""
    if not images or not _MARK.search(text):
        return text

    def in_words(mark: re.Match[str]) -> str:
        number = int(mark[2][:3]) + 1 if mark[2] else mark[1]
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
