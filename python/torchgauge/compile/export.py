"""Exports one graph. A model with no weights is traced on fake ones, which become inputs."""

from contextlib import nullcontext
from dataclasses import dataclass
from typing import Any, Literal

import torch
from torch.export import Dim, ExportedProgram

from torchgauge.compile import graphs
from torchgauge.messages import Graph, Role
from torchgauge.modeling import encoder_decoder
from torchgauge.modeling.cache_shapes import LayerShape, blank_weights, layer_shapes
from torchgauge.modeling.model import max_positions, traceable
from torchgauge.modeling.private_api import FakeTensorMode, without_kernel_packages
from torchgauge.protocol import UnsupportedError, UsageError

# The compiler tunes for the example sizes of a dynamic graph. They are fixed, so that a package
# does not depend on which case asked for it first.
EXAMPLE_TOKENS = 64
EXAMPLE_CAPACITY = 256
# The most that a suite allows of a batch's prompt tokens, and of new tokens.
MAX_TOKENS = 1 << 24


# How a step meets its cache: as inputs that it updates or gives back, or as its own state.
CacheIs = Literal["updated", "returned", "held"]


@dataclass(frozen=True)
class Blueprint:
    """A function of the model, with all that it takes to export it."""

    module: torch.nn.Module
    examples: tuple[Any, ...]
    shapes: tuple[Any, ...]  # The examples' dynamic dimensions.
    weights: dict[str, torch.Tensor]  # The last of the graph's inputs, in order.
    cache: list[LayerShape]
    cache_is: CacheIs
    role: Role
    encoder: encoder_decoder.EncoderDecoder | None
    fake_mode: Any
    device: torch.device

    def arguments(self) -> list[tuple[torch.Tensor, dict[int, Any]]]:
        """Each of the graph's, with its dynamic dimensions."""
        flat: list[tuple[torch.Tensor, Any]] = []
        for example, shape in zip(self.examples, self.shapes, strict=True):
            flat += (
                zip(example, shape, strict=True) if type(example) is list else [(example, shape)]
            )
        flat += [(weight, None) for weight in self.weights.values()]
        return [(tensor, dims or {}) for tensor, dims in flat]


@dataclass(frozen=True)
class Exported:
    program: ExportedProgram
    blueprint: Blueprint
    examples: tuple[Any, ...]


def _cache(model: Any, weights: dict[str, torch.Tensor]) -> list[LayerShape]:
    try:
        return layer_shapes(model, weights)
    except UsageError as error:
        kind = model.config.model_type
        raise UsageError(f"{kind} cannot be exported for generate: {error}") from error


def _inputs(
    model: Any, graph: Graph, cache: list[LayerShape], dtype: torch.dtype
) -> list[tuple[Any, Any]]:
    """Each example input, with its dynamic dimensions, whose size in `graph` is None."""
    batch = graph["batch_size"]
    if graph["role"] == "encoder":
        return [(one, None) for one in encoder_decoder.blank_inputs(model, batch).values()]
    tokens = graph["tokens"] or graph["max_tokens"] or EXAMPLE_TOKENS
    capacity = graph["capacity"] or EXAMPLE_CAPACITY
    # With no upper bound Inductor trusts the examples, and indexes with 32 bits, which overflow.
    positions = max(max_positions(model.config) or 2 * MAX_TOKENS, EXAMPLE_CAPACITY)
    most_tokens = graph["max_tokens"] or min(positions, max(MAX_TOKENS // batch, EXAMPLE_TOKENS))
    token_dim = Dim.STATIC if graph["tokens"] else Dim("tokens", min=1, max=most_tokens)
    capacity_dim = (
        Dim.STATIC
        if graph["capacity"]
        else Dim("capacity", min=1, max=min(positions, 2 * MAX_TOKENS))
    )
    inputs: list[tuple[Any, Any]] = [
        (torch.zeros(batch, tokens, dtype=torch.int64), {1: token_dim})
    ]
    if graph["role"] == "step":
        buffers = [
            torch.empty(batch, layer["heads"], capacity, size, dtype=dtype)
            for layer in (one.cache for one in cache if one.cache)
            for size in (layer["key_size"], layer["value_size"])
        ]
        states = [
            torch.empty(batch, *state.shape, dtype=state.dtype)
            for layer in cache
            for state in layer.states
        ]
        inputs.append((torch.zeros(tokens, dtype=torch.int64), {0: token_dim}))
        inputs.append((buffers + states, [{2: capacity_dim}] * len(buffers) + [None] * len(states)))
    encoded = []
    if known := encoder_decoder.of(model.config):
        shape = (batch, known.heads, known.encoded_positions, known.head_size)
        encoded = [torch.empty(shape, dtype=dtype) for _ in range(2 * known.layers)]
    return [*inputs, (encoded, [None] * len(encoded))]


def blueprint_of(
    model: Any,
    graph: Graph,
    device: torch.device,
    cache_is: CacheIs,
    returns_experts: bool = False,
    autocast: torch.dtype | None = None,
) -> Blueprint:
    model = traceable(model)
    weightless = model.device.type == "meta"
    fake_mode = FakeTensorMode(allow_non_fake_inputs=True)
    with fake_mode, device, without_kernel_packages():
        weights = blank_weights(model)
        with torch.autocast(device.type, autocast) if autocast else nullcontext():
            cache = _cache(model, weights) if graph["role"] == "step" else []
    with fake_mode if weightless else nullcontext(), device:
        inputs = _inputs(model, graph, cache, autocast or model.dtype)

    module: torch.nn.Module
    if graph["role"] != "step":
        module = (graphs.Encoder if graph["role"] == "encoder" else graphs.Forward)(
            model, returns_experts
        )
    elif any(layer.states for layer in cache):
        module = step = graphs.RecurrentStep(model, returns_experts)
        step.layers, step.continues = cache, graph["continues"]
    elif cache_is == "held":
        module = graphs.HoldingStep(model, inputs.pop(2)[0])
    else:
        module = (graphs.ReturningStep if cache_is == "returned" else graphs.Step)(
            model, returns_experts
        )
    if autocast and isinstance(module, graphs.Function):
        module.autocast = device.type, autocast
    examples, shapes = zip(*inputs, strict=True)
    passed, encoder = weights if weightless else {}, encoder_decoder.of(model.config)
    return Blueprint(
        module, examples, shapes, passed, cache, cache_is, graph["role"], encoder, fake_mode, device
    )


def trace(
    model: Any, module: torch.nn.Module, examples: tuple[Any, ...], shapes: Any
) -> ExportedProgram:
    try:
        return torch.export.export(
            module,
            examples,
            dynamic_shapes=shapes,
            strict=False,
            # GPU attention adds conditions on the sizes that always hold, but that export cannot
            # prove. This has the package check them as it runs.
            prefer_deferred_runtime_asserts_over_guards=True,
        )
    except UnsupportedError:
        raise
    except Exception as error:
        cause = f"{type(error).__name__}: {error}"
        raise UsageError(f"{model.config.model_type} cannot be exported: {cause}") from error


def export_whole(model: Any, whole: Blueprint) -> Exported:
    module, examples, shapes = whole.module, whole.examples, whole.shapes
    if weights := whole.weights:
        module = graphs.Weightless(module, list(weights))
        examples, shapes = (examples, list(weights.values())), (shapes, [None] * len(weights))
    program = trace(model, module, examples, None if whole.role == "encoder" else shapes)
    return Exported(program, whole, examples)


def export(model: Any, graph: Graph, device: torch.device, cache_is: CacheIs) -> Exported:
    return export_whole(model, blueprint_of(model, graph, device, cache_is))
