"""The model's text decoder, run on our key-value memory.

The weights are the model's own. The loop over its layers is written out, because at one token a step
the calls around the arithmetic would take as long as the arithmetic.
"""

import copy
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Protocol

import torch
from torch.nn.functional import pad, rms_norm, scaled_dot_product_attention

from mindseye.models.local.compiled import compiled_layers
from mindseye.models.local.families import family_of
from mindseye.models.neural import native
from mindseye.models.neural.kernels import weights_of
from mindseye.models.neural.metering import linear_weights

Rotary = tuple[torch.Tensor, torch.Tensor]
"""The cosines, and the sines with the sign that each half of a head needs."""
Masks = list[torch.Tensor]
"""For each layer, [new tokens, all tokens]: true where one attends to the other."""


class Memory(Protocol):
    def attend(
        self, layer: int, query: torch.Tensor, key: torch.Tensor, value: torch.Tensor, scale: float
    ) -> torch.Tensor:
        """Store the new keys and values, and attend. All are [rows, heads, new tokens, head size]."""


@dataclass
class _OneSequence:
    states: torch.Tensor  # [layers, 2, key heads, tokens, head size]
    start: int
    masks: Masks

    def attend(
        self, layer: int, query: torch.Tensor, key: torch.Tensor, value: torch.Tensor, scale: float
    ) -> torch.Tensor:
        keys, values = self.states[layer, :, None, :, : self.masks[layer].shape[1]]
        keys[:, :, self.start :], values[:, :, self.start :] = key, value
        if query.dtype == torch.bfloat16 and native.can_attend(query):
            return native.attend(query, keys, values, scale, self.masks[layer]).transpose(1, 2)
        return scaled_dot_product_attention(
            query, keys, values, self.masks[layer], scale=scale, enable_gqa=True
        )


def _rms_norm(weight: torch.Tensor, epsilon: float) -> Callable[[torch.Tensor], torch.Tensor]:
    """torch fuses it for accelerators alone. For a CPU, this takes half as many operations."""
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
    def __init__(self, layer: Any, config: Any, own_norms: bool) -> None:
        attention, mlp = layer.self_attn, layer.mlp
        self._index, self._scale, self._size = attention.layer_idx, attention.scaling, attention.head_dim
        self._query_key_value, self._out = attention.joined.forward, attention.o_proj.forward
        self._gate_up, self._down = mlp.joined.forward, mlp.down_proj.forward
        self._activation = mlp.act_fn.forward
        self._heads = (config.num_attention_heads, config.num_key_value_heads)

        def norm(owner: Any, name: str) -> Any:
            found = getattr(owner, name, None)
            if found is None:
                return None
            return found.forward if own_norms else _rms_norm(found.weight, config.rms_norm_eps)

        self._before, self._between = norm(layer, "input_layernorm"), norm(layer, "post_attention_layernorm")
        self._query_norm, self._key_norm = norm(attention, "q_norm"), norm(attention, "k_norm")
        # Gemma also normalises what each block gives, and names the norm before its MLP otherwise.
        self._attended, self._after = None, norm(layer, "post_feedforward_layernorm")
        if self._after:
            self._attended, self._between = self._between, norm(layer, "pre_feedforward_layernorm")

    def __call__(self, hidden: torch.Tensor, rotary: Rotary, memory: Memory) -> torch.Tensor:
        (rows, tokens, _), (cosine, signed_sine) = hidden.shape, rotary
        heads = self._query_key_value(self._before(hidden)).view(rows, tokens, -1, self._size).transpose(1, 2)
        turned, value = heads.split_with_sizes((sum(self._heads), self._heads[1]), 1)
        if self._query_norm:
            query, key = turned.split_with_sizes(self._heads, 1)
            turned = torch.cat([self._query_norm(query), self._key_norm(key)], 1)
        turned = torch.addcmul(turned * cosine, turned.roll(self._size // 2, -1), signed_sine)
        query, key = turned.split_with_sizes(self._heads, 1)
        attended = memory.attend(self._index, query, key, value, self._scale)
        attended = self._out(attended.transpose(1, 2).reshape(rows, tokens, -1))
        hidden = (self._attended(attended) if self._attended else attended).add_(hidden)
        gate, up = self._gate_up(self._between(hidden)).chunk(2, -1)
        output: torch.Tensor = self._down(self._activation(gate).mul_(up))
        output = self._after(output) if self._after else output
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
            self._letter_weights = weights_of(self._head, self._letters).float()
        family, self._image_token = family_of(network.config), network.config.image_token_id
        self._sees_whole_image = family.sees_whole_image
        self._kinds = config.layer_types if family.has_windows else [None] * len(self._body.layers)
        self.windows: list[int | None] = [
            config.sliding_window if kind == "sliding_attention" else None for kind in self._kinds
        ]
        self._network, self.norm = network, self._body.norm
        self._take(self._body.layers)
        self.width: int = config.hidden_size
        self.layers = len(self._layers)
        self.heads: int = config.num_attention_heads
        self.key_heads: int = config.num_key_value_heads
        self.head_size: int = self._body.layers[0].self_attn.head_dim
        self._token_flops = 2 * linear_weights(self._body.layers)
        self._pair_flops = 4 * self.layers * self.heads * self.head_size
        self.logits_flops = 2 * linear_weights(self._head)

    def with_layers(self, modules: Sequence[Any]) -> "Decoder":
        """The same decoder, with twins of its layers that an adapter has changed."""
        twin = copy.copy(self)
        twin._take(modules)
        return twin

    def _take(self, modules: Sequence[Any]) -> None:
        own_norms = family_of(self._network.config).has_own_norms
        self._layers = [_Layer(layer, self._body.config, own_norms) for layer in modules]
        self.compiled = compiled_layers(self._network, modules)

    def flops(self, start: int, end: int) -> int:
        """For reading the tokens at these positions, each of which attends to itself and all before."""
        pairs = (end * (end + 1) - start * (start + 1)) // 2
        return int(self._token_flops * (end - start) + self._pair_flops * pairs)

    def empty_states(self, tokens: int) -> torch.Tensor:
        shape = (self.layers, 2, self.key_heads, tokens, self.head_size)
        return torch.empty(shape, device=self.device, dtype=self.dtype)

    def embed(self, token_ids: list[int], features: Sequence[torch.Tensor] = ()) -> torch.Tensor:
        """With the images' `features` in the places of their tokens, and as wide as those are."""
        ids = torch.tensor(token_ids, device=self.device)
        is_image = ids == self._image_token if features else None
        embeddings: torch.Tensor = self._body.get_input_embeddings()(
            ids if is_image is None else ids.masked_fill(is_image, 0)
        )
        if is_image is not None:
            embeddings = pad(embeddings, (0, features[0].shape[1] - self.width))
            embeddings[is_image] = torch.cat(list(features)).to(embeddings.dtype)
        return embeddings

    def reach(self, token_ids: Sequence[int], start: int = 0) -> torch.Tensor:
        """The place of the last token that each of these attends to. The first is at `start`."""
        places = list(range(start, start + len(token_ids)))
        for index in reversed(range(len(places) - 1)) if self._sees_whole_image else ():
            if token_ids[index] == token_ids[index + 1] == self._image_token:
                places[index] = places[index + 1]
        return torch.tensor(places, device=self.device)

    def masks(self, allowed: torch.Tensor, positions: torch.Tensor) -> Masks:
        """`allowed` within each layer's window. `positions` are those of all the tokens."""
        by_window: dict[int | None, torch.Tensor] = {None: allowed}
        for window in filter(None, set(self.windows)):
            seen = positions[0, : allowed.shape[1]]
            by_window[window] = allowed & (seen > seen[-len(allowed) :, None] - window)
        return [by_window[window] for window in self.windows]

    def read(
        self,
        token_ids: list[int],
        features: Sequence[torch.Tensor],
        positions: torch.Tensor,
        states: torch.Tensor,
        start: int,
        gaps: Sequence[tuple[int, int]] = (),
    ) -> torch.Tensor:
        """Fill `states` from token `start` on, and give each new token's hidden state.

        `positions` are those of the whole sequence. So are `gaps`: the span of earlier tokens that each
        token does not see, which lets several endings of one prompt be read together.
        """
        embeddings, reach, first = self.embed(token_ids, features), self.reach(token_ids, start), start
        hidden = []
        while start < first + len(token_ids):
            # A chunk does not end inside an image whose tokens all see each other.
            end = int(reach[: start - first + self.CHUNK][-1]) + 1
            chunk, seen = embeddings[start - first : end - first], torch.arange(end, device=self.device)
            mask = seen <= reach[start - first : end - first, None]
            if gaps:
                gap = torch.tensor(gaps[start:end], device=self.device)
                mask &= (seen < gap[:, :1]) | (seen >= gap[:, 1:])
            # The compiled layers take nothing that an image adds between them.
            if self.compiled and chunk.shape[1] == self.width:
                rotary = self.rotary(chunk, positions[..., start:end])[0]
                hidden.append(self.norm(self.compiled.read(chunk, rotary, states, mask)))
            else:
                memory = _OneSequence(states, start, self.masks(mask, positions))
                hidden.append(self.run(chunk[None], positions[..., start:end], memory)[0])
            start = end
        return torch.cat(hidden)

    def run(self, hidden: torch.Tensor, positions: torch.Tensor, memory: Memory) -> torch.Tensor:
        """[rows, tokens, hidden] out, from embeddings."""
        hidden, *deep = hidden.split(self.width, -1)
        for layer, rotary in enumerate(self.rotary(hidden, positions)):
            hidden = self.run_layer(layer, hidden, rotary, memory, deep)
        normed: torch.Tensor = self.norm(hidden)
        return normed

    def rotary(self, hidden: torch.Tensor, positions: torch.Tensor) -> list[Rotary]:
        """For each layer."""
        by_kind = {}
        for kind in set(self._kinds):
            cosine, sine = (
                part[:, None] for part in self._body.rotary_emb(hidden, positions, *filter(None, [kind]))
            )
            sine[..., : self.head_size // 2].neg_()
            by_kind[kind] = cosine, sine
        return [by_kind[kind] for kind in self._kinds]

    def run_layer(
        self, layer: int, hidden: torch.Tensor, rotary: Rotary, memory: Memory, deep: Sequence[torch.Tensor]
    ) -> torch.Tensor:
        """`deep` is what the images add after each of the first layers."""
        hidden = self._layers[layer](hidden, rotary, memory)
        return hidden + deep[layer] if layer < len(deep) else hidden

    def logits(self, hidden: torch.Tensor) -> torch.Tensor:
        logits: torch.Tensor = self._head(hidden).float()
        if self._letters:
            logits[:, self._letters] = hidden.float() @ self._letter_weights.T
        return logits.cpu()
