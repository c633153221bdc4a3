"""Hides a 5% step among 64 commits, and holds `bisect` to its target. Exits 1 if that is missed.

The arguments are the number of tries, and the seed of the culprits' places.
"""

import random
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from planted_faults import hook_for
from small_llama import torchgauge

COMMITS, STEP, MOST_STEPS, LEAST_FOUND = 64, 0.05, 10, 19 / 20
FLAGS = ["--backend=aot_inductor", "--mode=forward", "--prompt-tokens=128"]
# That of pytorch-integration-testing, and the best that there is for this step.
THRESHOLDS = (0.10, STEP / 2)


def history(folder: Path, culprit: int, fault: str) -> list[str]:
    """The good commit, and those after it. Only the culprit changes code, so two compiles do."""

    def git(*words: str) -> str:
        identity = ["-c", "user.name=benchmark", "-c", "user.email=benchmark@localhost"]
        return subprocess.check_output(["git", "-C", folder, *identity, *words], text=True)

    folder.mkdir()
    git("init", "--quiet")
    for number in range(COMMITS + 1):
        (folder / "sitecustomize.py").write_text(hook_for(fault) if number >= culprit else "")
        (folder / "NOTES").write_text(str(number))
        git("add", ".")
        git("commit", "--quiet", f"--message=Commit {number}")
    return git("rev-list", "--reverse", "HEAD").split()


def threshold_finds(found: Any, commits: list[str], culprit: int, threshold: float) -> bool:
    """Whether each commit's own time, beside the good end's at the start, gives the right turn."""
    ends, *rest = found["steps"]
    limit = ends["base_latency_ms"]["value"] * (1 + threshold)
    steps = [ends, *(one for one in rest if one["purpose"] == "middle")][: COMMITS.bit_length()]
    return all(
        (one["latency_ms"]["value"] > limit) == (commits.index(one["commit"]) >= culprit)
        for one in steps
    )


def main() -> int:
    tries, seed = (int(word) for word in [*sys.argv[1:], *["20", "0"][len(sys.argv) - 1 :]])
    places = random.Random(seed)
    hits, sizes, by_threshold = 0, [], dict.fromkeys(THRESHOLDS, 0)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        flags = [*FLAGS, "--baseline=aot_inductor", "--steps=time"]
        (plain,) = torchgauge(folder, "run", *flags)["results"]
        fault = f"wrapper_overhead({STEP * plain['metrics']['latency_ms']['value']:.3f})"
        for number in range(tries):
            culprit, started = places.randint(1, COMMITS), time.monotonic()
            commits = history(folder / str(number), culprit, fault)
            ends = [f"--repo={number}", f"--good={commits[0]}", f"--bad={commits[-1]}"]
            found = torchgauge(folder, "bisect", *FLAGS, *ends)
            named = [commits.index(one["commit"]) for one in found["culprits"]]
            is_hit = named == [culprit] and len(found["steps"]) <= MOST_STEPS
            hits += is_hit
            sizes.append(found["steps"][0]["ratio"]["value"] - 1)
            for threshold in THRESHOLDS:
                by_threshold[threshold] += threshold_finds(found, commits, culprit, threshold)
            print(
                f"commit {culprit}: {sizes[-1]:+.1%}, found {named} in "
                f"{time.monotonic() - started:.0f} s, with launches "
                f"{[one['launches'] for one in found['steps']]}; thresholds so far {by_threshold}",
                "" if is_hit else "MISSED",
                flush=True,
            )
    print(f"bisect found {hits} of {tries} steps of {statistics.median(sizes):.1%}")
    for threshold, count in by_threshold.items():
        print(f"a single run against a threshold of {threshold:.1%} finds {count}")
    return int(hits < LEAST_FOUND * tries)


if __name__ == "__main__":
    sys.exit(main())
