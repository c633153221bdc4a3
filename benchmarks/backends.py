"""Holds the C++ backends to their Python peers on SmolLM2-135M. Exits 1 if a target is missed."""

import json
import statistics
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path
from typing import Any

from processes import status_bytes

BIN = Path(__file__).parents[1] / "build/bin"
PROMPT_TOKENS, NEW_TOKENS = 128, 64
CASE = [
    "--model=HuggingFaceTB/SmolLM2-135M",
    "--device=cpu",
    "--dtype=bfloat16",
    "--max-time=0",
]
# From the model's card and config: 30 layers cache keys and values for 3 heads of 64.
WEIGHT_BYTES = 2 * 134_515_008
CACHE_BYTES = 2 * (30 * 2 * 3 * 64) * (PROMPT_TOKENS + NEW_TOKENS - 1)

MAX_TPOT_RATIO = {("eager", "transformers"): 0.85, ("aot_inductor", "inductor"): 1.0}
MAX_MEMORY_RATIO = 1.15
DYNAMO_EAGER_RANGE = (0.9, 1.1)

Result = dict[str, Any]


def run(mode: str, prompt_tokens: int, new_tokens: int, *flags: str) -> dict[str, Result]:
    flags += (f"--mode={mode}", f"--prompt-tokens={prompt_tokens}", f"--new-tokens={new_tokens}")
    with tempfile.TemporaryDirectory() as folder:
        command = [str(BIN / "torchgauge"), "run", *CASE, *flags, f"--db={folder}/runs.db"]
        document = json.loads(subprocess.check_output([*command, "--format=json"]))
    return {result["backend"]: result for result in document["results"]}


def tpot_ratios(result: Result, peer: Result) -> list[float]:
    """Each launch's median, over the samples that share a round."""
    by_launch = defaultdict(list)
    for own, other in zip(result["samples"], peer["samples"], strict=True):
        own_ms, other_ms = (sample["latency_ms"] - sample["ttft_ms"] for sample in (own, other))
        by_launch[own["launch"]].append(own_ms / other_ms)
    return [statistics.median(ratios) for ratios in by_launch.values()]


def empty_worker_bytes() -> int:
    """Resident, in a worker that has started and loaded nothing."""
    pipe = subprocess.PIPE
    with subprocess.Popen(BIN / "torchgauge-worker", stdin=pipe, stdout=pipe, text=True) as worker:
        assert worker.stdin
        assert worker.stdout
        print(json.dumps({"op": "hello", "find_gpu": False}), file=worker.stdin, flush=True)
        worker.stdout.readline()
        return status_bytes(worker.pid, "VmRSS")


def peers_are_met() -> bool:
    results = run(
        "generate", PROMPT_TOKENS, NEW_TOKENS, "--backend=eager,aot_inductor,transformers,inductor"
    )
    for name, result in results.items():
        metrics = {name: metric and metric["value"] for name, metric in result["metrics"].items()}
        print(f"{name}: TPOT {metrics['tpot_ms']:.1f} ms, TTFT {metrics['ttft_ms']:.0f} ms")
        print(f"{name}: {metrics['bandwidth_percent']:.0f}% of the bandwidth", end=", ")
        print(f"{metrics['matrix_rate_percent']:.0f}% of the matrix rate, in {result['limits']}")
    met, empty = True, empty_worker_bytes()
    for (name, peer), limit in MAX_TPOT_RATIO.items():
        ratios = tpot_ratios(results[name], results[peer])
        ratio = statistics.geometric_mean(ratios)
        spread = f"{min(ratios):.2f} to {max(ratios):.2f} in {len(ratios)} launches"
        print(f"{name}: TPOT {ratio:.2f}x of {peer} ({spread}); the target is {limit}")
        peak = results[name]["metrics"]["peak_host_bytes"]["value"]
        memory = (peak - empty) / (WEIGHT_BYTES + CACHE_BYTES)
        print(f"{name}: memory {memory:.3f}x of weights and cache, over {empty / 2**20:.0f} MiB")
        met &= ratio <= limit and memory <= MAX_MEMORY_RATIO
    return met


def dynamo_alone_changes_little(mode: str) -> bool:
    prompt_tokens = PROMPT_TOKENS if mode == "forward" else 32
    results = run(mode, prompt_tokens, 8, "--backend=inductor", "--compiler=eager")
    speedup = results["inductor"]["metrics"]["speedup"]
    print("Dynamo's eager, {}: {value:.2f}x [{low:.2f}, {high:.2f}]".format(mode, **speedup))
    return bool(DYNAMO_EAGER_RANGE[0] <= speedup["value"] <= DYNAMO_EAGER_RANGE[1])


if __name__ == "__main__":
    sys.exit(not all([peers_are_met(), *map(dynamo_alone_changes_little, ("forward", "generate"))]))
