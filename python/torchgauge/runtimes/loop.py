"""The generate loop around an exported program, as harness/worker/workload.cpp has it."""

import sys
import time
from abc import abstractmethod

import torch

from torchgauge.modeling.device import prepare
from torchgauge.protocol import Message
from torchgauge.timing import measure
from torchgauge.timing.device import Moment, synchronize
from torchgauge.timing.workload import Outcome, Workload


class Program(Workload):
    """`request["packages"]` has any encoder, and then one graph, or prefill and decode."""

    calls = 0

    @abstractmethod
    def encode(self, features: torch.Tensor) -> None:
        """Keeps what the calls that follow attend to."""

    @abstractmethod
    def forward(self, input_ids: torch.Tensor) -> torch.Tensor: ...

    @abstractmethod
    def step(self, input_ids: torch.Tensor, positions: torch.Tensor, first: bool) -> torch.Tensor:
        """Adds input_ids to the cache, and gives logits [batch, 1, vocabulary]."""

    @abstractmethod
    def forget(self, checked: bool) -> None:
        """The last run left the right values in the cache, which would hide a missing write."""

    def counts(self) -> dict[str, int]:
        return {"compiled_calls": self.calls}

    def empty_cache(self, request: Message) -> list[torch.Tensor]:
        batch, prompt = self.input_ids.shape
        dtype, capacity = getattr(torch, request["model"]["dtype"]), prompt + self.new_tokens - 1
        return [
            torch.zeros(batch, one["heads"], capacity, one[size], dtype=dtype, device=self.device)
            for one in request["packages"][-1]["cache"]
            for size in ("key_size", "value_size")
        ]

    def _begin(self) -> Moment:
        synchronize(self.device)
        start = Moment(self.device)
        if self.inputs:
            self.encode(*self.inputs.values())
        return start

    def _forward(self, keep_logits: bool) -> Outcome:
        start = self._begin()
        logits = self.forward(self.input_ids)
        latency_ms = Moment(self.device).milliseconds_since(start)
        wall_ms = start.wall_milliseconds_ago()
        self.calls += 1
        self.after_prefill()
        tokens = logits.argmax(-1).cpu()
        return Outcome(latency_ms, None, wall_ms, tokens, logits if keep_logits else None)

    def generate(self, prompt: torch.Tensor, new_tokens: int, keep_logits: bool) -> Outcome:
        positions = torch.arange(prompt.shape[1] + new_tokens - 1, device=self.device)
        steps = [one.clone() for one in positions.split([prompt.shape[1]] + [1] * (new_tokens - 1))]
        tokens, kept = [prompt], []

        def step(index: int) -> None:
            logits = self.step(tokens[-1], steps[index], first=index == 0)
            self.calls += 1
            tokens.append(logits.argmax(-1))
            if keep_logits:
                kept.append(logits.clone())

        start = self._begin()
        step(0)
        end = first_token = Moment(self.device)
        self.after_prefill()
        for index in range(1, new_tokens):
            step(index)
        if new_tokens > 1:
            end = Moment(self.device)
        return Outcome(
            end.milliseconds_since(start),
            first_token.milliseconds_since(start),
            start.wall_milliseconds_ago(),
            torch.cat(tokens[1:], dim=1).cpu(),
            torch.cat(kept, dim=1) if keep_logits else None,
        )

    def run(self, keep_logits: bool = False, max_new_tokens: int = sys.maxsize) -> Outcome:
        if not self.generates:
            return self._forward(keep_logits)
        self.forget(checked=keep_logits)
        return self.generate(self.input_ids, min(self.new_tokens, max_new_tokens), keep_logits)


_loaded: list[Program] = []


@torch.no_grad()
def serve(kind: type[Program], request: Message) -> Message:
    if request["op"] == "hello":
        return {}
    if request["op"] != "load":
        return measure.OPERATIONS[request["op"]](_loaded[-1], request)
    device = prepare(request)
    started = time.perf_counter()
    _loaded.append(kind(request, device))
    synchronize(device)
    return {"load_s": time.perf_counter() - started, "device_bytes": _loaded[-1].device_bytes()}
