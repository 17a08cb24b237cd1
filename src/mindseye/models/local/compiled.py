"""A decoder's layers as one call into C, where the kernels fit it."""

from collections.abc import Sequence
from typing import Any

from mindseye.models.local.families import family_of
from mindseye.models.local.projections import products_of
from mindseye.models.neural import native


def compiled_layers(network: Any, modules: Sequence[Any]) -> native.Decoder | None:
    body, family = network.get_decoder(), family_of(network.config)
    config, attention = body.config, body.layers[0].self_attn
    if family.has_windows or family.has_own_norms or config.hidden_act != "silu":
        return None
    layers = [_parts(layer) for layer in modules]
    if not all(isinstance(one, native.Weights) for layer in layers for one in layer.products):
        return None
    heads = config.num_attention_heads, config.num_key_value_heads
    return native.Decoder(layers, heads, attention.head_dim, attention.scaling, config.rms_norm_eps)


def _parts(layer: Any) -> native.DecoderLayer:
    norms = [layer.input_layernorm, layer.post_attention_layernorm]
    norms += [getattr(layer.self_attn, name, None) for name in ("q_norm", "k_norm")]
    packed: list[Any] = [getattr(product, "packed", None) for product, _ in products_of(layer)]
    return native.DecoderLayer(packed, [getattr(norm, "weight", None) for norm in norms])
