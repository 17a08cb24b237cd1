"""Attention on the kernels, and its gradients."""

from collections.abc import Sequence
from typing import Any

import torch

from mindseye.models.neural.metering import OUTSIDE_TORCH
from mindseye.models.neural.native import scratch
from mindseye.models.neural.native.library import call, structure
from mindseye.models.neural.native.scratch import BACK_QUERIES, PANEL, padded


def attend(
    query: torch.Tensor, key: torch.Tensor, value: torch.Tensor, scale: float, allowed: torch.Tensor | None
) -> torch.Tensor:
    """From [rows, heads, tokens, size] to [rows, tokens, heads, size]. `allowed` is [queries, keys]."""
    rows, heads, queries, size = query.shape
    output = torch.empty(rows, queries, heads, size, dtype=torch.bfloat16)
    laid_out, work = scratch.for_attention(key.shape[1], key.shape[2], size)
    allowed = None if allowed is None else allowed.expand(queries, key.shape[2]).contiguous()
    for row in range(rows):
        parts = [_heads(part[row].bfloat16()) for part in (query, key, value)]
        call("attend", *parts, size, float(scale), allowed, output[row], laid_out, work)
    OUTSIDE_TORCH.flops += 4 * query.numel() * key.shape[2]
    return output.to(query.dtype)


def attend_back(
    parts: Sequence[torch.Tensor], slope: torch.Tensor, scale: float, allowed: torch.Tensor
) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
    """The gradients of one row's query, key and value. All are [heads, tokens, size], in bfloat16."""
    (heads, queries, size), (key_heads, keys, _) = parts[0].shape, parts[1].shape
    of_query = torch.empty(queries, heads, size, dtype=torch.bfloat16)
    sums = torch.zeros(2, key_heads, heads // key_heads, size, keys + -keys % call("panel_width"))
    laid_out = scratch.words(2 * key_heads * padded(keys) * padded(size))
    work = scratch.words(torch.get_num_threads() * 3 * BACK_QUERIES * (padded(keys) + PANEL))
    given = *map(_heads, (*parts, slope)), size, float(scale), allowed.contiguous()
    call("attend_back", *given, of_query, sums, laid_out, work)
    of_key, of_value = sums.sum(2)[..., :keys].bfloat16().mT
    return of_query.transpose(0, 1), of_key, of_value


def _heads(part: torch.Tensor) -> Any:
    part = part if part.stride(2) == 1 else part.contiguous()
    return structure(part, *part.shape[:2], *part.stride()[:2])
