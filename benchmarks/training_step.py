"""The step time that a worker reports in `train`, over a plain script's. The two take turns on one
core, in fresh processes for each launch.
"""

import json
import math
import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import torch
from transformers import BertConfig, BertForMaskedLM

from worker_requests import ROOT, training_load

TARGET = 0.03
LAUNCHES, WARM_UP, ROUNDS, BATCH, TOKENS = 6, 3, 16, 4, 128
STUDENT_T = 2.571  # For 95%, and so many launches.
CONFIG: Any = {"vocab_size": 8000, "hidden_size": 256, "intermediate_size": 1024}
CONFIG |= {"num_hidden_layers": 2, "num_attention_heads": 4}


def start(*words: object) -> Any:
    pipes: Any = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    return subprocess.Popen([sys.executable, *map(str, words)], text=True, bufsize=1, **pipes)


def ask(process: Any, request: object) -> Any:
    print(json.dumps(request), file=process.stdin)
    for line in process.stdout:
        reply = json.loads(line)
        if not isinstance(reply, dict):
            return reply
        if "error" in reply or "result" in reply:
            return reply.get("result") or sys.exit(reply["error"]["message"])
    sys.exit(f"{process.args} has ended")


def log_ratio(folder: Path, backend: str) -> float:
    load = training_load("BertForMaskedLM", CONFIG, folder)
    load["compiler"] = "inductor" if backend == "inductor" else None
    load["input_ids"] = torch.randint(CONFIG["vocab_size"], (BATCH, TOKENS)).tolist()
    script = ROOT / "benchmarks/peers/plain_training.py"
    with (
        start(ROOT / "python/run_tool.py", "worker") as ours,
        start(script, folder, backend, BATCH, TOKENS) as plain,
    ):
        ask(ours, load)
        sample = {"op": "sample", "iterations": 1, "core": None, "steps_per_turn": None}
        sides = [lambda: ask(ours, sample)["latency_ms"], lambda: ask(plain, None)]
        ratios = []
        for turn in range(WARM_UP + ROUNDS):
            times = {side: sides[side]() for side in (turn % 2, 1 - turn % 2)}
            ratios.append(math.log(times[0] / times[1]))
    return statistics.median(ratios[WARM_UP:])


def main() -> bool:
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    met = True
    with tempfile.TemporaryDirectory() as folder:
        model = BertForMaskedLM(BertConfig(**CONFIG))
        model.save_pretrained(folder, save_original_format=False)
        for backend in ("transformers", "inductor"):
            logs = [log_ratio(Path(folder), backend) for _ in range(LAUNCHES)]
            mean, half = statistics.mean(logs), STUDENT_T * statistics.stdev(logs) / LAUNCHES**0.5
            low, ratio, high = (math.exp(mean + side * half) for side in (-1, 0, 1))
            is_met = abs(ratio - 1) <= TARGET
            verdict = "met" if is_met else "MISSED"
            print(
                f"{backend}: {ratio:.3f} [{low:.3f}, {high:.3f}], within {TARGET:.0%}: {verdict}",
                flush=True,
            )
            met &= is_met
    return met


if __name__ == "__main__":
    sys.exit(not main())
