"""Runs ExecuTorch programs, which hold their own weights and cache."""

import functools
from typing import Any

import torch
from executorch.runtime import Runtime

from torchgauge.modeling import private_api
from torchgauge.protocol import Message
from torchgauge.runtimes.loop import Program, serve


class ExecuTorch(Program):
    def __init__(self, request: Message, device: torch.device) -> None:
        super().__init__(request, device)
        private_api.reset_threadpool(request["threads"])
        self.programs = [Runtime.get().load_program(one["path"]) for one in request["packages"]]
        self.methods = [program.load_method("forward") for program in self.programs]
        self.vocabulary = request["dimensions"]["vocabulary"]
        self.encoded: list[Any] = []

    def encode(self, features: torch.Tensor) -> None:
        self.encoded = self.methods[0].execute([features])

    def _logits(self, *inputs: torch.Tensor) -> torch.Tensor:
        logits: torch.Tensor = self.methods[-1].execute([*inputs, *self.encoded])[0]
        return logits

    def forward(self, input_ids: torch.Tensor) -> torch.Tensor:
        return self._logits(input_ids)

    def step(self, input_ids: torch.Tensor, positions: torch.Tensor, first: bool) -> torch.Tensor:
        return self._logits(input_ids, positions)

    def forget(self, checked: bool) -> None:
        # Its cache is out of reach, so before the run that is checked another text fills it.
        if checked:
            calls = self.calls
            self.generate((self.input_ids + 1) % self.vocabulary, self.new_tokens, False)
            self.calls = calls


handle = functools.partial(serve, ExecuTorch)
