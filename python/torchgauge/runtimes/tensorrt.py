"""Runs exported programs that hold a TensorRT engine."""

from typing import Any

import torch
import torch_tensorrt

from torchgauge.modeling.device_peak import card_bytes
from torchgauge.runtimes.program import Program
from torchgauge.timing.measure import Worker


class TensorRt(Program):
    def load(self) -> None:
        self.before = None if self.device.type == "cpu" else card_bytes(self.device)
        self.graphs = [
            torch_tensorrt.load(one["path"]).module() for one in self.request["packages"]
        ]

    def call(self, package: int, tensors: list[torch.Tensor], *state: list[Any]) -> list[Any]:
        results = self.graphs[package](*tensors, *state)
        return [results] if torch.is_tensor(results) else list(results)

    def device_bytes(self) -> int | None:
        """Torch's allocator does not see an engine."""
        return None if self.before is None else card_bytes(self.device) - self.before


handle = Worker(TensorRt).handle
