"""A case's fixed work. Timing, checking and memory all go through `run`."""

import sys
from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass

import torch

from torchgauge.modeling.checkpoint import read_inputs
from torchgauge.protocol import Message


@dataclass(frozen=True)
class Outcome:
    latency_ms: float
    ttft_ms: float | None
    wall_ms: float | None
    tokens: torch.Tensor  # [batch, steps] on the CPU: the most likely token at each step.
    logits: torch.Tensor | None  # [batch, steps, vocabulary], if they were asked for.


class Workload(ABC):
    def __init__(self, request: Message, device: torch.device) -> None:
        self.device = device
        self.new_tokens = request["new_tokens"]
        self.generates = request["mode"] == "generate"
        self.input_ids = torch.tensor(request["input_ids"], device=device)
        self.inputs = read_inputs(
            request["features"], device, getattr(torch, request["model"]["dtype"])
        )
        # Called once a run has the prompt's logits.
        self.after_prefill: Callable[[], object] = lambda: None

    @abstractmethod
    def run(self, keep_logits: bool = False, max_new_tokens: int = sys.maxsize) -> Outcome: ...

    @abstractmethod
    def counts(self) -> dict[str, int]:
        """The running totals behind a sample's evidence."""

    def watching_experts(
        self, note: Callable[[torch.Tensor], object]
    ) -> AbstractContextManager[object]:
        """Within it, runs hand `note` each router's choice, if they can tell."""
        return nullcontext()

    def tracing(self) -> Message | None:
        return None

    def device_bytes(self) -> int | None:
        on_gpu = self.device.type != "cpu"
        return torch.accelerator.memory_allocated(self.device) if on_gpu else None
