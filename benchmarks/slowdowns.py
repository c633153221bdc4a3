"""Plants slowdowns, and holds `ab --explain` to its targets. Exits 1 if one is missed.

Words on the command line pick the trials whose description has one of them.
"""

import functools
import re
import sys
import tempfile
from pathlib import Path
from typing import Any, NamedTuple

from planted_faults import environment_with
from small_llama import torchgauge

LEAST_FOUND, MOST_FALSE = 18 / 20, 1 / 20
EQUAL_SIDES = ["eager"] * 8 + ["aot_inductor"] * 7 + ["transformers"] * 4 + ["inductor"]
FLAGS = ["--mode=forward", "--steps=time"]
HOST = r"\(outside kernels\)"


class Plant(NamedTuple):
    backend: str
    fault: str  # `{ms}` stands for `share` of the case's latency.
    cause: str  # Matches the first row's kind, name and module.
    share: float = 0
    tokens: int = 128


PLANTS = [
    Plant("transformers", "slower_operator('silu', {ms} / 3)", "silu in .*act_fn", 0.07),
    Plant("transformers", "slower_operator('neg', {ms} / 6)", "neg in .*self_attn", 0.12),
    Plant("transformers", "slower_operator('rsqrt', {ms} / 7)", "rsqrt in .*layernorm", 0.16),
    Plant("transformers", "slower_operator('cos', {ms})", "cos in model.rotary_emb", 0.09),
    Plant("transformers", "more_work('MLP', 60)", "flip in .*mlp"),
    Plant("transformers", "host_overhead('Attention', {ms} / 3)", f"{HOST} in .*self_attn", 0.1),
    Plant("transformers", "host_overhead('Model', {ms})", f"{HOST} in model", 0.11),
    Plant("aot_inductor", "slower_kernel('exp', 1)", "kernel .*silu.* in .*mlp"),
    Plant("aot_inductor", "slower_kernel('cos', 5)", "kernel .* in .*(self_attn|rotary_emb)"),
    Plant(
        "aot_inductor",
        "lost_fusion('exp', 'div', 'neg', 'add')",
        "kernel .*silu.* in .*mlp",
        tokens=96,
    ),
    Plant("aot_inductor", "fallback('exp', 'neg')", "silu.* in .*mlp"),
    Plant("aot_inductor", "fallback('div', 'exp')", "silu.* in .*mlp"),
    Plant("aot_inductor", "wrapper_overhead({ms})", HOST, 0.06),
    Plant("aot_inductor", "wrapper_overhead({ms})", HOST, 0.13),
    Plant("inductor", "slower_kernel('exp', 1)", "kernel .*silu.* in .*mlp"),
    Plant(
        "inductor",
        "lost_fusion('exp', 'div', 'neg', 'add')",
        "kernel .*silu.* in .*mlp",
        tokens=512,
    ),
    Plant("inductor", "fallback('exp', 'neg')", "silu.* in .*mlp"),
    Plant("inductor", "graph_break('MLP')", f"{HOST}.* with a new graph break", tokens=256),
    Plant("inductor", "graph_break('Attention')", f"{HOST}.* with a new graph break", tokens=256),
    Plant("inductor", "wrapper_overhead({ms})", HOST, 0.1),
]


def explained(backend: str, folder: Path, *more: str) -> Any:
    flags = [*FLAGS, f"--backend={backend}", "--explain", "--max-time=0", *more]
    (result,) = torchgauge(folder, "ab", *flags)["results"]
    if not result["explanation"]:
        raise RuntimeError(result["message"], result["warnings"])
    return result


@functools.cache
def latency_ms(backend: str) -> float:
    with tempfile.TemporaryDirectory() as folder:
        flags = [*FLAGS, f"--backend={backend}", f"--baseline={backend}", "--min-launches=2"]
        (result,) = torchgauge(Path(folder), "run", *flags, "--max-time=0")["results"]
    return float(result["metrics"]["latency_ms"]["value"])


def is_found(plant: Plant, folder: Path) -> bool:
    ms = plant.share and round(plant.share * latency_ms(plant.backend), 2)
    python = environment_with(plant.fault.format(ms=ms), folder / "faulty")
    result = explained(plant.backend, folder, f"--b={python}", f"--prompt-tokens={plant.tokens}")
    found = result["explanation"]
    top = found["operators"][0]
    named = f"{top['kind']} {top['name']} in {top['module']}"
    named += " with a new graph break" if found["new_graph_breaks"] else ""
    is_right = bool(re.search(plant.cause, named))
    print(
        f"{plant.backend}, {plant.fault.format(ms=ms)}: "
        f"{found['head_ms'] / found['base_ms'] - 1:+.1%}, {result['ab']['verdict']}; first: {named}"
        f"{'' if top['is_cause'] else ', but as no cause'}; {found['explained_percent'] or 0:.0f}% "
        f"accounted for{'' if is_right else '  MISSED'}",
        flush=True,
    )
    return is_right


def names_a_cause(backend: str, folder: Path) -> bool:
    rows = explained(backend, folder)["explanation"]["operators"]
    causes = [row["name"] for row in rows if row["is_cause"]]
    clear = [row["name"] for row in rows if row["low_ms"] > 0 or row["high_ms"] < 0]
    print(f"{backend}, equal sides: causes {causes}, intervals clear of 0 {clear}", flush=True)
    return bool(causes)


def main() -> int:
    def is_picked(description: object) -> bool:
        return any(word in str(description) for word in sys.argv[1:] or [""])

    found, false = [], []
    with tempfile.TemporaryDirectory() as name:
        for number, plant in enumerate(filter(is_picked, PLANTS)):
            (folder := Path(name, str(number))).mkdir()
            found.append(is_found(plant, folder))
        false = [names_a_cause(one, Path(name)) for one in EQUAL_SIDES if is_picked(f"equal {one}")]
    print(f"The true cause is first in {sum(found)} of {len(found)}.")
    print(f"Equal sides have a cause in {sum(false)} of {len(false)}.")
    return int(sum(found) < LEAST_FOUND * len(found) or sum(false) > MOST_FALSE * len(false))


if __name__ == "__main__":
    sys.exit(main())
