"""A linear layer on the kernels."""

import math
from collections.abc import Sequence

import torch
from torch.nn.functional import pad

from mindseye.models.neural.metering import OUTSIDE_TORCH
from mindseye.models.neural.native import scratch
from mindseye.models.neural.native.library import call, structure
from mindseye.models.neural.native.scratch import PANEL

ACTIVATIONS = (None, "tanh_gelu", "quick_gelu")


class Weights:
    """A linear layer, laid out as layout.h describes."""

    def __init__(self, weight: torch.Tensor, bias: torch.Tensor | None, *, eight_bits: bool) -> None:
        self.outputs, self.inputs = weight.shape
        self._bias, self._scales = None if bias is None else bias.detach().float().clone(), None
        if self.inputs % PANEL or self.outputs % PANEL:
            weight = pad(weight, (0, -self.inputs % PANEL, 0, -self.outputs % PANEL))
        if eight_bits:
            self._scales = weight.abs().amax(1).float().clamp_min(1e-30) / 127
            weight = (weight / self._scales[:, None]).add_(128.5).to(torch.uint8)
        words = weight.to(torch.uint8 if eight_bits else torch.bfloat16).contiguous().view(torch.int32)
        self._panels = words.view(-1, call("panel_width"), words.shape[1]).mT.contiguous()
        self.activate(None)

    def activate(self, activation: str | None) -> None:
        sizes = self.inputs, self.outputs, ACTIVATIONS.index(activation)
        self.layout = structure(self._panels, self._scales, self._bias, *sizes)

    def plain(self, outputs: Sequence[int] | None = None) -> torch.Tensor:
        """The weights of all the outputs, or of these."""
        wanted, width = torch.tensor(outputs or range(self.outputs)), self._panels.shape[2]
        words = self._panels[wanted // width, :, wanted % width]
        if self._scales is None:
            return words.view(torch.bfloat16)[:, : self.inputs]
        return words.view(torch.uint8).float().sub_(128).mul_(self._scales[wanted, None])[:, : self.inputs]

    def multiply(self, input: torch.Tensor) -> torch.Tensor:
        """`input` is float32 or bfloat16, and the result is the same."""
        if input.shape[-1] != self.inputs or input.dtype not in (torch.float32, torch.bfloat16):
            raise RuntimeError(
                f"A layer of {self.inputs} inputs was given {input.dtype} {list(input.shape)}."
            )
        rows, output = math.prod(input.shape[:-1]), input.new_empty((*input.shape[:-1], self.outputs))
        ready = scratch.ready(rows, self.inputs)
        call("linear", self.layout, input.contiguous(), rows, input.dtype == torch.float32, output, ready)
        OUTSIDE_TORCH.flops += 2 * rows * self.inputs * self.outputs
        return output
