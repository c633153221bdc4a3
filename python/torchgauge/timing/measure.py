"""The requests that load a backend and run a task on it."""

import hashlib
import time
from contextlib import AbstractContextManager
from statistics import fmean

import torch
from safetensors.torch import save_file

from torchgauge.modeling import experts, private_api
from torchgauge.modeling.device import numerics, prepare
from torchgauge.protocol import Message
from torchgauge.tasks import TASKS
from torchgauge.timing import cores, device
from torchgauge.timing.backend import Backend, Tensors
from torchgauge.timing.run import Run


class Worker:
    def __init__(self, kind: type[Backend]) -> None:
        self.kind = kind

    @torch.no_grad()
    def handle(self, request: Message) -> Message:
        return {} if request["op"] == "hello" else getattr(self, request["op"])(request)

    def load(self, request: Message) -> Message:
        self.device = prepare(request)
        self.backend = backend = self.kind(request, self.device)
        started = time.perf_counter()
        backend.load()
        device.synchronize(self.device)
        load_s = time.perf_counter() - started
        self.task = TASKS[request["mode"]](backend, request["new_tokens"])
        self.setup_experts: list[torch.Tensor] | None = None
        backend.prepare(sum(self.task.passes()) if self.task.uses_kv_cache else 0)
        held = backend.device_bytes()
        return {"load_s": load_s, "device_bytes": held, "patches": private_api.patches}

    def _noting_experts(self, choices: list[torch.Tensor]) -> AbstractContextManager[object]:
        # A recorded graph writes over its outputs, so each is copied at once.
        return self.backend.watching_experts(lambda one: choices.append(one.to("cpu", copy=True)))

    def _start_counting(self) -> dict[str, int]:
        """Sets the task up on first use, since the runner watches a compile only during a run."""
        compilations = self.backend.counters()["compilations"]
        if self.setup_experts is None:
            choices: list[torch.Tensor] = []
            with self._noting_experts(choices):
                self.task.setup()
            self.setup_experts = choices
        return self.backend.counters() | {"compilations": compilations}

    def _run(self, run: Run) -> Tensors:
        self.task.reset(run)
        return {name: tensor.cpu() for name, tensor in self.task.run(run).items()}

    def _evidence(self, before: dict[str, int], outputs: list[Tensors]) -> Message:
        tokens = [one["tokens"] for one in outputs]
        chosen = {hashlib.sha256(one.numpy().tobytes()).hexdigest(): one for one in tokens}
        return {
            "token_digests": sorted(chosen),
            "tokens": {digest: one.flatten().tolist() for digest, one in chosen.items()},
            **{name: count - before[name] for name, count in self.backend.counters().items()},
            "numerics": numerics(self.device),
            "tracing": self.backend.tracing(),
        }

    def sample(self, request: Message) -> Message:
        cores.move_to(request.get("core"))
        before, runs = (
            self._start_counting(),
            [Run(self.device) for _ in range(request["iterations"])],
        )
        evidence = self._evidence(before, [self._run(run) for run in runs])
        times = {name: fmean(run.times[name] for run in runs) for name in runs[0].times}
        return times | {"core": cores.current(), "evidence": evidence}

    def capture(self, request: Message) -> Message:
        before, choices = self._start_counting(), list(self.setup_experts or ())
        with self._noting_experts(choices):
            outputs = self._run(Run(self.device, keep_logits=True))
        chosen = experts.by_position(choices, len(self.task.prompt), self.task.passes())
        if chosen is not None and request.get("experts"):
            save_file({"experts": chosen}, request["experts"])
        tensors = {"input_ids": self.task.prompt, **self.backend.inputs}
        tensors |= {name: outputs[name] for name in self.task.captured}
        wide = {
            name: one.float() if one.is_floating_point() else one for name, one in tensors.items()
        }
        save_file({name: one.cpu().contiguous() for name, one in wide.items()}, request["output"])
        return self._evidence(before, [outputs])

    def memory(self, request: Message) -> Message:
        self._start_counting()
        if not request["stages"]:
            runs = [Run(self.device) for _ in range(request["iterations"])]
            return device.peaks(self.device, lambda: [self._run(run) for run in runs])
        held: Message = {}

        def note(stage: str) -> None:
            held[stage] = device.host_footprint() | {"device_bytes": self.backend.device_bytes()}

        self._run(Run(self.device, note_memory=note))
        return held

    def profile(self, request: Message) -> Message:
        self._start_counting()
        with torch.profiler.profile(record_shapes=True) as profiler:
            self._run(Run(self.device, max_new_tokens=request["max_new_tokens"]))
        profiler.export_chrome_trace(request["output"])
        return {}
