"""Numbered pictures, and a small and a big model that know some of their numbers."""

import json
from pathlib import Path

import PIL.Image

from mindseye import Reply
from mindseye.testing import ScriptedModel

QUESTION = "Which number?"


def write_numbers(count, folder="pictures"):
    """Gives the name of a data file that lists them."""
    Path(folder).mkdir()
    for number in range(count):
        PIL.Image.new("RGB", (40, 30), (number, 0, 0)).save(f"{folder}/{number:03}.png")
    items = [
        {"id": str(number), "image": f"{folder}/{number:03}.png", "question": QUESTION, "answer": str(number)}
        for number in range(count)
    ]
    Path("numbers.jsonl").write_text("\n".join(map(json.dumps, items)))
    return "numbers.jsonl"


def number_in(request):
    return request.images[0].pixels().getpixel((0, 0))[0]


def is_hard(number):
    return number % 3 == 0


def reader(name, wrong=lambda _: False, unsure=lambda _: False):
    def script(request):
        number = number_in(request)
        return Reply(text=str(number + 500 * wrong(number)), confidence=0.3 if unsure(number) else 0.9)

    return ScriptedModel(script, name=name, abilities={"confidence"})


def small():
    """It knows when it is wrong."""
    return reader("small", is_hard, is_hard)


def asked_about(model):
    return sorted(map(number_in, model.requests))
