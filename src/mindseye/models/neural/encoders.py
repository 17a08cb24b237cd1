"""Quicker kernels for a vision encoder that runs on a CPU."""

from functools import partial
from typing import Any

import torch
from transformers import AttentionInterface, AttentionMaskInterface
from transformers.activations import GELUTanh, QuickGELUActivation
from transformers.integrations.sdpa_attention import sdpa_attention_forward
from transformers.masking_utils import sdpa_mask

from mindseye.models.neural import native
from mindseye.models.neural.hardware import cpu_has
from mindseye.models.neural.kernels import fuse_activation

BY_HEAD, COMPILED = "mindseye_by_head", "mindseye_compiled"
FUSED = {GELUTanh: "tanh_gelu", QuickGELUActivation: "quick_gelu"}
CLIP_LIKE = {f"{name}EncoderLayer" for name in ("CLIP", "Siglip", "Idefics3", "SmolVLM", "OwlViT", "Owlv2")}
# Scores that are held at a time: few enough to stay in the CPU's cache.
MOST_SCORES = 2**21
# For fewer, as in Qwen2.5-VL's windows, a call for each head costs more than it saves.
LEAST_PATCHES = 512


def tune_vision(network: Any, precision: torch.dtype) -> None:
    """Call it after the linear layers are packed."""
    for module in network.modules():
        activation, before = getattr(module, "activation_fn", None), getattr(module, "fc1", None)
        if type(activation) in FUSED and fuse_activation(before, FUSED[type(activation)]):
            module.activation_fn = torch.nn.Identity()
    if network.device.type == "cpu" and precision == torch.bfloat16 and native.library():
        network.set_attn_implementation({"vision_config": COMPILED})
        _compile_layers(network)
    elif _fused_attention_is_slow(network.device, precision):
        network.set_attn_implementation({"vision_config": BY_HEAD})


def _compile_layers(network: Any) -> None:
    """Runs each layer that the kernels fit as one call."""
    for name, layer in network.named_modules():
        if "vision" not in name or type(layer).__name__ not in CLIP_LIKE:
            continue
        attention, mlp = layer.self_attn, layer.mlp
        linears = attention.q_proj, attention.k_proj, attention.v_proj, attention.out_proj, mlp.fc1, mlp.fc2
        products: list[Any] = [getattr(one, "packed", None) for one in linears]
        fits = isinstance(mlp.activation_fn, torch.nn.Identity) and attention.head_dim % 2 == 0
        if fits and all(isinstance(one, native.Weights) for one in products):
            norms, size = (layer.layer_norm1, layer.layer_norm2), attention.head_dim
            compiled = native.EncoderLayer(products, norms, layer.embed_dim // size, size**-0.5)
            layer.forward = partial(_encode, compiled, layer.forward)


def _encode(
    compiled: native.EncoderLayer,
    plain: Any,
    hidden_states: torch.Tensor,
    attention_mask: torch.Tensor | None = None,
    **options: Any,
) -> Any:
    if attention_mask is None and not hidden_states.requires_grad:
        return compiled(hidden_states)
    return plain(hidden_states, attention_mask, **options)


def _fused_attention_is_slow(device: torch.device, precision: torch.dtype) -> bool:
    """Short of AMX, torch's fused attention multiplies bfloat16 no faster than float32."""
    slow = cpu_has("avx512_bf16") and not cpu_has("amx_tile")
    return bool(slow and device.type == "cpu" and precision == torch.bfloat16)


def _attend_by_head(
    module: Any,
    query: torch.Tensor,
    key: torch.Tensor,
    value: torch.Tensor,
    attention_mask: torch.Tensor | None,
    scaling: float,
    **options: Any,
) -> tuple[torch.Tensor, None]:
    """The arithmetic of transformers' eager attention, on [images, heads, patches, head size]."""
    if attention_mask is not None or key.shape[2] < LEAST_PATCHES:
        fused, _ = sdpa_attention_forward(
            module, query, key, value, attention_mask, scaling=scaling, **options
        )
        return fused, None
    rows = max(1, MOST_SCORES // key.shape[2])
    heads = zip(*(part.flatten(0, 1) for part in (query * scaling, key, value)), strict=True)
    mixed = [
        (some @ keys.T).softmax(-1) @ values
        for queries, keys, values in heads
        for some in queries.split(rows)
    ]
    return torch.cat(mixed).view(query.shape).transpose(1, 2), None


def _attend_compiled(
    module: Any,
    query: torch.Tensor,
    key: torch.Tensor,
    value: torch.Tensor,
    attention_mask: torch.Tensor | None,
    scaling: float,
    **options: Any,
) -> tuple[torch.Tensor, None]:
    if attention_mask is None and native.can_attend(query):
        return native.attend(query, key, value, scaling, None), None
    return _attend_by_head(module, query, key, value, attention_mask, scaling, **options)


for _name, _function in ((BY_HEAD, _attend_by_head), (COMPILED, _attend_compiled)):
    AttentionInterface.register(_name, _function)
    AttentionMaskInterface.register(_name, sdpa_mask)
