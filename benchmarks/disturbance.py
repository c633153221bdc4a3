"""How often a result is marked `disturbed`: on this machine left alone, and beside other work."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

PROGRAM = Path(__file__).parents[1] / "build/bin/torchgauge"
QUIET_RESULTS = 50
BUSY_RESULTS = 4
LLAMA = {"model_type": "llama", "vocab_size": 2048, "hidden_size": 256, "intermediate_size": 768}
LLAMA |= {"num_hidden_layers": 4, "num_attention_heads": 4}


def measure(count: int) -> list[dict[str, Any]]:
    """With the fewest launches that are allowed, where one bad launch weighs the most."""
    flags = ["--name=llama", f"--config={json.dumps(LLAMA)}", "--weights=random", "--device=cpu"]
    flags += ["--backend=eager", "--new-tokens=8", "--max-time=0", "--min-launches=2"]
    lengths = ",".join(str(16 + 8 * index) for index in range(count // 2))
    with tempfile.TemporaryDirectory() as folder:
        flags += [f"--prompt-tokens={lengths}", f"--db={folder}/runs.db", "--format=json"]
        done = subprocess.run([PROGRAM, "run", *flags], check=True, capture_output=True)
    results: list[dict[str, Any]] = json.loads(done.stdout)["results"]
    return results


def count_marked(title: str, results: list[dict[str, Any]]) -> int:
    marked = sum(result["disturbed"] is not None for result in results)
    retaken = sum(result["sampling"]["retaken"] for result in results)
    kept = sum(len(result["samples"]) for result in results)
    print(f"{title}: {marked} of {len(results)} disturbed; {retaken} retakes for {kept} samples")
    return marked


def main() -> bool:
    quiet = count_marked("quiet", measure(QUIET_RESULTS))
    spin = [sys.executable, "-c", "while True: pass"]
    others = [subprocess.Popen(spin) for _ in os.sched_getaffinity(0)]
    try:
        busy = count_marked("busy", measure(BUSY_RESULTS))
    finally:
        for other in others:
            other.kill()
    return quiet <= 1 and busy == BUSY_RESULTS


if __name__ == "__main__":
    sys.exit(not main())
