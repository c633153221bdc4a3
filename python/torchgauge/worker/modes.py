"""Ways to run any model other than as it is written, for the reference."""

from collections.abc import Sequence
from typing import Any

import torch
from torch.fx.node import map_aggregate
from torch.overrides import TorchFunctionMode
from torch.utils.flop_counter import flop_registry

from torchgauge.messages import CountedWork
from torchgauge.modeling import private_api

aten = torch.ops.aten

PIECE_ELEMENTS = 1 << 24


def _widened(values: Any) -> Any:
    def widen(value: Any) -> Any:
        return value.double() if torch.is_tensor(value) and value.is_floating_point() else value

    return map_aggregate(values, widen)


def _linear(x: torch.Tensor, weight: torch.Tensor, bias: torch.Tensor | None = None) -> Any:
    if weight.dtype == torch.float64:
        product = x.double() @ weight.T
    else:
        pieces = weight.split(max(1, PIECE_ELEMENTS // weight.shape[1]))
        product = torch.cat([x.double() @ piece.double().T for piece in pieces], dim=-1)
    return product if bias is None else product + bias.double()


class InFloat64:
    """Computes in float64 over weights that stay as they are, and are widened a piece at a time.

    With `kept_bits`, each linear layer's input and output keep only so many significant bits.
    """

    chose_experts = False
    flops = 0

    def __init__(self, kept_bits: int = 0) -> None:
        self.kept_bits = kept_bits

    def _rounded(self, x: torch.Tensor) -> torch.Tensor:
        """As in models/layers.cpp."""
        if not self.kept_bits:
            return x
        scaled: torch.Tensor = x.double() * (2 ** (53 - self.kept_bits) + 1)
        return scaled - (scaled - x)

    def counted(self, model: Any) -> CountedWork:
        """Of all that has run in this mode."""
        return {"flops": self.flops, "weight_bytes": sum(one.nbytes for one in model.parameters())}

    def __call__(self, operator: Any, args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
        result = self.compute(operator, args, kwargs)
        self.chose_experts |= operator is aten.topk.default
        if formula := flop_registry.get(operator.overloadpacket):
            self.flops += formula(*args, **kwargs, out_val=result)
        elif "attention_for_cpu" in str(operator):
            # It has no formula. Its backward has the gradient before the queries and the keys.
            is_backward = "backward" in str(operator)
            queries, keys = args[is_backward : is_backward + 2]
            self.flops += (8 if is_backward else 4) * queries.numel() * keys.shape[2]
        return result

    def compute(self, operator: Any, args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
        if kwargs.get("dtype") is not None and kwargs["dtype"].is_floating_point:
            kwargs["dtype"] = torch.float64
        # XGLM makes a tensor of its scores' least value, with no dtype.
        if operator is aten.full.default and isinstance(args[1], float):
            kwargs["dtype"] = kwargs.get("dtype") or torch.float64
        if operator.is_view or private_api.operator_schema.get(operator).is_mutable:
            return operator(*args, **kwargs)
        if operator in (aten.embedding.default, aten.index.Tensor, aten.index_select.default):
            return _widened(operator(*args, **kwargs))
        if operator is aten.mm.default:
            return self._rounded(_linear(self._rounded(args[0]), args[1].T))
        if operator is aten.addmm.default and not kwargs:
            return self._rounded(_linear(self._rounded(args[1]), args[2].T, args[0]))
        return _widened(operator(*_widened(args), **_widened(kwargs)))


class WideConvolutions(TorchFunctionMode):
    """These compare their arguments' dtypes before `InFloat64` gets to see them."""

    def __torch_function__(
        self, function: Any, types: Any, args: Sequence[Any] = (), kwargs: Any = None
    ) -> Any:
        if function in (torch.conv1d, torch.conv2d, torch.conv3d):
            args, kwargs = _widened((args, kwargs))
        return function(*args, **kwargs or {})
