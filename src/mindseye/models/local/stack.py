"""The decoder's layers, run one at a time with their attention open to view.

Attention stays fused. Its weights are worked out afterwards, for only the rows that are asked for.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import torch
from torch.nn.functional import scaled_dot_product_attention

from mindseye.models.local.decoder import Decoder, Masks, Rotary
from mindseye.models.local.tokens import Tokens


@dataclass
class Reading:
    """What a pass left behind, with an entry for each layer that it ran."""

    states: list[torch.Tensor] = field(default_factory=list)  # [2, 1, key heads, tokens, head size]
    inputs: list[torch.Tensor] = field(default_factory=list)  # [1, kept tokens, hidden]
    attention: list[torch.Tensor] = field(default_factory=list)  # [tokens]
    hidden: torch.Tensor = field(default_factory=torch.Tensor)  # [1, tokens that were read, hidden]


class LayerAttention:
    """One layer's attention, from the tokens being read to those and the earlier ones."""

    def __init__(self, allowed: torch.Tensor, earlier: torch.Tensor | None) -> None:
        self._allowed, self._earlier = allowed, earlier

    def attend(
        self, layer: int, query: torch.Tensor, key: torch.Tensor, value: torch.Tensor, scale: float
    ) -> torch.Tensor:
        self.states = torch.stack([key, value])
        if self._earlier is not None:
            start = self._allowed.shape[1] - self._allowed.shape[0]
            self.states = torch.cat([self._earlier[..., :start, :], self.states], dim=-2)
        self._query, self._scale = query, scale
        self._keys, self.values = self.states.repeat_interleave(query.shape[1] // key.shape[1], dim=2)
        self.output = scaled_dot_product_attention(query, self._keys, self.values, self._allowed, scale=scale)
        return self.output

    def weights(self, rows: slice) -> torch.Tensor:
        """[heads, rows, tokens], in float32. Rows count from the first token being read."""
        scores: torch.Tensor = self._query[0, :, rows].float() @ self._keys[0].float().mT * self._scale
        return scores.masked_fill_(~self._allowed[rows], -torch.inf).softmax(-1)


@dataclass(frozen=True)
class Stretch:
    """Tokens from `start` on, ready to go through any layer."""

    start: int
    rotary: list[Rotary]
    masks: Masks
    deep: Sequence[torch.Tensor]


class Stack:
    def __init__(self, network: Any, decoder: Decoder) -> None:
        network.requires_grad_(False)
        self._norm, self._head = network.get_decoder().norm, network.get_output_embeddings()
        self._decoder, self.layers = decoder, decoder.layers

    def stretch(self, tokens: Tokens, start: int, end: int | None = None) -> Stretch:
        decoder, ids = self._decoder, tokens.ids[:end]
        allowed = torch.arange(len(ids), device=decoder.device) <= decoder.reach(ids)[start:, None]
        hidden, *deep = tokens.embeddings[:, start:end].split(decoder.width, -1)
        rotary = decoder.rotary(hidden, tokens.positions[..., start:end])
        return Stretch(start, rotary, decoder.masks(allowed, tokens.positions), deep)

    def run_layer(
        self,
        layer: int,
        hidden: torch.Tensor,
        stretch: Stretch,
        earlier: Reading | None,
        blocked: torch.Tensor | None = None,
    ) -> tuple[torch.Tensor, LayerAttention]:
        """`earlier` supplies the tokens before the stretch. `blocked` pairs may not attend."""
        attention = LayerAttention(
            stretch.masks[layer] if blocked is None else stretch.masks[layer] & ~blocked,
            earlier.states[layer] if earlier else None,
        )
        return self._decoder.run_layer(
            layer, hidden, stretch.rotary[layer], attention, stretch.deep
        ), attention

    @torch.no_grad()
    def read(
        self,
        tokens: Tokens,
        *,
        start: int = 0,
        end: int | None = None,
        earlier: Reading | None = None,
        layers: int | None = None,
        watch: int | None = None,
        keep_from: int | None = None,
    ) -> Reading:
        """Read tokens `start` to `end` through the first `layers` layers.

        `watch` is the token whose attention is kept, as a mean over heads.
        Each layer's input is kept for the tokens from `keep_from` on, so that they can be read again.
        """
        stretch = self.stretch(tokens, start, end)
        reading = Reading(hidden=tokens.embeddings[:, start:end, : self._decoder.width])
        for layer in range(layers or self.layers):
            if keep_from is not None:
                reading.inputs.append(reading.hidden[:, keep_from - start :].clone())
            reading.hidden, attention = self.run_layer(layer, reading.hidden, stretch, earlier)
            reading.states.append(attention.states)
            if watch is not None:
                row = slice(watch - start, watch - start + 1)
                reading.attention.append(attention.weights(row).mean(0)[0].cpu())
        return reading

    def logits(self, hidden: torch.Tensor) -> torch.Tensor:
        """From the last layer's output."""
        logits: torch.Tensor = self._head(self._norm(hidden))
        return logits.float()
