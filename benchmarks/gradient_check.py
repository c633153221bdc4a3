"""Holds the training check to its targets: over 20 seeds, no correct run fails, and every planted
fault does. Each fault is planted in each parameter in turn, in what Inductor really computed.

The worker's code runs in this process, so that one compile serves every seed.
"""

import json
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file

from worker_requests import ROOT, training_load

sys.path.insert(0, str(ROOT / "python"))

from torchgauge import worker
from torchgauge.timing.measure import Worker
from torchgauge.worker import dynamo
from torchgauge.worker.tensor_reference import Reference

SEEDS, BATCH, TOKENS, VOCABULARY = 20, 2, 64, 2000
LAYERS = {"hidden_size": 128, "num_hidden_layers": 2, "num_attention_heads": 4}
MODELS = {
    "LlamaForCausalLM": LAYERS | {"intermediate_size": 384, "num_key_value_heads": 2},
    "BertForMaskedLM": LAYERS | {"intermediate_size": 512},
    "T5ForConditionalGeneration": {"d_model": 128, "num_layers": 2, "num_heads": 4, "d_kv": 32},
}
# How far off a gradient must not be.
TARGETS = {"float32": 0.01, "amp": 0.1}

Tensors = dict[str, torch.Tensor]


def faults(capture: Tensors, off: float) -> Iterator[tuple[str, str, Tensors]]:
    """Each fault's kind and parameter, with the capture that has it."""
    gradients = {key: one for key, one in capture.items() if key.startswith("grad.")}
    for key, gradient in gradients.items():
        name = key.removeprefix("grad.")
        yield "missing", name, {other: one for other, one in capture.items() if other != key}
        # Softmax is blind to a key's bias, and no share of a gradient of zero is a fault.
        if not name.endswith("key.bias"):
            noise = torch.randn_like(gradient)
            yield "larger", name, capture | {key: gradient * (1 + off)}
            yield "smaller", name, capture | {key: gradient * (1 - off)}
            yield (
                "noisy",
                name,
                capture | {key: gradient + noise * off * gradient.norm() / noise.norm()},
            )


def judge(dtype: str, scorings: list[Any]) -> list[Any]:
    compute_dtype = "bfloat16" if dtype == "amp" else dtype
    lines = "".join(json.dumps({"dtype": compute_dtype, "tensors": one}) + "\n" for one in scorings)
    printed = subprocess.check_output(ROOT / "build/bin/judge-tensors", input=lines, text=True)
    return [json.loads(line) for line in printed.splitlines()]


@torch.no_grad()
def check(name: str, dtype: str, folder: Path) -> tuple[str, bool]:
    dynamo.progress = dynamo.stage = lambda _: None  # type: ignore[attr-defined, assignment]
    load = training_load(name, MODELS[name] | {"vocab_size": VOCABULARY}, folder)
    load["model"]["autocast"] = "bfloat16" if dtype == "amp" else None
    timed = Worker(worker.backend_for)
    weights, captured = str(folder / "model.safetensors"), str(folder / "capture.safetensors")
    planted, missed, nearest = Counter[str](), Counter[str](), 0.0
    for seed in range(SEEDS):
        unweighted = load["model"] | {"checkpoint": None}
        worker.handle({"op": "write_weights", "model": unweighted, "seed": seed, "output": weights})
        load["input_ids"] = torch.randint(VOCABULARY, (BATCH, TOKENS)).tolist()
        if seed == 0:
            timed.load(load)
        else:
            timed.backend.prompt.copy_(torch.tensor(load["input_ids"]))
            for key, fresh in timed.backend.module_call().inputs().items():
                timed.task.inputs()[key].copy_(fresh)
        timed.capture({"op": "capture", "output": captured, "experts": None})

        capture, reference = load_file(captured), Reference(worker.backend_for)
        request: Any = {"load": load, "capture": captured, "experts": None}
        (right,) = judge(dtype, [reference.score(request)["tensors"]])
        planted["correct"] += 1
        missed["correct"] += bool(right["message"])
        nearest = max(nearest, *(one["share_of_limit"] for one in right["accuracy"]["groups"]))

        passes = reference.passes(request)
        skipped = {f"updated.{key}": one for key, one in load_file(weights).items()}
        cases: list[Any] = [("no step", "", reference.scores(passes, capture | skipped, load))]
        cases += [
            (*fault, list(passes.score(wrong))) for *fault, wrong in faults(capture, TARGETS[dtype])
        ]
        for (kind, key, _), verdict in zip(
            cases, judge(dtype, [one[2] for one in cases]), strict=True
        ):
            planted[kind] += 1
            missed[kind] += key not in (verdict["message"] or "") or not verdict["message"]
    wrong = ", ".join(f"{kind} {missed[kind]}/{count}" for kind, count in planted.items())
    return f"{name} {dtype}: at most {nearest:.0%} of a limit; wrong verdicts: {wrong}", not +missed


def check_in_a_folder(case: tuple[str, str]) -> tuple[str, bool]:
    with tempfile.TemporaryDirectory() as folder:
        return check(*case, Path(folder))


def main() -> bool:
    cases, met = [(name, dtype) for name in MODELS for dtype in TARGETS], True
    with ProcessPoolExecutor(2, get_context("spawn"), max_tasks_per_child=1) as pool:
        for line, passed in pool.map(check_in_a_folder, cases):
            print(line if passed else f"{line}  MISSED", flush=True)
            met &= passed
    return met


if __name__ == "__main__":
    sys.exit(not main())
