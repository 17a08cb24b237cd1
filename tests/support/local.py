"""Requests for a tiny local model, and what plain transformers makes of them."""

import asyncio

import numpy as np
import PIL.Image
import pytest
import torch
from transformers import AutoModelForImageTextToText

from mindseye.core.image import Image
from mindseye.core.model import Message, Request
from mindseye.models.local.processor import load_processor
from mindseye.models.neural.native.library import is_wanted
from support.tiny import TILE

# Where the kernels are wanted and do not compile, their tests fail.
compiled = pytest.mark.skipif(not is_wanted(), reason="this machine runs torch's own kernels")


def noise(seed, size=(TILE, TILE)):
    pixels = np.random.default_rng(seed).integers(0, 256, (size[1], size[0], 3), dtype=np.uint8)
    return Image.open(PIL.Image.fromarray(pixels))


def ask(*parts, **options):
    return Request(messages=(Message(parts=parts),), **{"max_tokens": 8, "ignore_eos": True, **options})


def together(model, *requests, return_exceptions=False):
    async def gather():
        return await asyncio.gather(*map(model.generate, requests), return_exceptions=return_exceptions)

    return asyncio.run(gather())


def one(model, request):
    return asyncio.run(model.generate(request))


def mixed_requests():
    return [
        ask(noise(1), "Same prompt."),
        ask(noise(2), "Same prompt."),
        ask(noise(1), "Same prompt.", temperature=1, seed=1, max_tokens=20),
        ask(noise(1), "Question\n\nShort.", max_tokens=3),
        ask(noise(1), "Question\n\n" + "A long instruction. " * 12, max_tokens=40),
        ask(noise(1), noise(3, (2 * TILE, TILE)), "Two images, one of two tiles."),
        ask("Text first.", noise(2), "Then more.", max_tokens=1),
        ask("No image."),
    ]


def assert_plain_logits(folder, seen):
    for (_, logits, _), expected in zip(seen, plain_logits(folder, seen), strict=True):
        torch.testing.assert_close(torch.stack(logits), expected, atol=2e-4, rtol=2e-4)


def plain_logits(folder, seen, dtype="float32"):
    """From an untouched model's own `generate`, with each request alone and made to write the same tokens."""
    network = AutoModelForImageTextToText.from_pretrained(folder, dtype=dtype)
    processor, found = load_processor(folder, network.config), []
    for request, _, fed in seen:
        parts = request.messages[0].parts
        content = [
            {"type": "text", "text": part} if isinstance(part, str) else {"type": "image"} for part in parts
        ]
        text = processor.apply_chat_template(
            [{"role": "user", "content": content}], add_generation_prompt=True
        )
        options = {"do_resize": False} if network.config.model_type in ("idefics3", "smolvlm") else {}
        pictures = [[image.pixels() for image in request.images]] if request.images else None
        inputs = processor(text=[text], images=pictures, return_tensors="pt", **options)
        forced = [*inputs["input_ids"][0].tolist(), *fed, 0]
        expected = network.generate(
            **inputs,
            max_new_tokens=len(fed) + 1,
            eos_token_id=None,
            prefix_allowed_tokens_fn=lambda _, so_far, forced=forced: [forced[len(so_far)]],
            output_logits=True,
            return_dict_in_generate=True,
        ).logits
        found.append(torch.cat(expected).float())
    return found
