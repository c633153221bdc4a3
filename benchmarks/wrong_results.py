"""Plants wrong results, and holds `--explain` to its target. Exits 1 if that is missed.

Words on the command line pick the faults whose description has one of them.
"""

import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from planted_faults import environment_with
from small_llama import torchgauge

LEAST_SHARE = 0.9
LAYER = "model.layers"


class Plant(NamedTuple):
    fault: str
    backend: str
    mode: str
    stage: str
    module: str


PLANTS = [
    Plant(
        "wrong_lowering('rsqrt')", "inductor", "forward", "inductor", f"{LAYER}.0.input_layernorm"
    ),
    Plant("wrong_lowering('cos')", "inductor", "forward", "inductor", "model.rotary_emb"),
    Plant("wrong_lowering('exp')", "aot_inductor", "forward", "inductor", f"{LAYER}.0.mlp.act_fn"),
    Plant("wrong_lowering('sum')", "inductor", "train", "inductor", f"{LAYER}.0.input_layernorm"),
    Plant("wrong_pass(512)", "inductor", "forward", "inductor", "lm_head"),
    Plant(
        "wrong_functionalization('neg')",
        "inductor",
        "forward",
        "aot_autograd",
        f"{LAYER}.0.self_attn",
    ),
    Plant(
        "wrong_functionalization('silu_backward')",
        "inductor",
        "train",
        "aot_autograd",
        f"{LAYER}.0.mlp.act_fn",
    ),
    Plant(
        "wrong_in_layer(1, 'mlp', 'is_compiling')",
        "inductor",
        "forward",
        "dynamo",
        f"{LAYER}.1.mlp",
    ),
    Plant(
        "wrong_in_layer(1, 'self_attn', 'is_exporting')",
        "aot_inductor",
        "generate",
        "export",
        f"{LAYER}.1.self_attn",
    ),
    Plant(
        "wrong_in_layer(2, 'mlp', 'always')", "transformers", "forward", "eager", f"{LAYER}.2.mlp"
    ),
]


def is_explained(plant: Plant, folder: Path) -> bool:
    python = environment_with(plant.fault, folder / "faulty")
    flags = [f"--backend={plant.backend}", f"--mode={plant.mode}", "--prompt-tokens=16"]
    flags += ["--new-tokens=4", "--optimizer=none", "--explain"]
    if plant.stage == "eager":  # Only another environment can tell that this one is wrong.
        words = ["ab", f"--b={python}", "--min-launches=2", "--max-time=0", "--steps=time"]
    else:
        words = ["run", f"--python={python}", "--steps=accuracy"]
    (result,) = torchgauge(folder, *words, *flags)["results"]
    found = result["explanation"] or {}
    # The script must fail with the fault, and pass without it.
    codes = [
        subprocess.run([one, found["script"]], capture_output=True, check=False).returncode
        for one in (python, sys.executable)
        if found.get("script")
    ]
    named = (found.get("stage"), found.get("module"))
    is_right = named == (plant.stage, plant.module) and codes == [1, 0]
    print(
        f"{plant.fault} on {plant.backend}, {plant.mode}: {result['status']}, {named}, "
        f"{found.get('subsystem')}, script exits {codes}",
        "" if is_right else f"MISSED {found.get('message')} {result['warnings']}",
        flush=True,
    )
    return is_right


def main() -> int:
    verdicts = []
    for plant in PLANTS:
        if any(word in str(plant) for word in sys.argv[1:] or [""]):
            with tempfile.TemporaryDirectory() as folder:
                verdicts.append(is_explained(plant, Path(folder)))
    print(f"{sum(verdicts)} of {len(verdicts)} have their stage, their module and a script")
    return int(sum(verdicts) < LEAST_SHARE * len(verdicts))


if __name__ == "__main__":
    sys.exit(main())
