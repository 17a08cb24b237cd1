"""The model's text decoder, run on our key-value memory.

The weights are the model's own. The loop over its layers is written out, because at one token a step
the calls around the arithmetic would take as long as the arithmetic.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Protocol

import torch
from torch.nn.functional import rms_norm, scaled_dot_product_attention

from mindseye.neural.metering import linear_weights

TEXT_TYPES = ("llama", "mistral", "qwen2", "qwen2_vl_text", "qwen2_5_vl_text")
"""Decoders whose layers are as `_Layer` runs them."""

Rotary = tuple[torch.Tensor, torch.Tensor]
"""The cosines, and the sines with the sign that each half of a head needs."""


class Memory(Protocol):
    def attend(
        self, layer: int, query: torch.Tensor, key: torch.Tensor, value: torch.Tensor, scale: float
    ) -> torch.Tensor:
        """Store the new keys and values, and attend. All are [rows, heads, new tokens, head size]."""


@dataclass
class _OneSequence:
    states: torch.Tensor  # [layers, 2, key heads, tokens, head size]
    start: int
    mask: torch.Tensor  # [new tokens, start + new tokens]

    def attend(
        self, layer: int, query: torch.Tensor, key: torch.Tensor, value: torch.Tensor, scale: float
    ) -> torch.Tensor:
        keys, values = self.states[layer, :, None, :, : self.mask.shape[1]]
        keys[:, :, self.start :], values[:, :, self.start :] = key, value
        return scaled_dot_product_attention(query, keys, values, self.mask, scale=scale, enable_gqa=True)


def _rms_norm(weight: torch.Tensor, epsilon: float) -> Callable[[torch.Tensor], torch.Tensor]:
    """torch fuses it for accelerators alone. For a processor, this takes half as many operations."""
    if not weight.is_cpu:
        return partial(rms_norm, normalized_shape=weight.shape, weight=weight, eps=epsilon)
    scaled, least = weight.detach().float() * len(weight) ** 0.5, torch.tensor(epsilon * len(weight)).sqrt()

    def normalise(hidden: torch.Tensor) -> torch.Tensor:
        wide = hidden.float()
        length = torch.linalg.vector_norm(wide, 2, -1, True).hypot(least)
        normed: torch.Tensor = (wide / length).mul_(scaled)
        return normed.to(hidden.dtype)

    return normalise


class _Layer:
    def __init__(self, layer: Any, config: Any) -> None:
        attention, mlp = layer.self_attn, layer.mlp
        self._index, self._scale, self._size = attention.layer_idx, attention.scaling, attention.head_dim
        self._query_key_value, self._out = attention.joined.forward, attention.o_proj.forward
        self._gate_up, self._down = mlp.joined.forward, mlp.down_proj.forward
        self._activation = mlp.act_fn.forward
        self._before = _rms_norm(layer.input_layernorm.weight, config.rms_norm_eps)
        self._between = _rms_norm(layer.post_attention_layernorm.weight, config.rms_norm_eps)
        self._heads = (config.num_attention_heads, config.num_key_value_heads)

    def __call__(self, hidden: torch.Tensor, rotary: Rotary, memory: Memory) -> torch.Tensor:
        (rows, tokens, _), (cosine, signed_sine) = hidden.shape, rotary
        heads = self._query_key_value(self._before(hidden)).view(rows, tokens, -1, self._size).transpose(1, 2)
        turned, value = heads.split_with_sizes((sum(self._heads), self._heads[1]), 1)
        turned = torch.addcmul(turned * cosine, turned.roll(self._size // 2, -1), signed_sine)
        query, key = turned.split_with_sizes(self._heads, 1)
        attended = memory.attend(self._index, query, key, value, self._scale)
        hidden = self._out(attended.transpose(1, 2).reshape(rows, tokens, -1)).add_(hidden)
        gate, up = self._gate_up(self._between(hidden)).chunk(2, -1)
        output: torch.Tensor = self._down(self._activation(gate).mul_(up))
        return output.add_(hidden)


class Decoder:
    # Bounds the attention mask and the activations of a long prompt.
    CHUNK = 1024

    def __init__(self, network: Any, letters: Sequence[int] = ()) -> None:
        """The logits of `letters` are worked out in float32. In 16 bits they often tie, which favours A."""
        self._body, self._head = network.get_decoder(), network.get_output_embeddings()
        self.device, self.dtype = network.device, network.dtype
        config = self._body.config
        self._letters = list(letters) if self.dtype != torch.float32 and self._head.bias is None else []
        if self._letters:
            self._letter_weights = self._head.weight.detach()[self._letters].float()
        self._layers = [_Layer(layer, config) for layer in self._body.layers]
        self.layers = len(self._layers)
        self.heads: int = config.num_attention_heads
        self.key_heads: int = config.num_key_value_heads
        self.head_size: int = self._body.layers[0].self_attn.head_dim
        self._token_flops = 2 * linear_weights(self._body.layers)
        self._pair_flops = 4 * self.layers * self.heads * self.head_size
        self.logits_flops = 2 * linear_weights(self._head)

    def flops(self, start: int, end: int) -> int:
        """For reading the tokens at these positions, each of which attends to itself and all before."""
        pairs = (end * (end + 1) - start * (start + 1)) // 2
        return int(self._token_flops * (end - start) + self._pair_flops * pairs)

    def empty_states(self, tokens: int) -> torch.Tensor:
        shape = (self.layers, 2, self.key_heads, tokens, self.head_size)
        return torch.empty(shape, device=self.device, dtype=self.dtype)

    def embed(self, token_ids: list[int]) -> torch.Tensor:
        embeddings: torch.Tensor = self._body.get_input_embeddings()(
            torch.tensor(token_ids, device=self.device)
        )
        return embeddings

    def read(
        self,
        embeddings: torch.Tensor,
        positions: torch.Tensor,
        states: torch.Tensor,
        start: int,
        gaps: Sequence[tuple[int, int]] = (),
    ) -> torch.Tensor:
        """Fill `states` from token `start` on, and give each new token's hidden state.

        `positions` are those of the whole sequence. So are `gaps`: the span of earlier tokens that each
        token does not see, which lets several endings of one prompt be read together.
        """
        hidden = []
        for chunk in embeddings.split(self.CHUNK):
            end = start + len(chunk)
            seen = torch.arange(end, device=self.device)
            mask = seen <= seen[start:, None]
            if gaps:
                gap = torch.tensor(gaps[start:end], device=self.device)
                mask &= (seen < gap[:, :1]) | (seen >= gap[:, 1:])
            memory = _OneSequence(states, start, mask)
            hidden.append(self.run(chunk[None], positions[..., start:end], memory)[0])
            start = end
        return torch.cat(hidden)

    def run(self, hidden: torch.Tensor, positions: torch.Tensor, memory: Memory) -> torch.Tensor:
        """[rows, tokens, hidden] in and out."""
        rotary = self.rotary(hidden, positions)
        for layer in self._layers:
            hidden = layer(hidden, rotary, memory)
        normed: torch.Tensor = self._body.norm(hidden)
        return normed

    def rotary(self, hidden: torch.Tensor, positions: torch.Tensor) -> Rotary:
        cosine, sine = (part[:, None] for part in self._body.rotary_emb(hidden, positions))
        sine[..., : self.head_size // 2].neg_()
        return cosine, sine

    def run_layer(self, layer: int, hidden: torch.Tensor, rotary: Rotary, memory: Memory) -> torch.Tensor:
        return self._layers[layer](hidden, rotary, memory)

    def logits(self, hidden: torch.Tensor) -> torch.Tensor:
        logits: torch.Tensor = self._head(hidden).float()
        if self._letters:
            logits[:, self._letters] = hidden.float() @ self._letter_weights.T
        return logits.cpu()
