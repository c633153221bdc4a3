"""What a model caches, found by a pass on fake tensors, since configs spell it in many ways."""

from typing import Any

import torch
from transformers.cache_utils import DynamicCache, DynamicLayer

from torchgauge.messages import CacheShape
from torchgauge.modeling import encoder_decoder, private_api
from torchgauge.modeling.model import weights_of
from torchgauge.protocol import UsageError


def blank_weights(model: Any) -> dict[str, torch.Tensor]:
    """To be called in a fake mode."""
    return {
        name: torch.empty(weight.shape, dtype=weight.dtype)
        for name, weight in weights_of(model).items()
    }


def cache_shapes(model: Any, weights: dict[str, torch.Tensor]) -> list[CacheShape]:
    if known := encoder_decoder.of(model.config):
        size = known.head_size
        return [CacheShape(heads=known.heads, key_size=size, value_size=size)] * known.layers
    cache: Any = DynamicCache(config=model.config)
    if private_api.has_standard_cache.get(model)() and all(
        isinstance(layer, DynamicLayer) and not hasattr(layer, "conv_states")
        for layer in cache.layers
    ):
        inputs = {"input_ids": torch.zeros(1, 2, dtype=torch.int64), "past_key_values": cache}
        torch.func.functional_call(model, weights, (), inputs | {"use_cache": True})
    if not cache.layers or any(getattr(layer, "keys", None) is None for layer in cache.layers):
        raise UsageError("not all of its layers keep their state as keys and values")
    return [
        {"heads": one.keys.size(1), "key_size": one.keys.size(3), "value_size": one.values.size(3)}
        for one in cache.layers
    ]
