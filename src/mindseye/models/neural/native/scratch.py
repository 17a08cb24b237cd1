"""The memory that the kernels work in."""

import torch

# The most that either kind of kernel takes at a time.
PANEL, QUERIES, BACK_QUERIES, TILE = 64, 32, 96, 32


def padded(count: int) -> int:
    return count + -count % PANEL


def words(count: int) -> torch.Tensor:
    return torch.empty(count, dtype=torch.int32)


def ready(rows: int, inputs: int) -> torch.Tensor:
    """Room for whole tiles of rows, as layout.h lays them out."""
    return words((rows + TILE) * (padded(inputs) + PANEL) // 2)


def for_attention(key_heads: int, keys: int, size: int) -> tuple[torch.Tensor, torch.Tensor]:
    """attention.h's `laid_out` and `work`."""
    work = torch.get_num_threads() * 2 * QUERIES * (padded(keys) + PANEL)
    return words(key_heads * padded(keys) * padded(size)), words(work)
