"""Where a checkpoint keeps its tensors, and the tensors that a case passes to a model."""

import json
from pathlib import Path

import torch
from safetensors.torch import load_file

from torchgauge.messages import ModelFiles


def checkpoint_files(files: ModelFiles) -> list[Path]:
    assert files["checkpoint"] is not None
    folder = Path(files["checkpoint"])
    if (folder / "model.safetensors").exists():
        return [folder / "model.safetensors"]
    index = json.loads((folder / "model.safetensors.index.json").read_bytes())
    return [folder / Path(shard).name for shard in sorted(set(index["weight_map"].values()))]


def read_inputs(
    path: str | None, device: torch.device, dtype: torch.dtype
) -> dict[str, torch.Tensor]:
    """Arguments of the model's `forward`, by name."""
    return {
        name: tensor.to(device, dtype if tensor.is_floating_point() else None)
        for name, tensor in (load_file(path) if path else {}).items()
    }
