"""Runs StableHLO modules that XLA has compiled, with the checkpoint as their last arguments."""

from itertools import chain
from pathlib import Path
from typing import Any

import jax.dlpack
import torch
from safetensors import safe_open
from torch.utils.dlpack import from_dlpack

from torchgauge.messages import Load
from torchgauge.modeling.checkpoint import checkpoint_files
from torchgauge.modeling.xla import Xla
from torchgauge.runtimes.program import Program
from torchgauge.timing.measure import Worker


def _array(tensor: torch.Tensor) -> Any:
    return jax.dlpack.from_dlpack(tensor.contiguous())


def _weights(request: Load) -> list[Any]:
    """Copies, since XLA wants an alignment that a mapped file does not give."""
    arrays: dict[str, Any] = {}
    for file in checkpoint_files(request["model"]):
        with safe_open(file, "pt") as stored:
            arrays |= {key: _array(stored.get_tensor(key).clone()) for key in stored.offset_keys()}
    return [arrays[weight["name"]] for weight in request["packages"][0]["weights"]]


class StableHlo(Program):
    def load(self) -> None:
        xla = Xla(self.request["threads"])
        self.graphs = [xla.load(Path(one["path"]).read_bytes()) for one in self.request["packages"]]
        self.weights = _weights(self.request)

    def call(self, package: int, tensors: list[torch.Tensor], *state: list[Any]) -> list[Any]:
        arguments = list(chain(map(_array, tensors), *state, self.weights))
        sharded = self.graphs[package].execute_sharded(arguments)
        results = [shards[0] for shards in sharded.disassemble_into_single_device_arrays()]
        if state:  # The encoder takes none, and gives no logits.
            results[0] = from_dlpack(results[0].block_until_ready())
        return results

    def empty_cache(self) -> Any:
        # XLA updates in place only the buffers that it owns.
        return jax.block_until_ready([_array(one).copy() for one in super().empty_cache()])


handle = Worker(StableHlo).handle
