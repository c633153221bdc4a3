"""Runs ExecuTorch programs, which hold their own weights and KV cache."""

from itertools import chain
from typing import Any

import torch
from executorch.runtime import Runtime

from torchgauge.modeling import private_api
from torchgauge.runtimes.program import Program
from torchgauge.timing.measure import Worker
from torchgauge.timing.run import Run


class ExecuTorch(Program):
    def load(self) -> None:
        private_api.reset_threadpool(self.request["threads"])
        self.programs = [
            Runtime.get().load_program(one["path"]) for one in self.request["packages"]
        ]
        self.methods = [program.load_method("forward") for program in self.programs]

    def call(self, package: int, tensors: list[torch.Tensor], *state: list[Any]) -> Any:
        return self.methods[package].execute(list(chain(tensors, *state)))

    def empty_cache(self) -> list[Any]:
        return []

    def clear_cache(self, checked: bool) -> None:
        # Its cache is out of reach, so before the run that is checked another text fills it.
        if checked:
            calls, other = self.calls, (self.prompt + 1) % self.request["dimensions"]["vocabulary"]
            self.generate(other, self.capacity - other.shape[1] + 1, Run(self.device), lambda: None)
            self.calls = calls


handle = Worker(ExecuTorch).handle
