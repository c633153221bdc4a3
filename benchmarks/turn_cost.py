"""What taking turns within a sample adds to its time. Exits 1 if that is over the target.

Two workers take turns, and are stopped and moved between cores as the runner does it. A turn's cost
is what its first two steps take beyond its last two.
"""

import json
import os
import signal
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from small_llama import PROGRAM

WORKER = PROGRAM.with_name("torchgauge-worker")
TURN_MS, STEPS, NEW_TOKENS, ROUNDS = 40, 4, 32, 15
MOST_ADDED = 0.02
SMOL = {"model_type": "llama", "num_attention_heads": 9, "num_key_value_heads": 3}
SMOL |= {"hidden_size": 576, "intermediate_size": 1536, "vocab_size": 49152}
# The second has about the shortest steps that take turns.
MODELS = [SMOL | {"num_hidden_layers": 6}, SMOL | {"num_hidden_layers": 2, "vocab_size": 16384}]


def load_request(config: dict[str, Any], folder: Path) -> Any:
    recorder = folder / "recorder"
    recorder.write_text(f'#!/bin/sh\ntee "$0.$$" | "{WORKER}"\n')
    recorder.chmod(0o755)
    words = ["run", "--name=m", f"--config={json.dumps(config)}", "--weights=random"]
    words += ["--backend=eager", "--mode=decode", "--device=cpu", "--prompt-tokens=4"]
    words += [f"--new-tokens={NEW_TOKENS}", "--steps=accuracy"]
    environment = os.environ | {"TORCHGAUGE_WORKER": str(recorder)}
    subprocess.run([PROGRAM, *words], cwd=folder, env=environment, capture_output=True, check=True)
    lines = (line for file in folder.glob("recorder.*") for line in file.read_text().splitlines())
    return next(one for one in map(json.loads, lines) if one["op"] == "load")


class Worker(subprocess.Popen[str]):
    def __init__(self) -> None:
        super().__init__([WORKER], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)

    def ask(self, request: Any) -> Any:
        assert self.stdin
        assert self.stdout
        self.send_signal(signal.SIGCONT)
        print(json.dumps(request), file=self.stdin, flush=True)
        reply = json.loads(self.stdout.readline())["result"]
        self.send_signal(signal.SIGSTOP)
        os.waitid(os.P_PID, self.pid, os.WSTOPPED | os.WNOWAIT)
        return reply


def turns_of_a_round(workers: list[Worker]) -> list[list[float]]:
    times, core = [], None
    waiting = dict.fromkeys(workers, "sample")
    while waiting:
        for worker, operation in list(waiting.items()):
            request = {"op": operation, "iterations": 1, "core": core, "steps_per_turn": STEPS}
            reply = worker.ask(request)
            core, waiting[worker] = reply["core"], "resume"
            if not reply["paused"]:
                times += reply["step_ms"]
                del waiting[worker]
    return [times[first : first + STEPS] for first in range(0, len(times), STEPS)]


def is_met(config: dict[str, Any]) -> bool:
    with tempfile.TemporaryDirectory() as folder:
        load = load_request(config, Path(folder))
    workers = [Worker(), Worker()]
    for worker in workers:
        worker.ask(load)
    turns = [turn for _ in range(ROUNDS) for turn in turns_of_a_round(workers)]
    for worker in workers:
        worker.kill()
    step_ms = statistics.median(turn[-1] for turn in turns)
    added_ms = statistics.median(sum(turn[:2]) - sum(turn[-2:]) for turn in turns)
    print(f"steps of {step_ms:.1f} ms: a turn adds {added_ms:.2f} ms, or {added_ms / TURN_MS:.1%}")
    return added_ms <= MOST_ADDED * TURN_MS


if __name__ == "__main__":
    sys.exit(sum(not is_met(config) for config in MODELS) > 0)
