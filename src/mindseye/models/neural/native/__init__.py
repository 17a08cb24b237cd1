"""Kernels in C for x86 CPUs with bfloat16."""

import torch

from mindseye.models.neural.native.attention import attend, attend_back
from mindseye.models.neural.native.layers import PAGE, Decoder, DecoderLayer, EncoderLayer
from mindseye.models.neural.native.library import library
from mindseye.models.neural.native.products import Weights

__all__ = [
    "PAGE",
    "Decoder",
    "DecoderLayer",
    "EncoderLayer",
    "Weights",
    "attend",
    "attend_back",
    "can_attend",
    "library",
]


def can_attend(query: torch.Tensor) -> bool:
    return query.is_cpu and not query.requires_grad and query.shape[-1] % 2 == 0 and library() is not None
