"""Joining the linear layers that read the same input, since one wide product is quicker than several."""

from typing import Any

import torch


class _Columns(torch.nn.Module):
    """Stands in for one of the joined layers, so that the network still runs by itself."""

    def __init__(self, joined: torch.nn.Linear, start: int, width: int) -> None:
        super().__init__()
        self.forward = lambda input: joined(input)[..., start : start + width].contiguous()


def join_projections(layer: Any) -> None:
    """Gives a decoder layer's attention and MLP each a `joined` layer."""
    _join(layer.self_attn, ("q_proj", "k_proj", "v_proj"))
    _join(layer.mlp, ("gate_proj", "up_proj"))


def _join(owner: Any, names: tuple[str, ...]) -> None:
    parts = [getattr(owner, name) for name in names]
    widths = [part.out_features for part in parts]
    joined = torch.nn.Linear(parts[0].in_features, sum(widths), parts[0].bias is not None, device="meta")
    for kind, _ in parts[0].named_parameters():
        whole = torch.cat([getattr(part, kind).detach() for part in parts])
        setattr(joined, kind, torch.nn.Parameter(whole, requires_grad=False))
    owner.joined = joined
    for index, name in enumerate(names):
        setattr(owner, name, _Columns(joined, sum(widths[:index]), widths[index]))
