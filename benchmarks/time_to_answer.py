"""How soon torchgauge gives an answer that can be trusted. Exits 1 if a target is missed.

Name the parts to run, or none for all. If BEFORE names the program of an earlier build, the parts
that have no peer run that too, in alternation.
"""

import json
import math
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from huggingface_hub import snapshot_download

import beside_peers
from beside_peers import MODEL, ROOT

PROGRAM = str(ROOT / "build/bin/torchgauge")
BEFORE = os.environ.get("BEFORE")
REPEATS = int(os.environ.get("REPEATS", "3"))
EQUAL_RUNS = int(os.environ.get("EQUAL_RUNS", "20"))
SIX_LAYERS = [f"--model={MODEL}", '--config={"num_hidden_layers": 6}', "--weights=random"]


def holds(what: str, measured: float, most: float) -> bool:
    print(f"{what}: {measured:.3g}, at most {most:g}: {'met' if measured <= most else 'MISSED'}")
    return measured <= most


def timed(*words: object, program: object = PROGRAM, **variables: str) -> tuple[Any, float]:
    """A command's JSON, and its seconds."""
    with tempfile.TemporaryDirectory() as folder:
        command = [*map(str, (program, *words)), "--device=cpu", "--format=json"]
        started = time.perf_counter()
        done = subprocess.run(
            command, cwd=folder, env=os.environ | variables, capture_output=True, check=False
        )
    if done.returncode:
        sys.exit(f"{command}: {done.stderr.decode()[-2000:]}")
    return json.loads(done.stdout), time.perf_counter() - started


def reach_percent(estimate: dict[str, float]) -> float:
    return 100 * (estimate["high"] / estimate["value"] - 1)


def compiling() -> bool:
    """As after a patch: Inductor's cache has its headers and its probes, and none of the graphs."""
    with tempfile.TemporaryDirectory() as cache:

        def seconds(layers: int, *flags: str, width: int = 1536) -> float:
            config = {"num_hidden_layers": layers, "intermediate_size": width}
            words = ["export", "--to=aoti", "--output=out", f"--model={MODEL}", *flags]
            with tempfile.TemporaryDirectory() as own:
                subprocess.run(["cp", "-a", f"{cache}/.", own], check=True)
                manifest, _ = timed(
                    *words,
                    f"--config={json.dumps(config)}",
                    TORCHINDUCTOR_CACHE_DIR=own if width == 1536 else cache,
                )
            spent = sum(one["seconds"] for one in manifest["modules"][0]["stages"])
            print(f"{layers} layers {' '.join(flags)}: {spent:.1f} s")
            return float(spent)

        seconds(1, width=64)
        whole, regional = seconds(30), seconds(30, "--regional")
        shallow, deep = seconds(2, "--regional"), seconds(126, "--regional")
    return holds("regional over whole", regional / whole, 0.25) & holds(
        "126 layers over 2", deep / shallow, 1.3
    )


def regional_steps() -> bool:
    case = [f"--model={MODEL}", "--mode=decode", "--prompt-tokens=64", "--new-tokens=32"]
    run, _ = timed("ab", *case, "--backend=aot_inductor", "--b-set=regional=true")
    speedup = run["results"][0]["metrics"]["speedup"]
    print("regional's speedup per token: {value:.3f} [{low:.3f}, {high:.3f}]".format(**speedup))
    return holds("its distance from the whole model, in %", 100 * abs(1 / speedup["value"] - 1), 3)


def beside(own: str, peer: str, field: str) -> float:
    """The ratio of the medians of warm runs."""
    checkpoint = snapshot_download(MODEL, allow_patterns=["*.json", "model.safetensors"])
    tools = beside_peers.tools(checkpoint)
    trials: dict[str, list[beside_peers.Trial]] = {own: [], peer: []}
    for repeat in range(1 + REPEATS):
        for name in list(trials)[:: -1 if repeat % 2 else 1]:
            trials[name].append(beside_peers.try_out(tools[name], ROOT / "build/peers-home"))
    medians = [beside_peers.median(warm[1:], field) for warm in trials.values()]
    print(f"{own}: {medians[0]:.1f} s; {peer}: {medians[1]:.1f} s")
    return medians[0] / medians[1]


def checked_result() -> bool:
    ratio = beside("torchgauge transformers", "plain loop", "result_s")
    return holds("a checked result over a plain script's", ratio, 1)


def first_sample() -> bool:
    ratio = beside("torchgauge aot_inductor", "plain loop, torch.compile", "first_sample_s")
    return holds("the first compiled sample over torch.compile's", ratio, 0.1)


def warm_runs(*words: object, own: Sequence[str], before: Sequence[str]) -> tuple[float, float]:
    """The median seconds, and reach of the last speedup. Each build adds flags of its own."""
    found: dict[str, list[tuple[float, float]]] = {}
    programs = {PROGRAM: own, **({BEFORE: before} if BEFORE else {})}
    for program in programs:
        timed(*words, "--max-time=0", "--min-launches=2", program=program)
    for _ in range(REPEATS):
        for program, flags in programs.items():
            run, seconds = timed(*words, *flags, program=program)
            reach = reach_percent(run["results"][-1]["metrics"]["speedup"])
            found.setdefault(program, []).append((seconds, reach))
    for program, runs in found.items():
        print(program, ", ".join(f"{seconds:.0f} s for ±{reach:.1f}%" for seconds, reach in runs))
    seconds, reach = map(statistics.median, zip(*found[PROGRAM], strict=True))
    return seconds, reach


def inductor() -> bool:
    case = ["--model=distilbert/distilgpt2", "--mode=forward", "--prompt-tokens=512"]
    budget = ["--max-time=90"]
    seconds, reach = warm_runs("run", *case, "--backend=inductor", own=budget, before=budget)
    return holds("inductor's seconds", seconds, 105) & holds("its interval, in %", reach, 4)


def quickstart() -> bool:
    seconds, reach = warm_runs(
        "run", ROOT / "configs/quickstart.yaml", own=[], before=["--max-time=45"]
    )
    return holds("the quickstart's seconds", seconds, 142 / 3) & holds("its interval", reach, 8)


def on_equal_sides(*model: str) -> bool:
    """B has a Python of its own, and so a fork server of its own."""
    with tempfile.TemporaryDirectory() as folder:
        (other := Path(folder, "python")).write_text(f'#!/bin/sh\nexec "{sys.executable}" "$@"\n')
        other.chmod(0o755)
        words = ["ab", *model, "--backend=transformers", "--mode=generate", f"--b={other}"]
        words += ["--prompt-tokens=4", "--new-tokens=8"]
        timed(*words, "--max-time=0", "--min-launches=2")
        programs = {PROGRAM: ["--max-time=32"], **({BEFORE: []} if BEFORE else {})}
        found: dict[str, list[tuple[Any, float]]] = {program: [] for program in programs}
        for _ in range(EQUAL_RUNS):
            for program, flags in programs.items():
                found[program].append(timed(*words, *flags, program=program))
        met = True
        for program, runs in found.items():
            speedups = [run["results"][0]["metrics"]["speedup"] for run, _ in runs]
            error = 100 * math.sqrt(
                statistics.mean(math.log(one["value"]) ** 2 for one in speedups)
            )
            seconds = statistics.median(seconds for _, seconds in runs)
            wrong = sum(not one["low"] <= 1 <= one["high"] for one in speedups)
            print(f"{program}: {error:.2f}% in {seconds:.0f} s; {wrong} of {len(runs)} exclude 1")
            if program == PROGRAM:
                met = holds("RMS error, in %", error, 1) & holds("seconds", seconds, 40)
                met &= holds("intervals that exclude 1", wrong, 1 + len(runs) // 10)
    return met


def equal_sides() -> bool:
    return on_equal_sides(*SIX_LAYERS)


def real_equal_sides() -> bool:
    return on_equal_sides(f"--model={MODEL}")


PARTS: list[Callable[[], bool]] = [
    compiling,
    regional_steps,
    checked_result,
    inductor,
    quickstart,
    equal_sides,
    real_equal_sides,
    first_sample,
]


def main() -> int:
    by_name = {part.__name__: part for part in PARTS}
    return sum(not by_name[name]() for name in sys.argv[1:] or by_name) > 0


if __name__ == "__main__":
    sys.exit(main())
