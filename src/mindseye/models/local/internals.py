"""Looking inside a local model: what the probes use, and replies to requests for attention."""

import math
import time
from dataclasses import dataclass
from typing import Any

import torch

from mindseye.core.model import Reply, Request
from mindseye.core.record import digest_of
from mindseye.core.usage import Usage
from mindseye.errors import ModelError
from mindseye.models.local.chat import Chat
from mindseye.models.local.decoder import Decoder
from mindseye.models.local.stack import Reading, Stack
from mindseye.models.local.tokens import Embedder, Tokens
from mindseye.models.local.vision import Vision
from mindseye.models.local.vocabulary import Vocabulary


@dataclass(frozen=True)
class _Prefix:
    key: str
    reading: Reading
    usage: Usage


class Internals:
    """Use it on the worker thread."""

    def __init__(self, network: Any, chat: Chat, vocabulary: Vocabulary, vision: Vision) -> None:
        self.chat, self.vocabulary = chat, vocabulary
        decoder = Decoder(network)
        self.embed = Embedder(network, chat, vocabulary, vision, decoder).embed
        self.stack, self._flops = Stack(network, decoder), decoder.flops
        self._prefix: _Prefix | None = None

    def attention(self, request: Request, depths: tuple[float, float]) -> Reply:
        """The layers past `depths` are not run, and successive prompts on the same images share them."""
        first = min(math.floor(depths[0] * self.stack.layers), self.stack.layers - 1)
        layers = max(math.ceil(depths[1] * self.stack.layers), first + 1)
        tokens = self.embed(request)
        if not tokens.images:
            raise ModelError("A request for attention needs an image.")
        last = len(tokens.ids) - 1
        split = min(tokens.images[-1].places[-1] + 1, last)
        prefix = self._read_images(tokens, split, layers)
        started = time.perf_counter()
        reading = self.stack.read(tokens, start=split, earlier=prefix.reading, layers=layers, watch=last)
        attention = torch.stack(reading.attention[first:]).mean(0)
        if not attention.isfinite().all():
            raise ModelError("The model's attention is not made of numbers. Try --dtype float32 or bfloat16.")
        own = self._usage(split, last + 1, layers, started) + Usage(calls=1)
        shared = {image.encoded.key: image.encoded.usage for image in tokens.images}
        shared[prefix.key] = prefix.usage
        return Reply(
            text="",
            attention=tuple(image.attention_map(attention) for image in tokens.images),
            usage=Usage.total([own, *shared.values()]),
            shared=shared,
        )

    def _read_images(self, tokens: Tokens, end: int, layers: int) -> _Prefix:
        key = digest_of([layers, tokens.ids[:end], [image.encoded.key for image in tokens.images]])
        if self._prefix is None or self._prefix.key != key:
            started = time.perf_counter()
            reading = self.stack.read(tokens, end=end, layers=layers)
            seen = Usage(image_tokens=sum(len(image.places) for image in tokens.images))
            self._prefix = _Prefix(key, reading, self._usage(0, end, layers, started) + seen)
        return self._prefix

    def _usage(self, start: int, end: int, layers: int, started: float) -> Usage:
        flops = self._flops(start, end) * layers // self.stack.layers
        return Usage(input_tokens=end - start, flops=flops, seconds=time.perf_counter() - started)
