"""Choosing a device and a precision."""

import logging
import platform
from functools import cache

import torch

from mindseye.errors import InputError, unknown_name

logger = logging.getLogger(__name__)

DTYPES = {"float32": torch.float32, "bfloat16": torch.bfloat16, "float16": torch.float16}
# Their activations pass float16's range, and turn into NaN.
_OVERFLOWING = ("gemma2", "gemma3", "glm4")


@cache
def cpu_has(feature: str) -> bool:
    try:
        return bool(getattr(torch.cpu, f"_is_{feature}_supported")())
    except AttributeError:
        logger.warning("This torch cannot say whether the CPU has %s, so it is not used.", feature)
        return False


def has_amx() -> bool:
    """A process must ask the system before it uses these matrix instructions."""
    return cpu_has("amx_tile") and torch.cpu._init_amx()


def pick_device(name: str = "auto") -> torch.device:
    available = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available(), "cpu": True}
    if name == "auto":
        return torch.device(next(kind for kind, present in available.items() if present))
    kind, _, index = name.partition(":")
    if kind not in available or (index and not index.isdecimal()):
        raise unknown_name("device", name, ["auto", *available, "cuda:N"])
    if not available[kind] or (kind == "cuda" and int(index or 0) >= torch.cuda.device_count()):
        raise InputError(f"torch finds no device {name!r} here. Leave --device out to use the best one.")
    return torch.device(name)


def pick_dtype(name: str, device: torch.device, model_type: str = "") -> torch.dtype:
    """With int8, only the linear layers' products are in 8 bits, and the rest is as with auto."""
    if name not in ("auto", "int8"):
        if name not in DTYPES:
            raise unknown_name("dtype", name, ["auto", *DTYPES, "int8"])
        return DTYPES[name]
    if device.type == "cpu":
        # Without instructions for it, bfloat16 is several times slower than float32.
        return torch.bfloat16 if cpu_has("avx512_bf16") else torch.float32
    if device.type == "mps":
        # Metal has had bfloat16 since macOS 14.
        return torch.float32 if platform.mac_ver()[0].startswith(("12.", "13.")) else torch.bfloat16
    if torch.cuda.is_bf16_supported(including_emulation=False):
        return torch.bfloat16
    return torch.float32 if model_type.startswith(_OVERFLOWING) else torch.float16


def is_out_of_memory(error: Exception) -> bool:
    """Only CUDA has an error type of its own for it."""
    said = str(error)
    return isinstance(error, MemoryError | torch.OutOfMemoryError) or (
        isinstance(error, RuntimeError) and ("out of memory" in said or "can't allocate memory" in said)
    )
