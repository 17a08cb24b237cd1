"""The one fake model of the test suite."""

import asyncio
import inspect

import PIL.Image

from mindseye.core.image import Image
from mindseye.core.model import Reply
from mindseye.core.usage import Usage

TOKENS_PER_IMAGE = 100


def text_of(request):
    return "\n".join(part for message in request.messages for part in message.parts if isinstance(part, str))


def picture(colour="red", size=(64, 48)):
    return Image.open(PIL.Image.new("RGB", size, colour))


class ScriptedModel:
    """Replies with `script`: a text, or a function of the request that gives a text or a Reply, or raises.

    A word is a token, and an image costs TOKENS_PER_IMAGE at 512 pixels, growing with its area.
    """

    def __init__(self, script="Answer: A", *, name="scripted", abilities=(), concurrency=4):
        self.script = script
        self.settings = {"model": name}
        self.abilities = frozenset(abilities)
        self.concurrency = concurrency
        self.requests = []

    async def generate(self, request):
        self.requests.append(request)
        await asyncio.sleep(0)
        result = self.script(request) if callable(self.script) else self.script
        if inspect.isawaitable(result):
            result = await result
        reply = Reply(text=result) if isinstance(result, str) else result
        if "usage" in reply.model_fields_set:
            return reply
        image_tokens = round(
            len(request.images) * TOKENS_PER_IMAGE * ((request.image_size or 512) / 512) ** 2
        )
        usage = Usage(
            calls=1,
            images=len(request.images),
            input_tokens=len(text_of(request).split()) + image_tokens,
            image_tokens=image_tokens,
            output_tokens=len(reply.text.split()),
            flops=None,
        )
        return reply.model_copy(update={"usage": usage})
