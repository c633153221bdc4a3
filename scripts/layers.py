"""Holds each C++ file's includes to the layers that its folder's CMake target uses."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).parents[1]
# In the order of the layers. harness/cli is on top, and may include all that links no libtorch.
LISTS = ("harness", "server", "models", "harness/worker")
NEEDS_LIBTORCH = {"models", "worker"}


def usable_layers(root: Path) -> dict[str, set[str]]:
    usable: dict[str, set[str]] = {}
    text = "".join((root / folder / "CMakeLists.txt").read_text() for folder in LISTS)
    for name, uses in re.findall(
        r"^(?:layer|component)\((\w+)(?: USES((?: [a-z_]+)+))?", text, re.M
    ):
        if later := set(uses.split()) - usable.keys():
            sys.exit(f"layers: {name} uses {', '.join(later)}, which is not above it")
        usable[name] = {name}.union(*(usable[used] for used in uses.split()))
    return usable | {"cli": {"cli", *usable} - NEEDS_LIBTORCH}


def layer_of(path: str) -> str:
    return path.removeprefix("harness/").split("/")[0]


def faults(root: Path) -> Iterator[str]:
    usable = usable_layers(root)
    for folder in ("harness", "models", "server"):
        for file in sorted((root / folder).rglob("*.[ch]pp")):
            path = str(file.relative_to(root))
            for number, line in enumerate(file.read_text().splitlines(), 1):
                included = re.match(r'#include "(.*)"', line)
                if included and layer_of(included[1]) not in usable[layer_of(path)]:
                    yield f"{path}:{number}: {layer_of(path)} may not include {included[1]}"


if __name__ == "__main__":
    sys.exit("\n".join(faults(ROOT)) or None)
