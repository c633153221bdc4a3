"""Ways to run any model other than as it is written, for the reference."""

from collections.abc import Sequence
from typing import Any

import torch
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_map_only

aten = torch.ops.aten

PIECE_ELEMENTS = 1 << 24
# As in models/experts.cpp.
NEAR_TIE_ROUNDINGS = 4


def _widened(values: Any) -> Any:
    def widen(tensor: torch.Tensor) -> torch.Tensor:
        return tensor.double() if tensor.is_floating_point() else tensor

    return tree_map_only(torch.Tensor, widen, values)


def _linear(x: torch.Tensor, weight: torch.Tensor, bias: torch.Tensor | None = None) -> Any:
    pieces = weight.split(max(1, PIECE_ELEMENTS // weight.shape[1]))
    product = torch.cat([x.double() @ piece.double().T for piece in pieces], dim=-1)
    return product if bias is None else product + bias.double()


class InFloat64(TorchDispatchMode):
    """Computes in float64 over weights that stay as they are, and are widened a piece at a time."""

    chose_experts = False

    def __torch_dispatch__(
        self, operator: Any, types: Any, args: Sequence[Any] = (), kwargs: Any = None
    ) -> Any:
        kwargs = dict(kwargs or {})
        self.chose_experts |= operator is aten.topk.default
        if kwargs.get("dtype") is not None and kwargs["dtype"].is_floating_point:
            kwargs["dtype"] = torch.float64
        if operator.is_view or operator._schema.is_mutable:
            return operator(*args, **kwargs)
        if operator in (aten.embedding.default, aten.index.Tensor, aten.index_select.default):
            return _widened(operator(*args, **kwargs))
        if operator is aten.mm.default:
            return _linear(args[0], args[1].T)
        if operator is aten.addmm.default and not kwargs:
            return _linear(args[1], args[2].T, args[0])
        return _widened(operator(*_widened(args), **_widened(kwargs)))


class WideConvolutions(TorchFunctionMode):
    """These compare their arguments' dtypes before `InFloat64` gets to see them."""

    def __torch_function__(
        self, function: Any, types: Any, args: Sequence[Any] = (), kwargs: Any = None
    ) -> Any:
        if function in (torch.conv1d, torch.conv2d, torch.conv3d):
            args, kwargs = _widened((args, kwargs))
        return function(*args, **kwargs or {})


class Rerouted(TorchDispatchMode):
    """Takes the runner-up wherever rounding could have decided a choice of experts."""

    def __init__(self, dtype: torch.dtype) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self.closeness = NEAR_TIE_ROUNDINGS * torch.finfo(dtype).eps

    def __torch_dispatch__(
        self, operator: Any, types: Any, args: Sequence[Any] = (), kwargs: Any = None
    ) -> Any:
        if operator is not aten.topk.default or args[1] >= args[0].shape[-1]:
            return operator(*args, **kwargs or {})
        scores, count = args[:2]
        best, chosen = scores.topk(count + 1, dim=-1)
        # A router may rule experts out with an infinite score.
        finite = scores.float().where(scores.isfinite(), torch.nan)
        margin = self.closeness * finite.square().nanmean(-1).sqrt()
        near = (best[..., -2] - best[..., -1]).float() <= margin
        chosen[..., -2] = torch.where(near, chosen[..., -1], chosen[..., -2])
        chosen = chosen[..., :-1].contiguous()
        return scores.gather(-1, chosen), chosen
