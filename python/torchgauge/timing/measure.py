"""The requests that load a backend and run a task on it."""

import hashlib
import math
import time
from collections import Counter
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from statistics import fmean
from typing import cast

import torch

from torchgauge.messages import (
    Capture,
    Footprint,
    Load,
    LoadReply,
    MeasureMemory,
    MeasureMemoryReply,
    Profile,
    ProfileReply,
    Request,
    RunCounters,
    TakeSample,
    TakeSampleReply,
)
from torchgauge.modeling import experts, private_api
from torchgauge.modeling.checkpoint import write_tensors
from torchgauge.modeling.device import numerics, prepare
from torchgauge.protocol import UsageError
from torchgauge.tasks import task_of
from torchgauge.timing import cores, device
from torchgauge.timing.backend import Backend, Tensors
from torchgauge.timing.run import Run


class Worker:
    def __init__(self, kind: Callable[[Load, torch.device], Backend]) -> None:
        self.kind = kind

    @torch.no_grad()
    def handle(self, request: Request) -> Mapping[str, object]:
        if request["op"] == "hello":
            return {}
        if request["op"] == "load":
            return self.load(request)
        if request["op"] == "sample":
            return self.sample(request)
        if request["op"] == "capture":
            return self.capture(request)
        if request["op"] == "memory":
            return self.memory(request)
        if request["op"] == "profile":
            return self.profile(request)
        raise UsageError(f'this worker has no operation "{request["op"]}"')

    def load(self, request: Load) -> LoadReply:
        self.device = prepare(request)
        self.backend = backend = self.kind(request, self.device)
        started = time.perf_counter()
        backend.load()
        device.synchronize(self.device)
        load_s = time.perf_counter() - started
        self.task = task_of(backend)
        self.setup_experts: list[torch.Tensor] | None = None
        backend.prepare(sum(self.task.passes()) if self.task.uses_kv_cache else 0)
        held = backend.device_bytes()
        return {
            "load_s": load_s,
            "device_bytes": held,
            "patches": private_api.patches,
            "kernels": backend.kernels,
        }

    def _noting_experts(self, choices: list[torch.Tensor]) -> AbstractContextManager[object]:
        # A recorded graph writes over its outputs, so each is copied at once.
        return self.backend.watching_experts(lambda one: choices.append(one.to("cpu", copy=True)))

    def _start_counting(self) -> Counter[str]:
        """Sets the task up on first use, since the runner watches a compile only during a run."""
        compilations = self.backend.counters()["compilations"]
        if self.setup_experts is None:
            choices: list[torch.Tensor] = []
            with self._noting_experts(choices):
                self.task.setup()
            self.setup_experts = choices
        before = self.backend.counters()
        before["compilations"] = compilations
        return before

    def _run(self, run: Run) -> Tensors:
        self.task.reset(run)
        return {name: tensor.cpu() for name, tensor in self.task.perform(run).items()}

    def _evidence(self, before: Counter[str], outputs: list[Tensors]) -> RunCounters:
        tokens = [one["tokens"] for one in outputs if self.task.gives_logits]
        checksums = [float(one["checksum"]) for one in outputs if not self.task.gives_logits]
        chosen = {hashlib.sha256(one.numpy().tobytes()).hexdigest(): one for one in tokens}
        counted = self.backend.counters() - before
        return {
            "token_digests": sorted(chosen),
            "tokens": {digest: one.flatten().tolist() for digest, one in chosen.items()},
            "checksums": [one if math.isfinite(one) else None for one in checksums],
            "compiled_calls": counted["compiled_calls"],
            "replayed_calls": counted["replayed_calls"],
            "compilations": counted["compilations"],
            "numerics": numerics(self.device),
            "tracing": self.backend.tracing(),
        }

    def sample(self, request: TakeSample) -> TakeSampleReply:
        cores.move_to(request["core"])
        before = self._start_counting()
        turn = request["steps_per_turn"]
        runs = [Run(self.device, steps_per_turn=turn) for _ in range(request["iterations"])]
        evidence = self._evidence(before, [self._run(run) for run in runs])
        times = {name: fmean(run.times[name] for run in runs) for name in runs[0].times}
        steps = [time_ms for run in runs for time_ms in run.step_ms]
        return cast(TakeSampleReply, times) | {
            "core": cores.current(),
            "evidence": evidence,
            "step_ms": steps,
        }

    def _write_experts(self, choices: list[torch.Tensor], path: str) -> None:
        if not self.task.gives_logits:
            write_tensors({str(index): one for index, one in enumerate(choices)}, path)
            return
        chosen = experts.by_position(choices, len(self.task.prompt), self.task.passes())
        if chosen is not None:
            write_tensors({"experts": chosen}, path)

    def capture(self, request: Capture) -> RunCounters:
        before, choices = self._start_counting(), list(self.setup_experts or ())
        with self._noting_experts(choices):
            outputs = self._run(Run(self.device, keep_outputs=True))
        if choices and request["experts"]:
            self._write_experts(choices, request["experts"])
        # These only tell one run from another.
        evidence = (
            "checksum"
            if not self.task.gives_logits
            else None
            if self.task.uses_kv_cache
            else "tokens"
        )
        tensors = self.task.inputs() | {
            name: one for name, one in outputs.items() if name != evidence
        }
        write_tensors(tensors, request["output"])
        return self._evidence(before, [outputs])

    def memory(self, request: MeasureMemory) -> MeasureMemoryReply:
        self._start_counting()
        if not request["stages"]:
            runs = [Run(self.device) for _ in range(request["iterations"])]
            return device.peaks(self.device, lambda: [self._run(run) for run in runs])
        held: dict[str, Footprint] = {}

        def note(stage: str) -> None:
            held[stage] = device.host_footprint() | {"device_bytes": self.backend.device_bytes()}

        self._run(Run(self.device, note_memory=note))
        return {
            "after_prefill": held.get("after_prefill"),
            "after_decode": held.get("after_decode"),
        }

    def profile(self, request: Profile) -> ProfileReply:
        self._start_counting()
        # `torch.profiler` would import Inductor for a backend that has no use for it.
        profiler = torch.autograd.profiler.profile(
            use_device=None if self.device.type == "cpu" else self.device.type,
            use_kineto=True,
            record_shapes=request["with_shapes"],
        )
        with self.backend.profiled(), profiler:
            cores.move_to(request["core"])
            for _ in range(request["iterations"]):
                tokens = request["max_new_tokens"]
                self._run(Run(self.device, is_profiled=True, max_new_tokens=tokens))
        profiler.export_chrome_trace(request["output"])
        return {"kernel_code": self.backend.kernel_code() if request["with_code"] else {}}
