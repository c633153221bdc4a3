"""Backends that take turns within a sample."""

import itertools
import sys
import time

import torch

from program import ROOT, value

sys.path.insert(0, str(ROOT / "python"))
from torchgauge.timing import run

SLOW_STEPS = """
import time
from transformers.models.llama.modeling_llama import LlamaModel
forward = LlamaModel.forward
def slow(*arguments, **options):
    began = time.monotonic()
    time.sleep(0.15)
    outputs = forward(*arguments, **options)
    with open("steps", "a") as file:
        print(int(options["position_ids"][0, 0]), began, time.monotonic(), file=file)
    return outputs
LlamaModel.forward = slow
"""


def test_a_backend_waits_for_the_other_between_steps_with_its_clock_stopped(gauge, plain):
    gauge.plant("slow", "eager")  # A step takes 20 ms, so a turn has two.
    gauge.patch_python_workers(SLOW_STEPS)
    case = {"backend": "eager,transformers", "mode": "generate", "steps": "time", "device": "cpu"}
    eager, _ = gauge.results(model=plain, prompt_tokens=4, new_tokens=5, **case)
    assert 20 < value(eager, "tpot_ms") < 90  # With the other's turn it would be 95 or more.

    lines = (gauge.folder / "steps").read_text().splitlines()
    pairs = itertools.pairwise(tuple(map(float, line.split())) for line in lines)
    assert any(
        position == 6 and began - ended > 0.04 for (*_, ended), (position, began, _) in pairs
    )


def test_a_python_workers_pause_is_in_no_time(monkeypatch):
    pauses = []
    monkeypatch.setattr(run, "pause", lambda _: pauses.append(time.sleep(0.2)))
    timed = run.Run(torch.device("cpu"), steps_per_turn=2)
    with timed.timed():
        for _ in range(4):
            timed.mark_token()
    assert (len(pauses), len(timed.step_ms)) == (2, 3)
    assert sum(timed.step_ms) <= timed.times["latency_ms"] < 200
