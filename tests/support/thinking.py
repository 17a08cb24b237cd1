"""Running one strategy on one problem, with a detector that needs no network."""

import asyncio

import numpy as np
import PIL.Image
import PIL.ImageDraw
import PIL.ImageFont

from mindseye.core.image import Box, Image
from mindseye.core.options import ToolOptions
from mindseye.core.problem import Problem
from mindseye.core.tool import ToolResult
from mindseye.registry import load_strategies, prepare_tools
from mindseye.session import Needs, Session, Settings
from mindseye.tools import crop
from mindseye.tools.function import FunctionTool


def scene(marker="red", at=(20, 20, 30, 30), size=(320, 240)):
    """A white picture with one coloured marker."""
    canvas = PIL.Image.new("RGB", size, "white")
    canvas.paste(marker, at)
    return Image.open(canvas)


def page(rows):
    """Rows of a label and a value, in print."""
    canvas = PIL.Image.new("RGB", (800, 200 + 50 * len(rows)), "white")
    for y, row in enumerate(rows):
        for x, text in enumerate(row):
            PIL.ImageDraw.Draw(canvas).text(
                (80 + 520 * x, 100 + 50 * y), text, "black", PIL.ImageFont.load_default(28)
            )
    return Image.open(canvas)


def question(*images, text="What colour is the marker?", **more):
    return Problem(question=text, images=images, **more)


def middle(image):
    return image.pixels().getpixel((image.width // 2, image.height // 2))


def detect(image: Image, objects: list[str], min_score: float = 0, draw: bool = True) -> ToolResult:
    """Find what is not white."""
    bounds = PIL.Image.fromarray((np.asarray(image.pixels()) < 255).any(axis=2)).getbbox()
    if bounds is None:
        return ToolResult(text="Nothing was found.")
    left, top, right, bottom = np.divide(bounds, [image.width, image.height] * 2)
    return ToolResult(regions=(Box(image=image.digest, left=left, top=top, right=right, bottom=bottom),))


def plain_tools():
    return {
        function.__name__: FunctionTool(function) for function in (detect, crop.zoom, crop.tile, crop.overlay)
    }


def prepared(spec, *functions, **options):
    needs = Needs.of(*load_strategies(spec).values())
    return asyncio.run(prepare_tools(needs, ToolOptions(**options), functions))


def trace_of(spec, problem, model, *, tools=None, image_size=None, **session):
    [strategy] = load_strategies([spec]).values()
    tools = plain_tools() if tools is None else tools
    return asyncio.run(
        Session(model, Settings(image_size=image_size), tools, **session).run(strategy, problem)
    )


def call(tool, image=None, /, **arguments):
    return asyncio.run(tool(image, arguments))
