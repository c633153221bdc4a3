"""A backend over an `nn.Module`, as it is or under `torch.compile`."""

from collections import Counter
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any
from unittest import mock

import torch

from torchgauge.messages import Tracing
from torchgauge.modeling.experts import ExpertWatch
from torchgauge.protocol import UsageError
from torchgauge.timing.backend import Backend
from torchgauge.training.step import Step
from torchgauge.worker import dynamo
from torchgauge.worker.exported import ExportedForward


class ModuleBackend(Backend):
    model: Any
    compiled: dynamo.Compiled | ExportedForward | None = None

    def prepare(self, capacity: int) -> None:
        if self.request["compiler"] == "export":
            self.compiled = ExportedForward(self.model)
        elif self.request["compiler"]:
            self.compiled = dynamo.Compiled(self.model, self.request, self.device)

    def compile_training(self, step: Step) -> None:
        if isinstance(self.compiled, dynamo.Compiled):
            self.compiled.add_training(step)

    def counters(self) -> Counter[str]:
        if self.compiled:
            return self.compiled.counters()
        if dynamo.graphs_compiled() > 0:
            raise UsageError("a part of the model was compiled, so its time is not that of eager")
        return Counter()

    def watching_experts(
        self, note: Callable[[torch.Tensor], object]
    ) -> AbstractContextManager[object]:
        if isinstance(self.compiled, dynamo.Compiled):
            return mock.patch.object(self.compiled, "note_experts", note)
        return ExpertWatch(note)

    def tracing(self) -> Tracing | None:
        return self.compiled.report() if self.compiled else None
