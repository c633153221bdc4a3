"""The case in which the benchmarks of explanations plant their faults."""

import json
import subprocess
from pathlib import Path
from typing import Any

PROGRAM = Path(__file__).parents[1] / "build/bin/torchgauge"
CONFIG = {
    "model_type": "llama",
    "vocab_size": 512,
    "hidden_size": 128,
    "intermediate_size": 1024,
    "num_hidden_layers": 3,
    "num_attention_heads": 4,
    "num_key_value_heads": 2,
}
CASE = [
    "--name=small",
    f"--config={json.dumps(CONFIG)}",
    "--weights=random",
    "--device=cpu",
    "--threads=1",
]


def torchgauge(folder: Path, command: str, *flags: str) -> Any:
    """The JSON that a command prints for the case, whether or not its gate passes."""
    words = [str(PROGRAM), command, *CASE, *flags, "--format=json"]
    done = subprocess.run(words, cwd=folder, capture_output=True, text=True, check=False)
    if done.returncode > 1:
        raise RuntimeError(done.stderr)
    return json.loads(done.stdout)
