"""What a model caches, found by a pass on fake tensors, since configs spell it in many ways."""

import inspect
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import torch
from transformers.cache_utils import DynamicCache, DynamicLayer, LinearAttentionLayer

from torchgauge.messages import CacheShape
from torchgauge.modeling import encoder_decoder, private_api
from torchgauge.modeling.model import weights_of
from torchgauge.protocol import UsageError


class State(NamedTuple):
    kind: str  # "conv" or "recurrent", as transformers' cache has them.
    number: int
    shape: torch.Size  # Of one row.
    dtype: torch.dtype


@dataclass(frozen=True)
class LayerShape:
    """A layer may have keys and values, states, both or neither."""

    cache: CacheShape | None
    states: list[State] = field(default_factory=list)
    window: int | None = None


def blank_weights(model: Any) -> dict[str, torch.Tensor]:
    """To be called in a fake mode."""
    return {
        name: torch.empty(weight.shape, dtype=weight.dtype)
        for name, weight in weights_of(model).items()
    }


def cache_argument(model: Any) -> str:
    is_mamba = "cache_params" in inspect.signature(model.forward).parameters
    return "cache_params" if is_mamba else "past_key_values"


def is_recurrent(model: Any) -> bool:
    if model.config.is_encoder_decoder or not getattr(model.config, "layer_types", None):
        return False
    layers = DynamicCache(config=model.config).layers
    return any(isinstance(layer, LinearAttentionLayer) for layer in layers)


def _shape_of(layer: Any) -> LayerShape:
    cache: CacheShape | None = None
    if (keys := getattr(layer, "keys", None)) is not None:
        cache = {
            "heads": keys.size(1),
            "key_size": keys.size(3),
            "value_size": layer.values.size(3),
        }
    elif not isinstance(layer, LinearAttentionLayer):
        raise UsageError("not all of its layers keep their state in transformers' cache")
    states = [
        State(kind, number, state.shape[1:], state.dtype)
        for kind in ("conv", "recurrent")
        for number, state in getattr(layer, f"{kind}_states", {}).items()
        if state is not None
    ]
    return LayerShape(cache, states, getattr(layer, "sliding_window", None))


def layer_shapes(model: Any, weights: dict[str, torch.Tensor]) -> list[LayerShape]:
    if known := encoder_decoder.of(model.config):
        size = known.head_size
        return [
            LayerShape(CacheShape(heads=known.heads, key_size=size, value_size=size))
        ] * known.layers
    cache: Any = DynamicCache(config=model.config)
    if not (cache.layers and private_api.has_standard_cache.get(model)()) or not all(
        isinstance(layer, DynamicLayer | LinearAttentionLayer) for layer in cache.layers
    ):
        raise UsageError("not all of its layers keep their state in transformers' cache")
    inputs = {"input_ids": torch.zeros(1, 2, dtype=torch.int64), cache_argument(model): cache}
    torch.func.functional_call(model, weights, (), inputs | {"use_cache": True})
    return [_shape_of(layer) for layer in cache.layers]
