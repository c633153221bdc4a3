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

    def _compute(self, operator: Any, args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
        if operator.overloadpacket.__name__ in RELUS:
            x = args[0]
            places = (x.abs() < NEAR_ZERO * x.square().mean().sqrt()).nonzero(as_tuple=True)
            self.kinks.append((places, x[places], x.shape))
        return super()._compute(operator, args, kwargs)


class Anchor(InFloat64):
    """Rounds what goes into a product or comes out, and takes the other side of each kink."""

    def __init__(self, golden: Golden, dtype: torch.dtype, tf32: bool) -> None:
        # float32's own errors come from its sums, which are worth a few bits.
        super().__init__(11 if tf32 else 21)
        self.kinks, self.dtype = iter(golden.kinks), dtype

    def _rounded(self, x: Any) -> Any:
        if not torch.is_tensor(x) or not x.is_floating_point():
            return x
        return super()._rounded(x) if self.dtype == torch.float32 else x.to(self.dtype).double()

    def _compute(self, operator: Any, args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
        name = operator.overloadpacket.__name__
        if name in PRODUCTS or "attention" in name:
            result = operator(*map_aggregate(args, self._rounded), **kwargs)
            return result if "attention" in name else map_aggregate(result, self._rounded)
        # Under a router the passes may differ in their shapes, and the kinks are then lost.
        if name in RELUS and (kink := next(self.kinks, None)) and args[0].shape == kink[2]:
            x = args[0] if name == "relu_" else args[0].clone()
            return operator(x.index_put_(kink[0], -kink[1]))
        return super()._compute(operator, args, kwargs)
