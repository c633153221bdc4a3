"""Exports one graph. A model with no weights is traced on fake ones, which become inputs."""

from contextlib import nullcontext
from dataclasses import dataclass
from typing import Any

import torch
from torch._subclasses.fake_tensor import FakeTensorMode
from torch.export import Dim, ExportedProgram
from transformers.cache_utils import DynamicCache, DynamicLayer

from torchgauge.compile import graphs
from torchgauge.modeling.model import weights_of
from torchgauge.protocol import Message, UsageError

# The compiler tunes for the example sizes of a dynamic graph. They are fixed, so that a package
# does not depend on which case asked for it first.
EXAMPLE_TOKENS = 64
EXAMPLE_CAPACITY = 256


@dataclass(frozen=True)
class Graph:
    """One function to export. A size of None is left dynamic."""

    role: str
    batch_size: int
    tokens: int | None
    capacity: int | None


@dataclass(frozen=True)
class Exported:
    program: ExportedProgram
    weights: dict[str, torch.Tensor]  # The last of the graph's inputs, in order.
    cache: list[Message]


def _whisper_heads(config: Any) -> tuple[int, int]:
    """How many its decoder has, and their size."""
    return config.decoder_attention_heads, config.d_model // config.decoder_attention_heads


def _cache_shapes(model: Any, weights: dict[str, torch.Tensor]) -> list[Message]:
    """Found by a pass on fake tensors, since configs spell these sizes in many ways."""
    config = model.config
    if config.is_encoder_decoder:
        heads, size = _whisper_heads(config)
        return [{"heads": heads, "key_size": size, "value_size": size}] * config.decoder_layers
    cache: Any = DynamicCache(config=config)
    if model._supports_default_dynamic_cache() and all(
        isinstance(layer, DynamicLayer) and not hasattr(layer, "conv_states")
        for layer in cache.layers
    ):
        inputs = {"input_ids": torch.zeros(1, 2, dtype=torch.int64), "past_key_values": cache}
        torch.func.functional_call(model, weights, (), inputs | {"use_cache": True})
    if not cache.layers or any(getattr(layer, "keys", None) is None for layer in cache.layers):
        raise UsageError(
            f"{config.model_type} cannot be exported for generate: not all of its layers keep "
            "their state as keys and values"
        )
    return [
        {"heads": one.keys.size(1), "key_size": one.keys.size(3), "value_size": one.values.size(3)}
        for one in cache.layers
    ]


def _features(model: Any, batch: int) -> torch.Tensor:
    config = model.config
    return torch.empty(batch, config.num_mel_bins, 2 * config.max_source_positions).to(model.dtype)


def _encoded(model: Any, batch: int) -> graphs.Tensors:
    config = model.config
    if not config.is_encoder_decoder:
        return []
    heads, size = _whisper_heads(config)
    shape = (batch, heads, config.max_source_positions, size)
    return [torch.empty(shape, dtype=model.dtype) for _ in range(2 * config.decoder_layers)]


def _inputs(model: Any, graph: Graph, cache: list[Message]) -> list[tuple[Any, Any]]:
    """Each example input, with its dynamic dimensions."""
    batch = graph.batch_size
    if graph.role == "encoder":
        return [(_features(model, batch), None)]
    tokens, capacity = graph.tokens or EXAMPLE_TOKENS, graph.capacity or EXAMPLE_CAPACITY
    token_dim = Dim.STATIC if graph.tokens else Dim("tokens", min=1)
    capacity_dim = Dim.STATIC if graph.capacity else Dim("capacity", min=1)
    inputs: list[tuple[Any, Any]] = [
        (torch.zeros(batch, tokens, dtype=torch.int64), {1: token_dim})
    ]
    if graph.role == "step":
        buffers = [
            torch.empty(batch, layer["heads"], capacity, layer[size], dtype=model.dtype)
            for layer in cache
            for size in ("key_size", "value_size")
        ]
        inputs.append((torch.zeros(tokens, dtype=torch.int64), {0: token_dim}))
        inputs.append((buffers, [{2: capacity_dim}] * len(buffers)))
    encoded = _encoded(model, batch)
    return [*inputs, (encoded, [None] * len(encoded))]


def export(model: Any, graph: Graph, device: torch.device) -> Exported:
    weightless = model.device.type == "meta"
    fake_mode = FakeTensorMode(allow_non_fake_inputs=True)
    with fake_mode, device:
        weights = {
            name: torch.empty(weight.shape, dtype=weight.dtype)
            for name, weight in weights_of(model).items()
        }
        cache = _cache_shapes(model, weights) if graph.role == "step" else []
    with fake_mode if weightless else nullcontext(), device:
        examples, shapes = zip(*_inputs(model, graph, cache), strict=True)

    roles = {"encoder": graphs.Encoder, "forward": graphs.Forward, "step": graphs.Step}
    function = roles[graph.role](model)
    module: torch.nn.Module = function
    if weightless:
        module = graphs.Weightless(function, list(weights))
        examples, shapes = (examples, list(weights.values())), (shapes, [None] * len(weights))
    try:
        program = torch.export.export(
            module,
            examples,
            dynamic_shapes=shapes,
            strict=False,
            # GPU attention adds conditions on the sizes that always hold, but that export cannot
            # prove. This has the package check them as it runs.
            prefer_deferred_runtime_asserts_over_guards=True,
        )
    except Exception as error:
        cause = f"{type(error).__name__}: {error}"
        raise UsageError(f"{model.config.model_type} cannot be exported: {cause}") from error
    return Exported(program, weights if weightless else {}, cache)
