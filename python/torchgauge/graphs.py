"""Exports a transformers model from its config alone, with the weights as inputs of the graph."""

from dataclasses import dataclass
from typing import Any

import torch
from torch._subclasses.fake_tensor import FakeTensorMode
from torch.export import Dim, ExportedProgram
from transformers import AutoConfig, AutoModelForCausalLM

# The compiler tunes for the example sizes of a dynamic graph. They are fixed, so that a package
# does not depend on which case asked for it first.
EXAMPLE_TOKENS = 64
EXAMPLE_CAPACITY = 256


@dataclass(frozen=True)
class Graph:
    """One function to export. A size of None is left dynamic."""

    cached: bool
    batch_size: int
    tokens: int | None
    capacity: int | None


class InPlaceCache:
    """What attention layers need of a cache, over buffers that the C++ generate loop owns."""

    def __init__(self, buffers: list[torch.Tensor], positions: torch.Tensor) -> None:
        self.buffers = buffers
        self.positions = positions

    def update(
        self, keys: torch.Tensor, values: torch.Tensor, layer: int, *_args: Any, **_kwargs: Any
    ) -> tuple[torch.Tensor, torch.Tensor]:
        return (
            self.buffers[2 * layer].index_copy_(2, self.positions, keys),
            self.buffers[2 * layer + 1].index_copy_(2, self.positions, values),
        )


class Weightless(torch.nn.Module):
    """Calls a model with the weights it is handed."""

    def __init__(self, model: torch.nn.Module) -> None:
        super().__init__()
        self.names = [name for name, _ in model.named_parameters()]
        # In a tuple the model is no submodule, so export lifts none of its parameters.
        self.hidden = (model,)

    def logits(self, weights: list[torch.Tensor], **arguments: Any) -> torch.Tensor:
        named = dict(zip(self.names, weights, strict=True))
        logits: torch.Tensor = torch.func.functional_call(
            self.hidden[0], named, (), arguments
        ).logits
        return logits


class Forward(Weightless):
    """input_ids [batch, tokens] to logits [batch, tokens, vocabulary]."""

    def forward(self, input_ids: torch.Tensor, weights: list[torch.Tensor]) -> torch.Tensor:
        return self.logits(weights, input_ids=input_ids, use_cache=False)


class Step(Weightless):
    """Writes input_ids into the cache at `positions`; gives logits [batch, 1, vocabulary]."""

    def forward(
        self,
        input_ids: torch.Tensor,
        positions: torch.Tensor,
        cache: list[torch.Tensor],
        weights: list[torch.Tensor],
    ) -> torch.Tensor:
        slots = torch.arange(cache[0].shape[2], device=positions.device)
        visible = slots[None, :] <= positions[:, None]
        return self.logits(
            weights,
            input_ids=input_ids,
            position_ids=positions[None],
            attention_mask=visible[None, None],
            past_key_values=InPlaceCache(cache, positions),
            use_cache=True,
            logits_to_keep=1,
        )


def build_model(config: dict[str, Any], dtype: torch.dtype, device: torch.device) -> Any:
    """The model on the meta device, but for its rotary buffers, which no checkpoint holds."""
    parsed = AutoConfig.for_model(**config)
    with torch.device("meta"):
        model = AutoModelForCausalLM.from_config(parsed, dtype=dtype, attn_implementation="sdpa")
    model.model.rotary_emb = type(model.model.rotary_emb)(parsed).to(device)
    return model.eval().requires_grad_(False)


def export(model: Any, graph: Graph, device: torch.device) -> tuple[ExportedProgram, list[str]]:
    """The graph, and the checkpoint names of the weights that end its inputs."""
    config = model.config
    tokens = graph.tokens or EXAMPLE_TOKENS
    token_dim = Dim.STATIC if graph.tokens else Dim("tokens", min=1)
    capacity_dim = Dim.STATIC if graph.capacity else Dim("capacity", min=1)
    cache_shape = (
        graph.batch_size,
        config.num_key_value_heads,
        graph.capacity or EXAMPLE_CAPACITY,
        config.head_dim,
    )

    with FakeTensorMode(allow_non_fake_inputs=True), device:
        input_ids = torch.zeros(graph.batch_size, tokens, dtype=torch.int64)
        positions = torch.zeros(tokens, dtype=torch.int64)
        cache = [
            torch.empty(cache_shape, dtype=model.dtype) for _ in range(2 * config.num_hidden_layers)
        ]
        weights = [torch.empty(weight.shape, dtype=weight.dtype) for weight in model.parameters()]

    inputs: list[tuple[Any, Any]] = [(input_ids, {1: token_dim})]
    if graph.cached:
        inputs += [(positions, {0: token_dim}), (cache, [{2: capacity_dim}] * len(cache))]
    inputs.append((weights, [None] * len(weights)))
    examples, shapes = zip(*inputs, strict=True)

    module = Step(model) if graph.cached else Forward(model)
    with torch.no_grad():
        program = torch.export.export(
            module,
            examples,
            dynamic_shapes=shapes,
            strict=False,
            # GPU attention adds conditions on the sizes that always hold, but that export cannot
            # prove. This has the package check them as it runs.
            prefer_deferred_runtime_asserts_over_guards=True,
        )
    return program, module.names
