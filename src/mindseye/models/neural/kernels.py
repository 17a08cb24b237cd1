"""Linear layers whose weights are laid out, once, for the quickest x86 kernel that keeps their precision."""

import logging
import platform
from collections.abc import Callable
from functools import cache, partial
from typing import Any

import torch
from torch.nn.functional import gelu, linear

from mindseye.models.neural import native
from mindseye.models.neural.hardware import cpu_has

logger = logging.getLogger(__name__)

# Storing a layer's weights in 16 bits may move them by this share of their norm, which is float32's rounding.
HALF_TOLERANCE = 2**-24
ACTIVATIONS: dict[str, Callable[[torch.Tensor], torch.Tensor]] = {
    "tanh_gelu": partial(gelu, approximate="tanh"),
    "quick_gelu": lambda input: input * torch.sigmoid(1.702 * input),
}


class _PackedLinear(torch.nn.Linear):
    packed: Any
    precision: torch.dtype
    activation: str | None = None

    @property
    def weight(self) -> torch.Tensor:  # type: ignore[override]
        return self.unpack().to(self.precision)

    def forward(self, input: torch.Tensor) -> torch.Tensor:
        # The packed kernels have no derivative.
        if not input.requires_grad:
            return self.multiply(input)
        output = linear(input, self.weight, self.bias)
        return ACTIVATIONS[self.activation](output) if self.activation else output

    def fuse(self, activation: str) -> bool:
        """Whether the layer now applies the activation itself, which saves a pass over its output."""
        return False

    @staticmethod
    def pack(weight: torch.Tensor, bias: torch.Tensor | None) -> Any:
        raise NotImplementedError

    def unpack(self) -> torch.Tensor:
        raise NotImplementedError

    def multiply(self, input: torch.Tensor) -> torch.Tensor:
        raise NotImplementedError


class _HalfStored(_PackedLinear):
    """FBGEMM: float32 arithmetic on weights kept in 16 bits, so that a step reads half the memory."""

    _plain: torch.Tensor | None = None

    @staticmethod
    def pack(weight: torch.Tensor, bias: torch.Tensor | None) -> Any:
        return torch.ops.quantized.linear_prepack_fp16(
            weight.float(), None if bias is None else bias.detach().float()
        )

    def unpack(self) -> torch.Tensor:
        # It is slow, and gradients need it for every item, so the result is kept.
        if self._plain is None:
            self._plain = torch.ops.quantized.linear_unpack_fp16(self.packed)[0].half()
        assert self._plain is not None
        return self._plain

    def multiply(self, input: torch.Tensor) -> torch.Tensor:
        # Without `op`, each call first searches its arguments in Python, which shows at one token a step.
        output: torch.Tensor = torch.ops.quantized.linear_dynamic_fp16.op(input.float(), self.packed)
        return output.to(input.dtype)


class _Blocked(_PackedLinear):
    """oneDNN, which would otherwise lay the weights out again in every call."""

    _after: tuple[str, list[float], str] = ("none", [], "")

    def fuse(self, activation: str) -> bool:
        if activation == "tanh_gelu":
            self.activation, self._after = activation, ("gelu", [], "tanh")
        return self.activation is not None

    @staticmethod
    def pack(weight: torch.Tensor, bias: torch.Tensor | None) -> Any:
        return torch.ops.mkldnn._reorder_linear_weight(weight)

    def unpack(self) -> torch.Tensor:
        weight: torch.Tensor = self.packed.to_dense()
        return weight

    def multiply(self, input: torch.Tensor) -> torch.Tensor:
        output: torch.Tensor = torch.ops.mkldnn._linear_pointwise.default.op(
            input, self.packed, self.bias, *self._after
        )
        return output


class _Compiled(_PackedLinear):
    """Our own kernel, in bfloat16."""

    def fuse(self, activation: str) -> bool:
        self.activation = activation
        self.packed.activate(activation)
        return True

    @staticmethod
    def pack(weight: torch.Tensor, bias: torch.Tensor | None) -> Any:
        return native.Weights(weight, bias, eight_bits=False)

    def unpack(self) -> torch.Tensor:
        weight: torch.Tensor = self.packed.plain()
        return weight

    def multiply(self, input: torch.Tensor) -> torch.Tensor:
        output: torch.Tensor = self.packed.multiply(input)
        return output


class _CompiledInEightBits(_Compiled):
    @staticmethod
    def pack(weight: torch.Tensor, bias: torch.Tensor | None) -> Any:
        return native.Weights(weight, bias, eight_bits=True)


def fuse_activation(layer: Any, activation: str) -> bool:
    return isinstance(layer, _PackedLinear) and layer.fuse(activation)


def is_packed(layer: torch.nn.Module) -> bool:
    return isinstance(layer, _PackedLinear)


def weights_of(layer: Any, outputs: list[int]) -> torch.Tensor:
    """For a few outputs, without unpacking all where that can be done."""
    weights: torch.Tensor = (
        layer.packed.plain(outputs) if isinstance(layer, _Compiled) else layer.weight[outputs]
    )
    return weights.detach()


def layer_like(other: Any, weight: torch.Tensor, bias: torch.Tensor | None = None) -> torch.nn.Linear:
    """A linear layer of these weights, in the precision of `other` and on a kernel as quick."""
    layer = torch.nn.Linear(weight.shape[1], len(weight), False, device="meta")
    precision = other.precision if is_packed(other) else other.weight.dtype
    layer.weight = torch.nn.Parameter(weight.to(precision).contiguous(), requires_grad=False)
    layer.bias = bias  # type: ignore[assignment]
    if is_packed(other):
        pack_linear_layers(layer, precision, eight_bits=isinstance(other, _CompiledInEightBits))
    return layer


def compile_linear_layers(network: torch.nn.Module, *, eight_bits: bool = False) -> None:
    """Products in bfloat16 or 8 bits, whatever the precision of the rest. It needs `native.library()`."""
    for layer in _plain_layers(network):
        _convert(layer, _CompiledInEightBits if eight_bits else _Compiled, layer.weight.detach())


def pack_linear_layers(network: torch.nn.Module, precision: torch.dtype, *, eight_bits: bool = False) -> None:
    """The packed weights replace the plain ones, so afterwards the network can be run but not moved."""
    if precision == torch.bfloat16 and _plain_layers(network) and native.library():
        compile_linear_layers(network, eight_bits=eight_bits)
    elif platform.machine().lower() in ("x86_64", "amd64") and torch.backends.mkldnn.is_available():
        for layer in _plain_layers(network):
            _pack(layer, precision)


def _plain_layers(network: torch.nn.Module) -> list[torch.nn.Linear]:
    return [layer for layer in network.modules() if type(layer) is torch.nn.Linear and layer.weight.is_cpu]


def _pack(layer: Any, precision: torch.dtype) -> None:
    weight = layer.weight.detach().to(precision)
    native_bfloat16 = weight.dtype == torch.bfloat16 and cpu_has("avx512_bf16")
    halved = not native_bfloat16 and torch.backends.quantized.engine in ("x86", "fbgemm")
    if halved and _fits_half(weight) and _works(_HalfStored, precision):
        _convert(layer, _HalfStored, weight)
    elif (native_bfloat16 or weight.dtype == torch.float32) and _works(_Blocked, precision):
        _convert(layer, _Blocked, weight)


def _convert(layer: Any, kind: type[_PackedLinear], weight: torch.Tensor) -> None:
    packed = kind.pack(weight, layer.bias)
    del layer.weight
    layer.__class__, layer.packed, layer.precision = kind, packed, weight.dtype


@cache
def _works(kind: type[_PackedLinear], precision: torch.dtype) -> bool:
    """These kernels are private to torch, so any release may change them."""
    layer: Any = torch.nn.utils.skip_init(torch.nn.Linear, 16, 16, bias=False)
    identity = torch.eye(16, dtype=precision)
    try:
        _convert(layer, kind, identity)
        if layer.multiply(identity).equal(identity) and layer.weight.equal(identity):
            return True
        cause = "it gives wrong results"
    except (AttributeError, RuntimeError, TypeError) as error:
        cause = str(error).partition("\n")[0]
    logger.warning("A quick kernel of this torch cannot be used (%s). Plain layers take its place.", cause)
    return False


def _fits_half(weight: torch.Tensor) -> bool:
    """True of checkpoints that were saved in 16 bits, which most are, at whatever precision they run."""
    # In parts that stay in the CPU's cache.
    moved = torch.stack([part.half().float().sub_(part).norm() for part in weight.flatten().split(2**17)])
    return bool(moved.norm() <= HALF_TOLERANCE * weight.norm())
