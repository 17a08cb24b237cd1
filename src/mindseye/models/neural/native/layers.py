"""Whole layers in one call, so that nothing between their products passes through torch."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch

from mindseye.models.neural.metering import OUTSIDE_TORCH
from mindseye.models.neural.native import scratch
from mindseye.models.neural.native.library import call, structure
from mindseye.models.neural.native.products import Weights

PAGE = 32
"""The tokens in a page of keys and values."""


@dataclass(frozen=True)
class DecoderLayer:
    products: Sequence[Weights]
    """Of queries with keys and values, the attention's output, gates with ups, and downs."""
    norms: Sequence[torch.Tensor | None]
    """Before the attention, before the MLP, on queries, and on keys."""


class Decoder:
    """All the layers of a Llama-like decoder. decoder.h describes the arguments."""

    def __init__(
        self, layers: Sequence[DecoderLayer], heads: tuple[int, int], size: int, scale: float, epsilon: float
    ) -> None:
        self._layers = [
            structure(*(weights.layout for weights in layer.products), *map(_own_floats, layer.norms))
            for layer in layers
        ]
        array = torch.frombuffer(bytearray(b"".join(map(bytes, self._layers))), dtype=torch.int64)
        self._layout = structure(array, len(layers), *heads, size, float(scale), float(epsilon))
        self._heads = heads[0]
        self._longest = max(max(one.inputs, one.outputs) for layer in layers for one in layer.products)

    def read(
        self,
        hidden: torch.Tensor,
        rotary: Sequence[torch.Tensor],
        states: torch.Tensor,
        allowed: torch.Tensor,
    ) -> torch.Tensor:
        """Tokens of one prompt, whose keys and values go into `states`."""
        (rows, seen), (_, _, key_heads, room, size) = allowed.shape, states.shape
        assert states.is_contiguous() and states.dtype == torch.bfloat16 and seen <= room
        work = scratch.words(rows * self._heads * size), *scratch.for_attention(key_heads, seen, size)
        return self._run(
            "read_prompt", hidden, rotary, states, room, seen - rows, allowed.contiguous(), *work
        )

    def step(
        self,
        hidden: torch.Tensor,
        rotary: Sequence[torch.Tensor],
        tables: torch.Tensor,
        lengths: torch.Tensor,
        pages: Sequence[Sequence[torch.Tensor]],
    ) -> torch.Tensor:
        """A new token in each row. `pages` holds the keys of each layer, and then the values."""
        addresses = [torch.tensor([layer.data_ptr() for layer in part]) for part in pages]
        work = scratch.words(torch.get_num_threads() * tables.shape[1] * PAGE)
        return self._run(
            "step", hidden, rotary, structure(tables.shape[1], tables, lengths, *addresses), work
        )

    def _run(
        self, kernel: str, hidden: torch.Tensor, rotary: Sequence[torch.Tensor], *rest: Any
    ) -> torch.Tensor:
        state, rows = hidden.to(torch.float32, copy=True).contiguous(), hidden.shape[:-1].numel()
        work = scratch.words(rows * self._longest), scratch.ready(rows, self._longest)
        tokens = structure(rows, state, *(part.float().contiguous() for part in rotary), *work)
        call(kernel, self._layout, tokens, *rest)
        return state.to(hidden.dtype)


class EncoderLayer:
    """A layer of a vision encoder, in which every patch sees all the others."""

    def __init__(
        self, products: Sequence[Weights], norms: Sequence[torch.nn.LayerNorm], heads: int, scale: float
    ) -> None:
        """`products` are of queries, keys, values and the attention's output, and then the MLP's two."""
        laid_out = [
            structure(_own_floats(one.weight), _own_floats(one.bias), float(one.eps)) for one in norms
        ]
        self._layout = structure(*(one.layout for one in products), *laid_out, heads, float(scale))
        self._heads, self._inner = heads, max(products[-1].inputs, products[0].inputs)
        self._weights = sum(one.inputs * one.outputs for one in products)

    def __call__(self, hidden: torch.Tensor) -> torch.Tensor:
        """[images, patches, width], in float32 or bfloat16."""
        images, rows, width = hidden.shape
        output = hidden.clone(memory_format=torch.contiguous_format)
        work = scratch.words(rows * max(4 * width, self._inner) // 2 + 1), scratch.ready(rows, self._inner)
        attention = scratch.for_attention(self._heads, rows, width // self._heads)
        for image in output:
            call("encode", self._layout, image, rows, hidden.dtype == torch.float32, *work, *attention)
        OUTSIDE_TORCH.flops += images * rows * (2 * self._weights + 4 * rows * width)
        return output


def _own_floats(weight: torch.Tensor | None) -> torch.Tensor | None:
    return None if weight is None else weight.detach().float().clone()
