"""One training step, and the state that each starts from."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import torch
from safetensors import safe_open

from torchgauge.messages import Load, Optimizer
from torchgauge.modeling.checkpoint import checkpoint_files
from torchgauge.modeling.model import autocast
from torchgauge.timing.call import Call, Tensors

LEARNING_RATE = 0.01


def adam_epsilon(dtype: torch.dtype) -> float:
    """The usual one is 0 in float16."""
    return 1e-4 if dtype == torch.float16 else 1e-8


def make_optimizer(kind: Optimizer, parameters: list[torch.Tensor]) -> Any:
    """With the settings of PyTorch's harness."""
    if kind == "none":
        return None
    on_gpu = parameters[0].device.type != "cpu"
    if kind == "sgd":
        return torch.optim.SGD(parameters, LEARNING_RATE, foreach=on_gpu)
    epsilon = adam_epsilon(parameters[0].dtype)
    return torch.optim.Adam(
        parameters, LEARNING_RATE, eps=epsilon, foreach=on_gpu, capturable=on_gpu
    )


class Step:
    def __init__(self, call: Call, request: Load, device: torch.device) -> None:
        self.call, self.request, self.device = call, request, device
        state = call.module.state_dict(keep_vars=True)
        self.parameters: Tensors = {
            name: one for name, one in call.module.named_parameters() if one.requires_grad
        }
        self.buffers = {name: one for name, one in call.module.named_buffers() if name in state}
        self.optimizer = make_optimizer(
            request["training"]["optimizer"], [*self.parameters.values()]
        )
        self.files: dict[str, Any] = {}
        for file in checkpoint_files(request["model"]):
            with safe_open(file, "pt") as stored:
                self.files |= dict.fromkeys(stored.offset_keys(), file)
        # A backend that compiles replaces these two.
        self.update: Callable[[], object] | None = self.optimizer and self.optimizer.step
        self.autograd: Callable[[], AbstractContextManager[Any]] = nullcontext

    def initial(self, name: str) -> torch.Tensor:
        """From the checkpoint, since a copy in memory would count in the peak."""
        with safe_open(self.files[name], "pt") as stored:
            tensor: torch.Tensor = stored.get_tensor(name)
        return tensor

    @torch.no_grad()
    def restore(self) -> None:
        """In place, so that compiled and recorded graphs stay valid."""
        for name, tensor in (self.buffers | (self.parameters if self.optimizer else {})).items():
            tensor.copy_(self.initial(name))
        for moments in self.optimizer.state.values() if self.optimizer else ():
            for tensor in filter(torch.is_tensor, moments.values()):
                tensor.zero_()
        torch.manual_seed(0)

    @torch.enable_grad()
    def run(self, mark: Callable[[str], object]) -> torch.Tensor:
        """Marks the end of each phase, and gives the loss."""
        for parameter in self.parameters.values():
            parameter.grad = None
        with self.autograd():
            with autocast(self.request["model"], self.device):
                loss = self.call.loss()
            mark("forward")
            loss.backward()
        mark("backward")
        if self.update:
            self.update()
            mark("optimizer")
        return loss.detach()

    def outputs(self) -> Tensors:
        """What the last run left, beside its loss."""
        outputs = {f"buffer.{name}": one for name, one in self.buffers.items()}
        for name, parameter in self.parameters.items():
            if parameter.grad is not None:
                outputs[f"grad.{name}"] = parameter.grad.to_dense()
            if self.optimizer:
                outputs[f"updated.{name}"] = parameter.detach()
        return outputs
