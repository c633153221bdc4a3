"""One run of a task: what is asked of it, and its clock."""

import itertools
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import torch

from torchgauge.protocol import pause
from torchgauge.timing import cores
from torchgauge.timing.device import synchronize
from torchgauge.timing.ranges import MARK, trace_range


@dataclass
class Run:
    device: torch.device
    keep_outputs: bool = False
    is_profiled: bool = False
    max_new_tokens: int = sys.maxsize
    note_memory: Callable[[str], object] = lambda _: None  # Takes the name of a ledger's stage.
    steps_per_turn: int | None = None
    times: dict[str, float] = field(default_factory=dict)  # By their names in a sample's reply.
    step_ms: list[float] = field(default_factory=list)
    _marks: dict[str, Any] = field(default_factory=dict)
    _tokens: list[Any] = field(default_factory=list)
    _paused_s: float = 0

    def _now(self) -> Any:
        """On a GPU this queues an event, and nothing waits for it."""
        if self.device.type == "cpu":
            return time.perf_counter() - self._paused_s
        event = torch.Event(self.device, enable_timing=True)
        event.record()
        return event

    def mark_token(self) -> None:
        """Comes before the first decode step, and after each."""
        self._tokens.append(self._now())
        if self.steps_per_turn and (len(self._tokens) - 1) % self.steps_per_turn == 0:
            stopped = time.perf_counter()
            cores.move_to(pause({"core": cores.current()}))
            self._paused_s += time.perf_counter() - stopped

    def mark(self, phase: str) -> None:
        """Ends a phase."""
        if self.is_profiled:
            with trace_range(MARK + phase):
                pass
        self._marks[phase] = self._now()

    @contextmanager
    def timed(self) -> Iterator[None]:
        synchronize(self.device)
        started = time.perf_counter()
        self.mark("start")
        yield
        self.mark("end")
        start, end = self._marks.pop("start"), self._marks.pop("end")
        if self.device.type != "cpu":
            end.synchronize()
            self.times["wall_ms"] = 1000 * (time.perf_counter() - started)
        self.times["latency_ms"] = self._milliseconds(start, end)
        self.step_ms = [self._milliseconds(*pair) for pair in itertools.pairwise(self._tokens)]
        for phase, mark in self._marks.items():  # Each begins where the last one ended.
            self.times[f"{phase}_ms"], start = self._milliseconds(start, mark), mark

    def _milliseconds(self, start: Any, end: Any) -> float:
        return float(1000 * (end - start) if self.device.type == "cpu" else start.elapsed_time(end))
