"""Measures the harness's own cost on the quickstart's model. Exits 1 if a target is missed."""

import json
import os
import shlex
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).parents[1]
BIN = ROOT / "build/bin"
MAX_OVERHEAD = 0.01
MAX_FIRST_SAMPLE_S = 3.0


def quickstart(folder: Path, *flags: str) -> list[str]:
    suite = str(ROOT / "configs/quickstart.yaml")
    return [str(BIN / "torchgauge"), "run", suite, "--device=cpu", f"--db={folder}/runs.db", *flags]


def record_load_request(folder: Path) -> str:
    """Runs a short case, which also fills the caches, and returns its `load` request."""
    recorder = folder / "recorder"
    worker = shlex.quote(str(BIN / "torchgauge-worker"))
    recorder.write_text(f'#!/bin/sh\ntee "$0.$$" | {worker}\n')
    recorder.chmod(0o755)
    # Two single-token steps: the closer the halves of a pair, the less noise comes between them.
    short = ["--prompt-tokens=1", "--new-tokens=2", "--max-time=0", "--min-launches=2"]
    environment = os.environ | {"TORCHGAUGE_WORKER": str(recorder)}
    subprocess.run(
        quickstart(folder, *short), env=environment, stdout=subprocess.DEVNULL, check=True
    )
    lines = (line for file in folder.glob("recorder.*") for line in file.read_text().splitlines())
    return next(line for line in lines if '"aot_inductor"' in line and '"generate"' in line)


def seconds_to_first_sample(folder: Path) -> float:
    """From starting the program to its report that a sample is complete."""
    started = time.perf_counter()
    with subprocess.Popen(
        quickstart(folder), stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True
    ) as run:
        for line in run.stderr or ():
            if "package" in line:
                sys.exit(f"the package was not reused: {line}")
            if "launch 1, sample 1 " in line:
                elapsed = time.perf_counter() - started
                run.send_signal(signal.SIGINT)
                run.communicate()
                return elapsed
    sys.exit("the run ended without a sample")


def main() -> int:
    with tempfile.TemporaryDirectory() as name:
        request = record_load_request(Path(name))
        starts = [seconds_to_first_sample(Path(name)) for _ in range(10)]
    first_sample_s = statistics.median(starts)
    spread = f"{min(starts):.2f} to {max(starts):.2f} s in {len(starts)} runs"
    print(f"first sample: median {first_sample_s:.2f} s, {spread}")

    loop = json.loads(
        subprocess.check_output([BIN / "loop-overhead", "240"], input=request, text=True)
    )
    value, low, high = (loop["ratio"][bound] - 1 for bound in ("value", "low", "high"))
    bare = f"a bare {loop['bare_tpot_ms']:.1f} ms, in {loop['pairs']} pairs"
    print(f"per token: {value:+.2%} [{low:+.2%}, {high:+.2%}] over {bare}")
    outside_ms = loop["outside_package_ms"]
    share = outside_ms / loop["bare_tpot_ms"]
    print(f"outside the package, argmax included: {outside_ms:.3f} ms a token, or {share:.2%}")
    return int(high >= MAX_OVERHEAD or first_sample_s > MAX_FIRST_SAMPLE_S)


if __name__ == "__main__":
    sys.exit(main())
