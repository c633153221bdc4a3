"""For benchmarks that speak to the Python worker with no runner."""

from pathlib import Path
from typing import Any

ROOT = Path(__file__).parents[1]


def training_load(model_class: str, config: dict[str, int], checkpoint: Path) -> Any:
    """Of a float32 step with Adam under Inductor, on one thread. It still needs its `input_ids`."""
    files = {"config": config, "config_place": model_class, "model_class": model_class}
    unset = dict.fromkeys(("autocast", "code", "function", "quantize", "attention"))
    dynamo = {"mode": "default", "dynamic": "automatic"}
    return {
        "op": "load",
        "model": files
        | unset
        | {"checkpoint": str(checkpoint), "dtype": "float32", "suite_keys": []},
        "device": "cpu",
        "threads": 1,
        "numerics": {"tf32": False, "deterministic": False},
        "mode": "train",
        "features": None,
        "code_folder": None,
        "new_tokens": 0,
        "compiler": "inductor",
        "cache_tag": "",
        "inductor_configs": {},
        "cudagraphs": False,
        "dynamo": dynamo | {"fullgraph": False, "compiled_autograd": False, "regional": False},
        "training": {"optimizer": "adam", "activation_checkpointing": False},
    }
