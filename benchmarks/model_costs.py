"""Holds `export`, `plan` and the memory plan to their targets. Exits 1 if one is missed.

Name the parts to run, or none for all: stablehlo, aoti, plan, ledger.
"""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from processes import tree_bytes

PROGRAM = str(Path(__file__).parents[1] / "build/bin/torchgauge")
# From their published configs, which are gated on the Hub.
LLAMA = {"model_type": "llama", "vocab_size": 128256, "num_key_value_heads": 8}
LLAMA |= {"max_position_embeddings": 131072, "rms_norm_eps": 1e-5}
ROPE = {"rope_type": "llama3", "rope_theta": 500000, "factor": 8, "low_freq_factor": 1}
ROPE |= {"high_freq_factor": 4, "original_max_position_embeddings": 8192}
SIZES = ("hidden_size", "intermediate_size", "num_hidden_layers", "num_attention_heads")
LLAMAS = {"8B": (4096, 14336, 32, 32), "405B": (16384, 53248, 126, 128)}
MODELS = [f"HuggingFaceTB/SmolLM2-{size}" for size in ("135M", "360M", "1.7B")]
MIB = 2**20


def llama(size: str) -> list[str]:
    config = LLAMA | dict(zip(SIZES, LLAMAS[size], strict=True)) | {"rope_parameters": ROPE}
    return [
        f"--name={size}",
        f"--config={json.dumps(config)}",
        "--weights=random",
        "--dtype=bfloat16",
    ]


def watched(*words: str) -> tuple[Any, float, int]:
    """The document, the seconds, and the peak of all the processes together."""
    started, peak = time.monotonic(), 0
    with tempfile.TemporaryFile() as output:
        process = subprocess.Popen([PROGRAM, *words, "--format=json"], stdout=output)
        while process.poll() is None:
            peak = max(peak, tree_bytes(process.pid))
            time.sleep(0.05)
        if process.returncode:
            sys.exit(f"{words[0]} exited with {process.returncode}")
        output.seek(0)
        return json.load(output), time.monotonic() - started, peak


def export(size: str, target: str, folder: str) -> tuple[float, int]:
    flags = [f"--to={target}", f"--output={folder}", "--device=cpu", "--cold"]
    manifest, seconds, peak = watched("export", *llama(size), *flags)
    own = sum(max(one["peak_host_bytes"] for one in each["stages"]) for each in manifest["modules"])
    files = ", ".join(f"{one['file']} {one['bytes'] / 1e6:.1f} MB" for one in manifest["modules"])
    print(f"{size} to {target}: {seconds:.0f} s and {peak / 1e9:.2f} GB", end=" ")
    print(f"({own / 1e9:.2f} by its own count); {files}")
    return seconds, peak


def stablehlo(folder: str) -> bool:
    from jaxlib.mlir.dialects import stablehlo as dialect

    seconds, peak = export("405B", "stablehlo", folder)
    for name in ("prefill.mlir", "decode.mlir"):
        # This verifies the module, and takes no operation from outside StableHLO.
        dialect.serialize_portable_artifact_str(
            Path(folder, name).read_text(), dialect.get_current_version()
        )
    return seconds < 300 and peak < 4e9


def aoti(folder: str) -> bool:
    return export("8B", "aoti", folder)[1] < 2e9


def plan(_folder: str) -> bool:
    document, seconds, _ = watched("plan", *llama("405B"), "--hardware=h100")
    print(
        f"405B planned in {seconds:.1f} s, with {document['cases'][0]['parameters']:,} parameters"
    )
    return seconds < 30


def ledger(folder: str) -> bool:
    suite = Path(folder, "suite.yaml")
    longer = {"model": MODELS[0], "prompt_tokens": 1024}
    suite.write_text(json.dumps({"defaults": {"prompt_tokens": 128}, "models": [*MODELS, longer]}))
    flags = [str(suite), "--device=cpu", "--new-tokens=4"]
    flags += ["--max-time=0", "--min-launches=2", f"--db={folder}/runs.db", "--format=json"]
    met = True
    for result in json.loads(subprocess.check_output([PROGRAM, "run", *flags]))["results"]:
        start, *_, peak = result["ledger"]["stages"]
        planned, measured = peak["planned_bytes"], peak["measured_bytes"]
        # The start is measured on both sides, so it is also left out of both.
        errors = [(planned - base) / (measured - base) - 1 for base in (0, start["measured_bytes"])]
        print(
            "{model} {backend} {mode} {prompt_tokens}:".format(**result),
            f"planned {planned / MIB:.0f} MiB, measured {measured / MIB:.0f} MiB,",
            "{:+.1%}, and {:+.1%} without the start".format(*errors),
        )
        met &= max(map(abs, errors)) <= 0.1
    return met


if __name__ == "__main__":
    parts = {part.__name__: part for part in (stablehlo, aoti, plan, ledger)}
    with tempfile.TemporaryDirectory() as scratch:
        missed = [name for name in sys.argv[1:] or parts if not parts[name](scratch)]
    sys.exit(f"missed: {', '.join(missed)}" if missed else 0)
