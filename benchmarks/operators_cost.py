"""What the stored table of operators adds to a run. Exits 1 if that is over 5%, or 20 KB.

The arguments are further flags of the case.
"""

import json
import statistics
import subprocess
import sys
import tempfile
import time

from small_llama import PROGRAM

MOST_TIME, MOST_BYTES, PAIRS = 1.05, 20_000, 4
CASE = ["--model=HuggingFaceTB/SmolLM2-135M", "--device=cpu", "--mode=generate"]
CASE += ["--prompt-tokens=64", "--new-tokens=16", "--max-time=0", *sys.argv[1:]]
WITHOUT = "--steps=time,memory,limits"


def run(folder: str, *flags: str) -> tuple[float, int]:
    """Its seconds, and its largest table's bytes."""
    started = time.perf_counter()
    words = [str(PROGRAM), "run", *CASE, *flags, "--format=json"]
    results = json.loads(subprocess.check_output(words, cwd=folder, stderr=subprocess.DEVNULL))
    tables = [json.dumps(one["operators"], separators=(",", ":")) for one in results["results"]]
    return time.perf_counter() - started, max(map(len, tables))


def main() -> int:
    with tempfile.TemporaryDirectory() as folder:
        _, size = run(folder)  # This one also compiles.
        ratios = []
        for pair in range(PAIRS):
            order = [(), (WITHOUT,)][:: 1 if pair % 2 else -1]
            seconds = {flags: run(folder, *flags)[0] for flags in order}
            ratios.append(seconds[()] / seconds[WITHOUT,])
            print(
                f"{seconds[()]:.1f} s with the table, {seconds[WITHOUT,]:.1f} s without", flush=True
            )
    ratio = statistics.geometric_mean(ratios)
    print(f"{ratio:.3f} times the time, and at most {size} bytes a result")
    return int(ratio > MOST_TIME or size > MOST_BYTES)


if __name__ == "__main__":
    sys.exit(main())
