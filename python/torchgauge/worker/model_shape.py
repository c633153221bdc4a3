"""The sizes that decide a causal model's work."""

import re
from typing import Any

import torch
from transformers.cache_utils import DynamicCache

from torchgauge.messages import AttentionLayer, Describe, ModelShape
from torchgauge.modeling import heads, private_api
from torchgauge.modeling import model as modeling
from torchgauge.modeling.cache_shapes import blank_weights, cache_shapes
from torchgauge.protocol import UsageError


def _attention(model: Any) -> list[AttentionLayer]:
    with private_api.FakeTensorMode(allow_non_fake_inputs=True):
        shapes = cache_shapes(modeling.traceable(model), blank_weights(model))
    return [
        {
            "query_heads": model.config.get_text_config(decoder=True).num_attention_heads,
            "cache": shape,
            "window": getattr(layer, "sliding_window", None),
            "encoded": None,
        }
        for shape, layer in zip(shapes, DynamicCache(config=model.config).layers, strict=True)
    ]


def describe(request: Describe) -> ModelShape | None:
    # The sizes are the same in every dtype, and experts pass on fake tensors in this one alone.
    model = modeling.skeleton(request["model"] | {"dtype": "bfloat16"}, torch.device("cpu"))
    config = model.config.get_text_config(decoder=True)
    if heads.cannot_generate(model) or config.is_encoder_decoder or config.model_type == "xlnet":
        return None
    if config is not model.config:
        raise UsageError(f"{model.config.model_type} has parts that a token does not go through")
    matrices = modeling.matrices_of(model)
    routed = {name: one for name, one in matrices.items() if re.search(r"\.experts\.", name)}
    # They are stacked in one tensor, or numbered in a list.
    numbers = {found[1] for name in routed if (found := re.search(r"\.experts\.(\d+)\.", name))}
    counts = {len(numbers)} if numbers else {one.shape[0] for one in routed.values()}
    per_token = getattr(config, "num_experts_per_tok", None) if routed else 0
    stacked_otherwise = any(one.dim() > 2 for name, one in matrices.items() if name not in routed)
    if len(counts) > 1 or not isinstance(per_token, int) or stacked_otherwise:
        raise UsageError(f"which of {config.model_type}'s weights a token meets is not known")
    experts = max(counts, default=0)
    vocabulary, hidden = model.get_output_embeddings().weight.shape
    mlps = routed or {name: one for name, one in matrices.items() if not re.search("att[ne]", name)}
    widest = max(sum(one.shape[-2:]) - hidden for one in (mlps or matrices).values())
    # Experts that are stacked have their gates in the same matrix.
    mlp_size = widest // (2 if routed and not numbers else 1) * max(1, per_token)
    return {
        "parameters": sum(one.numel() for one in modeling.weights_of(model).values()),
        "dense": sum(one.numel() for name, one in matrices.items() if name not in routed),
        "head": vocabulary * hidden,
        "expert": sum(one.numel() for one in routed.values()) // max(1, experts),
        "experts": experts,
        "experts_per_token": per_token,
        "attention": _attention(model),
        "encoder_flops": 0,
        "vocabulary": vocabulary,
        "hidden_size": hidden,
        "mlp_size": mlp_size,
        "fused_attention": private_api.attention.get(config) != "eager",
    }
