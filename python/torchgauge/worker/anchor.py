"""The two float64 passes of a check by tensors: the exact one, and one with rounding alone."""

from collections.abc import Sequence
from typing import Any

import torch
from torch.fx.node import map_aggregate

from torchgauge.worker.modes import InFloat64

PRODUCTS = ("mm", "addmm", "bmm", "baddbmm", "convolution", "convolution_backward")
RELUS = ("relu", "relu_")
# As a share of a typical value. float32's rounding may put anything smaller on either side of 0.
NEAR_ZERO = 16 * torch.finfo(torch.float32).eps


class Golden(InFloat64):
    def __init__(self) -> None:
        super().__init__()
        # For each ReLU, the places and the values of its inputs that are near 0, and their shape.
        self.kinks: list[tuple[tuple[torch.Tensor, ...], torch.Tensor, torch.Size]] = []

    def compute(self, operator: Any, args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
        if operator.overloadpacket.__name__ in RELUS:
            x = args[0]
            places = (x.abs() < NEAR_ZERO * x.square().mean().sqrt()).nonzero(as_tuple=True)
            self.kinks.append((places, x[places], x.shape))
        return super().compute(operator, args, kwargs)


class Anchor(InFloat64):
    """Rounds around each product and softmax, and takes the other side of each kink."""

    def __init__(self, golden: Golden, dtype: torch.dtype, tf32: bool) -> None:
        # float32's own errors come from its sums, which are worth a few bits.
        super().__init__(11 if tf32 else 21)
        self.kinks, self.dtype = iter(golden.kinks), dtype

    def _rounded(self, x: Any) -> Any:
        if not torch.is_tensor(x) or not x.is_floating_point():
            return x
        if self.dtype != torch.float32:
            return x.to(self.dtype).double()
        # On the bits, since a weight is too large for the temporaries of arithmetic.
        unit = 1 << (53 - self.kept_bits)
        return (x.double().view(torch.int64) + unit // 2).bitwise_and_(-unit).view(torch.float64)

    def _rounded_heads(self, x: Any) -> Any:
        """A fused attention keeps its log-sums, which have a dimension less, in float32."""
        return self._rounded(x) if torch.is_tensor(x) and x.dim() == 4 else x

    def compute(self, operator: Any, args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
        name = operator.overloadpacket.__name__
        is_softmax = "softmax" in name and "log" not in name
        if name in PRODUCTS or is_softmax or "attention" in name:
            rounded = self._rounded_heads if "attention" in name else self._rounded
            return map_aggregate(operator(*map_aggregate(args, rounded), **kwargs), rounded)
        # Under a router the passes may differ in their shapes, and the kinks are then lost.
        if name in RELUS and (kink := next(self.kinks, None)) and args[0].shape == kink[2]:
            x = args[0] if name == "relu_" else args[0].clone()
            return operator(x.index_put_(kink[0], -kink[1]))
        return super().compute(operator, args, kwargs)
