"""Runs StableHLO modules that XLA has compiled, with the checkpoint as their last arguments."""

import functools
from pathlib import Path
from typing import Any

import jax.dlpack
import torch
from safetensors import safe_open
from torch.utils.dlpack import from_dlpack

from torchgauge.modeling.checkpoint import checkpoint_files
from torchgauge.modeling.xla import Xla
from torchgauge.protocol import Message
from torchgauge.runtimes.loop import Program, serve


def _array(tensor: torch.Tensor) -> Any:
    return jax.dlpack.from_dlpack(tensor.contiguous())


def _weights(request: Message) -> list[Any]:
    """Copies, since XLA wants an alignment that a mapped file does not give."""
    arrays: dict[str, Any] = {}
    for file in checkpoint_files(Path(request["model"]["checkpoint"])):
        with safe_open(file, "pt") as stored:
            arrays |= {key: _array(stored.get_tensor(key).clone()) for key in stored.offset_keys()}
    return [arrays[weight["name"]] for weight in request["packages"][0]["weights"]]


class StableHlo(Program):
    def __init__(self, request: Message, device: torch.device) -> None:
        super().__init__(request, device)
        xla = Xla(request["threads"])
        self.graphs = [xla.load(Path(one["path"]).read_bytes()) for one in request["packages"]]
        self.encoder = self.graphs.pop(0) if self.inputs else None
        self.weights = _weights(request)
        self.request = request
        self.encoded: list[Any] = []
        self.cache: list[Any] = []
        self.forget(checked=False)

    def _call(self, graph: Any, *arguments: Any) -> list[Any]:
        results = graph.execute_sharded([*arguments, *self.weights])
        return [shards[0] for shards in results.disassemble_into_single_device_arrays()]

    def encode(self, features: torch.Tensor) -> None:
        self.encoded = self._call(self.encoder, _array(features))

    def forward(self, input_ids: torch.Tensor) -> torch.Tensor:
        (logits,) = self._call(self.graphs[0], _array(input_ids), *self.encoded)
        return from_dlpack(logits.block_until_ready())

    def step(self, input_ids: torch.Tensor, positions: torch.Tensor, first: bool) -> torch.Tensor:
        inputs = [_array(input_ids), _array(positions), *self.cache, *self.encoded]
        logits, *self.cache = self._call(self.graphs[0 if first else -1], *inputs)
        return from_dlpack(logits.block_until_ready())

    def forget(self, checked: bool) -> None:
        self.cache = []  # So that two are never held.
        # XLA updates in place only the buffers that it owns.
        self.cache = [_array(one).copy() for one in self.empty_cache(self.request)]
        jax.block_until_ready(self.cache)


handle = functools.partial(serve, StableHlo)
