"""One workload through torchgauge and its peers. Exits 1 if a target is missed.

The peers are installed into build/peers, which takes micromamba for llama.cpp.
"""

import json
import math
import os
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import torch
from huggingface_hub import snapshot_download

from processes import status_bytes, tree_bytes

ROOT = Path(__file__).parents[1]
PEERS, INSTALLED = ROOT / "benchmarks/peers", ROOT / "build/peers"
PYTHON, LLAMA_BENCH = INSTALLED / "optimum/bin/python", INSTALLED / "llama/bin/llama-bench"
MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
PROMPT_TOKENS, NEW_TOKENS, RUNS = 64, 32, 5
REPEATS, T_95 = 10, 2.262
MIN_HEAD_START = 10
MIB = 2**20


@dataclass
class Tool:
    command: list[object]
    latency_ms: Callable[[str], float]  # From its standard output.


@dataclass
class Trial:
    latency_ms: float = math.nan
    result_s: float = math.nan
    first_sample_s: float = math.nan
    own_bytes: int = 0
    tree_bytes: int = 0


def call(*words: object) -> None:
    subprocess.run(list(map(str, words)), check=True)


def install(checkpoint: str) -> None:
    if not (INSTALLED / "model.gguf").exists():
        call(sys.executable, "-m", "venv", PYTHON.parents[1])
        packages = [f"torch=={torch.__version__.split('+')[0]}", "optimum-benchmark==0.6.0", "gguf"]
        # It does not import with transformers 5.
        call(PYTHON, "-m", "pip", "install", "-qq", *packages, "transformers==4.57.*")
        call(PYTHON, PEERS / "write_gguf.py", checkpoint, INSTALLED / "model.gguf")
    if not LLAMA_BENCH.exists():
        prefix = LLAMA_BENCH.parents[1]
        call("micromamba", "create", "-qy", "-p", prefix, "-c", "conda-forge", "llama.cpp")


def ours(checkpoint: str, backend: str) -> Tool:
    command: list[object] = [ROOT / "build/bin/torchgauge", "run", "--model", checkpoint]
    command += ["--backend", backend, "--baseline", backend, "--mode=generate", "--device=cpu"]
    command += ["--dtype=float32", "--prompt-tokens", PROMPT_TOKENS, "--new-tokens", NEW_TOKENS]
    command += ["--max-time=0", "--min-launches=2", "--format=json"]
    return Tool(
        command, lambda out: json.loads(out)["results"][0]["metrics"]["latency_ms"]["value"]
    )


def llama_bench() -> Tool:
    # The prompt gives the first token, so one step fewer follows it.
    command: list[object] = [LLAMA_BENCH, "-m", INSTALLED / "model.gguf", "-p", 0, "-n", 0]
    command += ["-pg", f"{PROMPT_TOKENS},{NEW_TOKENS - 1}"]
    command += ["-t", torch.get_num_threads(), "-r", RUNS, "-o", "json"]
    return Tool(command, lambda out: json.loads(out)[0]["avg_ns"] / 1e6)


def tools(checkpoint: str) -> dict[str, Tool]:
    def last_number(out: str) -> float:
        return float(out.split()[-1])

    work = [checkpoint, PROMPT_TOKENS, NEW_TOKENS, RUNS]
    loop = [sys.executable, PEERS / "plain_loop.py", *work]
    return {
        "torchgauge transformers": ours(checkpoint, "transformers"),
        "plain loop": Tool(loop, last_number),
        "optimum-benchmark": Tool([PYTHON, PEERS / "with_optimum.py", *work], last_number),
        "torchgauge aot_inductor": ours(checkpoint, "aot_inductor"),
        "plain loop, torch.compile": Tool([*loop, "--compile"], last_number),
        "llama-bench": llama_bench(),
    }


def try_out(tool: Tool, home: Path) -> Trial:
    """Every cache but the checkpoint's is in `home`."""
    trial, started, log = Trial(), time.perf_counter(), []
    home.mkdir(exist_ok=True)
    environment = os.environ | dict.fromkeys(("TORCHGAUGE_CACHE", "TMPDIR"), str(home))
    environment["TORCHINDUCTOR_CACHE_DIR"] = str(home / "inductor")
    words = list(map(str, tool.command))
    with (
        tempfile.TemporaryFile("w+") as out,
        subprocess.Popen(
            words, cwd=home, env=environment, stdout=out, stderr=subprocess.PIPE, text=True
        ) as run,
    ):
        ended = threading.Event()

        def watch() -> None:
            while not ended.wait(0.5):
                trial.own_bytes = max(trial.own_bytes, status_bytes(run.pid, "VmHWM"))
                trial.tree_bytes = max(trial.tree_bytes, tree_bytes(run.pid))

        threading.Thread(target=watch, daemon=True).start()
        for line in run.stderr or ():
            log.append(line)
            if "sample 1 " in line and math.isnan(trial.first_sample_s):
                trial.first_sample_s = time.perf_counter() - started
        if run.wait():
            sys.exit(f"{''.join(log[-20:])}{words} exited with {run.returncode}")
        trial.result_s = time.perf_counter() - started
        ended.set()
        out.seek(0)
        trial.latency_ms = tool.latency_ms(out.read())
    return trial


def median(trials: list[Trial], field: str) -> float:
    return float(statistics.median(getattr(trial, field) for trial in trials))


def row(name: str, cold: Trial, warm: list[Trial]) -> str:
    latencies = [trial.latency_ms for trial in warm]
    cells = [
        name,
        f"{statistics.median(latencies):.0f} ms",
        f"{statistics.stdev(latencies) / statistics.mean(latencies):.1%}",
        f"{cold.result_s:.0f} s",
        *(f"{median(warm, field):.1f} s" for field in ("result_s", "first_sample_s")),
        *(f"{median(warm, field) / MIB:.0f} MiB" for field in ("own_bytes", "tree_bytes")),
    ]
    return f"| {' | '.join(cells).replace('nan s', '')} |"


def targets_are_met(warm: dict[str, list[Trial]]) -> bool:
    pairs = zip(warm["torchgauge transformers"], warm["plain loop"], strict=True)
    logs = [math.log(own.latency_ms / peer.latency_ms) for own, peer in pairs]
    mean, margin = statistics.mean(logs), T_95 * statistics.stdev(logs) / math.sqrt(len(logs))
    ratios = (math.exp(mean + sign * margin) for sign in (0, -1, 1))
    print("transformers over the plain loop: {:.3f}x [{:.3f}, {:.3f}]".format(*ratios))
    own_s, peer_s = (
        median(warm[name], "first_sample_s")
        for name in ("torchgauge aot_inductor", "plain loop, torch.compile")
    )
    print(f"the first compiled sample comes {peer_s / own_s:.1f}x sooner")
    return abs(mean) <= margin and peer_s >= MIN_HEAD_START * own_s


def main() -> int:
    checkpoint = snapshot_download(MODEL, allow_patterns=["*.json", "model.safetensors"])
    install(checkpoint)
    by_name = tools(checkpoint)
    trials: dict[str, list[Trial]] = {name: [] for name in by_name}
    with tempfile.TemporaryDirectory() as folder:
        for repeat in range(1 + REPEATS):
            # Each order in turn, so that a drift in the machine's speed favours none.
            for number, name in list(enumerate(by_name))[:: -1 if repeat % 2 else 1]:
                trials[name].append(try_out(by_name[name], Path(folder, str(number))))
                print(f"{repeat}: {name}: {trials[name][-1]}", file=sys.stderr)
    print("| Tool | Latency | Spread | Cold | Warm | First sample | Its process | All processes |")
    print("|---" * 8 + "|")
    for name, (cold, *warm) in trials.items():
        print(row(name, cold, warm))
    return int(not targets_are_met({name: ones[1:] for name, ones in trials.items()}))


if __name__ == "__main__":
    sys.exit(main())
