"""The model's own text decoder, run on our key-value memory through transformers' attention interface."""

from dataclasses import dataclass
from typing import Any, Protocol

import torch
from torch.nn.functional import scaled_dot_product_attention
from transformers import AttentionInterface

ATTENTION_NAME = "mindseye"


class Memory(Protocol):
    def attend(
        self, layer: int, query: torch.Tensor, key: torch.Tensor, value: torch.Tensor, scale: float
    ) -> torch.Tensor:
        """Store the new keys and values, and attend. All are [rows, heads, new tokens, head size]."""


def _attention(
    module: Any, query: torch.Tensor, key: torch.Tensor, value: torch.Tensor, _: object, **options: Any
) -> tuple[torch.Tensor, None]:
    memory: Memory = options["memory"]
    return memory.attend(module.layer_idx, query, key, value, options["scaling"]).transpose(1, 2), None


AttentionInterface.register(ATTENTION_NAME, _attention)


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


class Decoder:
    # Bounds the attention mask and the activations of a long prompt.
    CHUNK = 1024

    def __init__(self, network: Any) -> None:
        self._body, self._head = network.get_decoder(), network.get_output_embeddings()
        self.device, self.dtype = network.device, network.dtype
        config = self._body.config
        self.layers: int = config.num_hidden_layers
        self.key_heads: int = config.num_key_value_heads
        self.head_size: int = self._body.layers[0].self_attn.head_dim
        self.bytes_per_token: int = self.layers * 2 * self.key_heads * self.head_size * self.dtype.itemsize
        self._token_flops = 2 * sum(weight.numel() for weight in self._body.layers.parameters())
        self._pair_flops = 4 * self.layers * config.num_attention_heads * self.head_size
        self.logits_flops: int = 2 * self._head.weight.numel()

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

    def read(self, embeddings: torch.Tensor, states: torch.Tensor, start: int) -> torch.Tensor:
        """Fill `states` from position `start` on. Gives the hidden state of each new token."""
        hidden = []
        for chunk in embeddings.split(self.CHUNK):
            seen = torch.arange(start + len(chunk), device=self.device)
            memory = _OneSequence(states, start, seen <= seen[start:, None])
            hidden.append(self.run(chunk[None], seen[None, start:], memory)[0])
            start += len(chunk)
        return torch.cat(hidden)

    def run(self, embeddings: torch.Tensor, positions: torch.Tensor, memory: Memory) -> torch.Tensor:
        """[rows, tokens, hidden] in and out. Outside this call the network is as transformers made it."""
        config = self._body.config
        usual, config._attn_implementation = config._attn_implementation, ATTENTION_NAME
        try:
            output = self._body(
                inputs_embeds=embeddings, position_ids=positions, use_cache=False, memory=memory
            )
        finally:
            config._attn_implementation = usual
        hidden: torch.Tensor = output.last_hidden_state
        return hidden

    def logits(self, hidden: torch.Tensor) -> torch.Tensor:
        logits: torch.Tensor = self._head(hidden)
        return logits.float().cpu()
