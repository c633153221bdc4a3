"""One run of a task: what is asked of it, and its clock."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import torch

from torchgauge.timing.device import synchronize


@dataclass
class Run:
    device: torch.device
    keep_logits: bool = False
    max_new_tokens: int = sys.maxsize
    note_memory: Callable[[str], object] = lambda _: None  # Takes the name of a ledger's stage.
    times: dict[str, float] = field(default_factory=dict)  # By their names in a sample's reply.
    _marks: dict[str, Any] = field(default_factory=dict)

    def mark(self, phase: str) -> None:
        """Ends a phase. On a GPU this queues an event, and nothing waits for it."""
        if self.device.type == "cpu":
            self._marks[phase] = time.perf_counter()
        else:
            self._marks[phase] = event = torch.Event(self.device, enable_timing=True)
            event.record()

    @contextmanager
    def timed(self) -> Iterator[None]:
        synchronize(self.device)
        started = time.perf_counter()
        self.mark("start")
        yield
        self.mark("latency")
        start, on_cpu = self._marks.pop("start"), self.device.type == "cpu"
        if not on_cpu:
            self._marks["latency"].synchronize()
            self.times["wall_ms"] = 1000 * (time.perf_counter() - started)
        for phase, end in self._marks.items():
            self.times[f"{phase}_ms"] = 1000 * (end - start) if on_cpu else start.elapsed_time(end)
