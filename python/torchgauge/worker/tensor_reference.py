"""Measures a captured training step, or an own module's outputs, against float64."""

import copy
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack
from typing import Any

import torch
from safetensors.torch import load_file

from torchgauge.messages import Load, ScoreTensors, ScoreTensorsReply, TensorKind, TensorScore
from torchgauge.modeling import device
from torchgauge.modeling.model import autocast, compute_dtype
from torchgauge.modeling.private_api import intercept, without_kernel_packages
from torchgauge.timing.call import Tensors
from torchgauge.training import step as training
from torchgauge.training.deviation import Deviations
from torchgauge.worker import anchor, routing
from torchgauge.worker.modes import InFloat64
from torchgauge.worker.module import ModuleBackend

KINDS: dict[str, TensorKind] = {
    "loss": "loss",
    "grad": "gradient",
    "buffer": "buffer",
    "output": "output",
}
UPDATE_PIECE_ELEMENTS = 1 << 20


def _score(key: str, golden: torch.Tensor) -> TensorScore:
    prefix, _, name = key.partition(".")
    return {"kind": KINDS[prefix], "name": name or prefix, "elements": golden.numel()}


class Passes:
    """The task's tensors in float64, and how far the reference and the anchor are from them."""

    def __init__(self, backend: ModuleBackend, choices: list[torch.Tensor]) -> None:
        self.load, self.device, self.choices = backend.request, backend.device, choices
        files = self.load["model"]
        self.dtype = compute_dtype(files)
        backend.load()
        self.call = backend.module_call()
        self.step = (
            training.Step(self.call, self.load, self.device)
            if self.load["mode"] == "train"
            else None
        )
        reference = self._run(autocast(files, self.device) if self.step is None else ExitStack())
        weight_bytes = sum(one.nbytes for one in self.call.module.parameters())

        files["autocast"] = None
        self.call.cast(torch.float64)
        if hasattr(self.call.module, "set_experts_implementation"):
            self.call.module.set_experts_implementation("eager")  # The others have no float64.
        in_float64 = anchor.Golden()
        # As float32, which is far finer than any limit.
        self.golden = {key: one.float() for key, one in self._in_float64(in_float64).items()}
        self.work = in_float64.counted(self.call.module) | {"weight_bytes": weight_bytes}
        self.scores = {key: _score(key, one) for key, one in self.golden.items()}
        self._measure("reference", reference)
        del reference
        tf32 = self.load["numerics"]["tf32"]
        self._measure("anchor", self._in_float64(anchor.Anchor(in_float64, self.dtype, tf32)))

    def _in_float64(self, mode: InFloat64) -> dict[str, torch.Tensor]:
        with without_kernel_packages():
            return self._run(intercept(mode))

    def _run(self, change: AbstractContextManager[Any]) -> Tensors:
        """In the order in which they are computed, so the gradient nearest the loss comes first."""
        with ExitStack() as stack:
            stack.enter_context(change)
            if self.choices:
                stack.enter_context(intercept(routing.FollowingNearTies(self.choices, self.dtype)))
            if self.step is None:
                torch.manual_seed(0)
                tensors = self.call.outputs()
                # In a narrow dtype, rounding decides many an argmax.
                real = {key: one for key, one in tensors.items() if one.is_floating_point()}
                tensors = real if real and self.dtype != torch.float32 else tensors
            else:
                tensors = self._run_step(self.step, stack)
        return {key: one.detach().cpu() for key, one in tensors.items() if one.numel()}

    def _run_step(self, step: training.Step, stack: ExitStack) -> Tensors:
        order: dict[str, None] = {"loss": None}
        for name, parameter in step.parameters.items():
            hook = lambda _, key=f"grad.{name}": order.setdefault(key)  # noqa: E731
            stack.enter_context(parameter.register_post_accumulate_grad_hook(hook))
        step.buffers = {name: step.call.module.get_buffer(name) for name in step.buffers}
        step.restore()
        tensors = {"loss": step.run(lambda _: None)} | step.outputs()
        step.call.module.zero_grad()
        return {
            key: tensors[key].clone() if key.startswith("buffer") else tensors[key]
            for key in order | tensors
            if key in tensors
        }

    def _measure(self, role: str, tensors: Tensors) -> None:
        for key, golden in self.golden.items():
            found = Deviations().add(
                golden, other=tensors.get(key, torch.zeros(1).expand(golden.numel()))
            )
            self.scores[key] |= {"size": found.size(), role: found.of("other")}  # type: ignore[misc]

    def score(self, capture: Tensors) -> Iterator[TensorScore]:
        for key, golden in self.golden.items():
            own = capture.get(key)
            if own is None and not golden.any():
                continue  # A gradient of zeros may be left out.
            if own is None or own.shape != golden.shape:
                yield self.scores[key] | {"missing": True}
            else:
                yield self.scores[key] | {"own": Deviations().add(golden, own=own).of("own")}
        for key, own in capture.items():
            if key.startswith("grad.") and key not in self.golden and own.numel():
                found = Deviations().add(torch.zeros(own.shape), own=own)
                yield _score(key, own) | {
                    "size": 0,
                    "reference": {"error": 0, "along": 0},
                    "own": found.of("own"),
                }


def _score_update(
    name: str, before: torch.Tensor, capture: Tensors, load: Load, place: torch.device
) -> TensorScore:
    """From the backend's own gradient. Adam would blow up the rounding of one that is near zero."""
    score: TensorScore = {"kind": "update", "name": name, "elements": before.numel()}
    after, kind = capture.get(f"updated.{name}"), load["training"]["optimizer"]
    if after is None or after.shape != before.shape:
        return score | {"missing": True}
    gradients = capture.get(f"grad.{name}", torch.zeros(1).expand(before.shape))
    found = Deviations()
    pieces = (one.reshape(-1).split(UPDATE_PIECE_ELEMENTS) for one in (before, gradients, after))
    for old, gradient, new in zip(*pieces, strict=True):
        weight = old.to(place, copy=True)
        weight.grad = gradient.to(weight)
        training.make_optimizer(kind, [weight]).step()
        # From moments of zero, Adam's corrections leave this.
        start, golden = old.double(), gradient.double()
        if kind == "adam":
            golden /= golden.abs() + training.adam_epsilon(old.dtype)
        golden *= -training.LEARNING_RATE
        rounded = (start + golden).to(old.dtype)
        found.add(golden, own=new - start, reference=weight.cpu() - start, anchor=rounded - start)
    return score | {
        "size": found.size(),
        "own": found.of("own"),
        "reference": found.of("reference"),
        "anchor": found.of("anchor"),
    }


class Reference:
    def __init__(self, make_backend: Callable[[Load, torch.device], ModuleBackend]) -> None:
        self.make_backend = make_backend
        self.last: tuple[object, Passes] | None = None

    def passes(self, request: ScoreTensors) -> Passes:
        """The backends of a workload share them, unless they chose other experts."""
        load = copy.deepcopy(request["load"])
        load["training"] = {"optimizer": "none", "activation_checkpointing": False}
        told = load_file(request["experts"]) if request["experts"] else {}
        choices = [told[str(index)] for index in range(len(told))]
        key = (request["load"]["model"], load["input_ids"], [one.tolist() for one in choices])
        if self.last is None or self.last[0] != key:
            self.last = None
            self.last = key, Passes(self.make_backend(load, device.prepare(load)), choices)
        return self.last[1]

    @staticmethod
    def scores(passes: Passes, capture: Tensors, load: Load) -> list[TensorScore]:
        scores = list(passes.score(capture))
        if passes.step and load["training"]["optimizer"] != "none":
            by_gradient = [one["name"] for one in scores if one["kind"] == "gradient"]
            for name in dict.fromkeys([*by_gradient, *passes.step.parameters]):
                if (before := passes.step.initial(name)).numel():
                    scores.append(_score_update(name, before, capture, load, passes.device))
        return scores

    def score(self, request: ScoreTensors) -> ScoreTensorsReply:
        passes = self.passes(request)
        scores = self.scores(passes, load_file(request["capture"]), request["load"])
        return {"numerics": device.numerics(passes.device), "work": passes.work, "tensors": scores}
