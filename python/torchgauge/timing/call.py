"""A module with its arguments, whichever kind of model it is."""

from dataclasses import dataclass
from typing import Any

import torch

from torchgauge.protocol import UsageError

Tensors = dict[str, torch.Tensor]


def named_tensors(nest: Any, name: str) -> Tensors:
    """The tensors in any nest of lists and dicts, by their paths after `name`."""
    if torch.is_tensor(nest):
        return {name: nest}
    if isinstance(nest, list | tuple):
        nest = dict(enumerate(nest))
    found: Tensors = {}
    for key, value in nest.items() if hasattr(nest, "items") else ():
        found |= named_tensors(value, f"{name}.{key}" if name else str(key))
    return found


@dataclass
class Call:
    module: Any
    args: tuple[Any, ...]
    kwargs: dict[str, Any]

    def __call__(self) -> Any:
        return self.module(*self.args, **self.kwargs)

    def inputs(self) -> Tensors:
        return named_tensors(self.args, "input") | named_tensors(self.kwargs, "")

    def cast(self, dtype: torch.dtype) -> None:
        self.module.to(dtype)
        for tensor in self.inputs().values():
            if tensor.is_floating_point():
                tensor.data = tensor.data.to(dtype)

    def outputs(self) -> Tensors:
        outputs = named_tensors(self(), "output")
        if not outputs:
            raise UsageError("the module gives no tensor, so there is nothing to check")
        return outputs

    def loss(self) -> torch.Tensor:
        """The module's own, or else one to which every output contributes."""
        outputs = self.outputs()
        for name in ("output.loss", "output", "output.0"):
            if name in outputs and outputs[name].numel() == 1 and outputs[name].requires_grad:
                return outputs[name]
        # A sum or a square would be the same for every output of a norm, and so have no gradient.
        parts = [
            torch.nn.functional.softplus(one.float()).mean()
            for one in outputs.values()
            if one.requires_grad
        ]
        if not parts:
            raise UsageError("no output of the module depends on a parameter that trains")
        return torch.stack(parts).sum()
