"""Where a checkpoint keeps its tensors, and the tensors that a case passes to a model."""

import json
from pathlib import Path

import torch
from safetensors.torch import load_file, save_file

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


def write_tensors(tensors: dict[str, torch.Tensor], path: str) -> None:
    """Floating-point tensors are written as float32."""
    written, storages = {}, set()
    for name, tensor in tensors.items():
        plain = tensor.detach().to("cpu", torch.float32 if tensor.is_floating_point() else None)
        plain = plain.contiguous()
        # The format has no views, and an encoder and its decoder may have the same input.
        storage = plain.untyped_storage().data_ptr()
        written[name] = plain.clone() if storage in storages else plain
        storages.add(storage)
    save_file(written, path)
