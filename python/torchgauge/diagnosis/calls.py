"""The calls that a model makes of its modules, with their inputs."""

from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Any

import torch

from torchgauge.diagnosis import repro


@dataclass
class ModuleCall:
    path: str
    module: torch.nn.Module
    inputs: repro.Inputs


def kept(arguments: tuple[Any, ...], options: dict[str, Any]) -> repro.Inputs:
    """As they are before the call, which may write to them."""
    inputs: repro.Inputs = repro.with_tensors(
        (arguments, options), lambda one: one.detach().clone()
    )
    return inputs


class Replay:
    """Runs a module uncompiled, as often as is needed to look inside it."""

    def __init__(self, call: ModuleCall, case: dict[str, Any]) -> None:
        self.call, self.case = call, case
        self.paths = {module: path for path, module in call.module.named_modules(prefix=call.path)}
        del self.paths[call.module]

    def watch(
        self,
        before: Callable[[torch.nn.Module, Any, Any], None],
        after: Callable[[torch.nn.Module, Any, Any], None],
    ) -> Any:
        with ExitStack() as hooks:
            for module in self.paths:
                hooks.enter_context(module.register_forward_pre_hook(before, with_kwargs=True))
                hooks.enter_context(module.register_forward_hook(after))
            torch.manual_seed(0)
            return repro.call(self.call.module, kept(*self.call.inputs), "eager", self.case)

    def children(self) -> list[torch.nn.Module]:
        """Those that it calls itself, in that order."""
        running: list[torch.nn.Module] = []
        called: dict[torch.nn.Module, None] = {}

        def before(module: torch.nn.Module, *_: Any) -> None:
            running.append(module)
            called.setdefault(running[0])

        def after(*_: Any) -> None:
            running.pop()

        self.watch(before, after)
        return list(called)

    def first_call_of(self, wanted: torch.nn.Module) -> ModuleCall:
        found: list[repro.Inputs] = []

        def before(module: torch.nn.Module, arguments: Any, options: Any) -> None:
            if module is wanted and not found:
                found.append(kept(arguments, options))

        self.watch(before, lambda *_: None)
        return ModuleCall(self.paths[wanted], wanted, found[0])

    def samples(self) -> dict[str, torch.Tensor]:
        """Of each module's first output, by its path. A module comes after those inside it."""
        found: dict[str, torch.Tensor] = {}

        def note(path: str, outputs: Any) -> None:
            first = next(repro.tensors_in(outputs), None)
            if path not in found and first is not None and first.is_floating_point():
                found[path] = repro.sample_of(first)

        outputs = self.watch(lambda *_: None, lambda one, _, given: note(self.paths[one], given))
        note(self.call.path, outputs)
        return {path: one for path, one in found.items() if one.numel()}
