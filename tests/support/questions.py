"""A small question file with images."""

import json

import PIL.Image

COLOURS = ("red", "green", "blue", "white", "black", "yellow", "purple", "orange")


def write_questions(folder, count=4, **extra):
    """Each item has its own image, and "A" as its answer."""
    rows = []
    for number in range(count):
        PIL.Image.new("RGB", (64 + number, 48), COLOURS[number % len(COLOURS)]).save(folder / f"{number}.png")
        question = {"question": f"Is item {number} bright?", "choices": ["yes", "no"], "answer": "A"}
        rows.append({"id": f"q{number}", "images": [f"{number}.png"], **question, **extra})
    path = folder / "questions.jsonl"
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path
