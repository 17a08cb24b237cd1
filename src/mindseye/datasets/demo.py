"""A generated set that needs no download. It shows the tool, and says nothing of real images.

A closer look helps with `small-print`, and adds nothing to `colour`, `layout` and `count`.
"""

import random
from collections.abc import Callable, Iterator
from itertools import count

import PIL.Image
import PIL.ImageDraw
import PIL.ImageFont

from mindseye.core.image import Image
from mindseye.core.problem import Example, Problem

DEMO_SIZE = 24
WIDTH, HEIGHT = 2048, 1024
HORIZON = 620
COLOURS = {"red": "#d62828", "blue": "#1d4ed8", "yellow": "#fcd116", "purple": "#7b2cbf", "orange": "#f77f00"}

Draw = PIL.ImageDraw.ImageDraw
# A question, its choices (none for an open one) and the right answer's text.
Question = tuple[str, list[str], str]


def _landscape(draw: Draw, chance: random.Random) -> None:
    draw.rectangle((0, 0, WIDTH, HORIZON), fill="#cfe8f7")
    draw.rectangle((0, HORIZON, WIDTH, HEIGHT), fill="#8fbc6f")
    for _ in range(3):
        x, y = chance.randrange(100, WIDTH - 400), chance.randrange(40, 160)
        for puff in range(3):
            draw.ellipse((x + 80 * puff, y - 25 * (puff % 2), x + 80 * puff + 150, y + 80), fill="white")


def _house(draw: Draw, x: int, colour: str) -> None:
    draw.rectangle((x - 190, 480, x + 190, 800), fill=colour)
    draw.polygon([(x - 230, 480), (x, 290), (x + 230, 480)], fill="#4a4a4a")
    draw.rectangle((x - 40, 640, x + 40, 800), fill="#5c3a21")
    for left in (x - 150, x + 70):
        draw.rectangle((left, 540, left + 80, 620), fill="white", outline="#4a4a4a", width=6)


def _tree(draw: Draw, x: int) -> None:
    draw.rectangle((x - 22, 600, x + 22, 800), fill="#5c3a21")
    draw.ellipse((x - 130, 370, x + 130, 640), fill="#2d6a4f")


def _two_places(chance: random.Random) -> list[int]:
    return chance.sample([chance.randrange(300, 700), chance.randrange(1350, 1750)], 2)


def _small_print(draw: Draw, chance: random.Random) -> Question:
    house, x = _two_places(chance)
    _house(draw, house, "#e9dcc3")
    colour, number, y = (
        chance.choice(["red", "blue"]),
        str(chance.randrange(1000, 10_000)),
        chance.randrange(660, 860),
    )
    draw.rectangle((x - 4, y, x + 4, y + 90), fill="#555555")
    draw.rounded_rectangle(
        (x - 44, y - 30, x + 44, y + 30), 8, fill=COLOURS[colour], outline="white", width=4
    )
    draw.text((x, y), number, fill="white", font=PIL.ImageFont.load_default(14), anchor="mm")
    return f"Which number is printed on the {colour} road sign?", [], number


def _colour(draw: Draw, chance: random.Random) -> Question:
    house, tree = _two_places(chance)
    choices = chance.sample(list(COLOURS), 4)
    colour = chance.choice(choices)
    _house(draw, house, COLOURS[colour])
    _tree(draw, tree)
    return "What colour are the walls of the house?", choices, colour


def _layout(draw: Draw, chance: random.Random) -> Question:
    house, tree = _two_places(chance)
    _house(draw, house, chance.choice(list(COLOURS.values())))
    _tree(draw, tree)
    return "On which side of the house is the tree?", ["left", "right"], "left" if tree < house else "right"


def _count(draw: Draw, chance: random.Random) -> Question:
    trees = chance.randrange(2, 6)
    for x in chance.sample(range(200, WIDTH, 330), trees):
        _tree(draw, x)
    return "How many trees are there?", ["2", "3", "4", "5"], str(trees)


KINDS: dict[str, Callable[[Draw, random.Random], Question]] = {
    "small-print": _small_print,
    "colour": _colour,
    "layout": _layout,
    "count": _count,
}
ORDER = ("small-print", "colour", "small-print", "layout", "small-print", "count")


def demo_examples(seed: int) -> Iterator[Example]:
    """Endless. An item depends only on the seed and its number."""
    for number in count():
        kind = ORDER[number % len(ORDER)]
        chance = random.Random(f"{seed} {number}")
        canvas = PIL.Image.new("RGB", (WIDTH, HEIGHT))
        draw = PIL.ImageDraw.Draw(canvas)
        _landscape(draw, chance)
        question, choices, answer = KINDS[kind](draw, chance)
        problem = Problem(question=question, images=(Image.open(canvas),), choices=tuple(choices))
        gold = problem.letters[choices.index(answer)] if choices else answer
        yield Example(id=str(number + 1), problem=problem, answer=gold, category=kind)
