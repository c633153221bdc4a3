"""The sizes that decide a causal model's work."""

import re
import weakref
from collections.abc import Sequence
from typing import Any

import torch

from torchgauge.messages import (
    AttentionLayer,
    Describe,
    ModelShape,
    QuantizedWeights,
    RecurrentShape,
)
from torchgauge.modeling import heads, private_api, quantization
from torchgauge.modeling import model as modeling
from torchgauge.modeling.cache_shapes import LayerShape, blank_weights, layer_shapes
from torchgauge.protocol import UsageError

SCAN_TOKENS = 256  # A whole number of any scan's chunks.


def _attention(config: Any, layers: list[LayerShape]) -> list[AttentionLayer]:
    """The last layers of Gemma 4 read the cache of the last layer of their type that has one."""
    types = getattr(config, "layer_types", None) or []
    last_of_type = dict(zip(types, layers, strict=False))
    sharing = [last_of_type[kind] for kind in types[len(layers) :]]
    return [
        {
            "query_heads": config.num_attention_heads,
            "cache": layer.cache,
            "window": layer.window,
            "encoded": None,
            "shares_cache": index >= len(layers),
        }
        for index, layer in enumerate(layers + sharing)
        if layer.cache
    ]


def _scan_entries(model: Any, weights: dict[str, torch.Tensor]) -> float:
    """The most memory that is alive in the first recurrent layer, for each of its tokens."""
    path = next(
        (name for name, one in model.named_modules() if isinstance(one, torch.nn.Conv1d)), None
    )
    if path is None:
        return 0
    path = path.rpartition(".")[0]
    alive: weakref.WeakSet[torch.UntypedStorage] = weakref.WeakSet()
    most = 0

    def note(operator: Any, args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
        nonlocal most
        result = operator(*args, **kwargs)
        if torch.is_tensor(result) and not operator.is_view:
            alive.add(result.untyped_storage())
            most = max(most, sum(storage.nbytes() for storage in alive))
        return result

    own = {
        name[len(path) + 1 :]: one for name, one in weights.items() if name.startswith(f"{path}.")
    }
    tokens = torch.empty(1, SCAN_TOKENS, model.config.hidden_size, dtype=model.dtype)
    with private_api.intercept(note):
        torch.func.functional_call(model.get_submodule(path), own, tokens)
    return most / SCAN_TOKENS / torch.float32.itemsize


def _caches(model: Any) -> tuple[list[AttentionLayer], RecurrentShape]:
    with private_api.on_fake_tensors():
        weights = blank_weights(model)
        layers = layer_shapes(modeling.traceable(model), weights)
        states = [state for layer in layers for state in layer.states]
        scan_entries = _scan_entries(model, weights) if states else 0
    return _attention(model.config, layers), {
        "entries": sum(one.shape.numel() for one in states if one.dtype != torch.float32),
        "float32_entries": sum(one.shape.numel() for one in states if one.dtype == torch.float32),
        "scan_entries": scan_entries,
        "scan_chunk": max(getattr(one, "chunk_size", 1) for one in model.modules()),
    }


def _quantized(request: Describe) -> QuantizedWeights:
    files = request["model"] | {"attention": None}
    if not files["quantize"]:
        return {"layers": 0, "parameters": 0, "bytes": 0}
    model = modeling.as_stored(files, torch.device("cpu"))
    counted = quantization.count(model)
    if files["quantize"] == "int4_weight" and request["device"] != "cpu":
        shapes = [layer.shape for _, layer in quantization.split_layers(model)]
        counted["bytes"] = sum(map(quantization.int4_bytes_on_a_gpu, shapes))
    return counted


def describe(request: Describe) -> ModelShape | None:
    # The sizes are the same in every dtype, and experts pass on fake tensors in this one alone.
    files = request["model"] | {"dtype": "bfloat16", "attention": None}
    model = modeling.skeleton(files, torch.device("cpu"))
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
    chosen = getattr(config, "num_experts_per_tok", None) or getattr(config, "top_k_experts", None)
    per_token = chosen if routed else 0
    # A token meets all of a convolution's weight.
    stacked_otherwise = any(
        one.dim() > 2 and "conv" not in name for name, one in matrices.items() if name not in routed
    )
    if len(counts) > 1 or not isinstance(per_token, int) or stacked_otherwise:
        raise UsageError(f"which of {config.model_type}'s weights a token meets is not known")
    experts = max(counts, default=0)
    vocabulary, hidden = model.get_output_embeddings().weight.shape
    mlps = routed or {name: one for name, one in matrices.items() if not re.search("att[ne]", name)}
    widest = max(sum(one.shape[-2:]) - hidden for one in (mlps or matrices).values())
    # Experts that are stacked have their gates in the same matrix.
    mlp_size = widest // (2 if routed and not numbers else 1) * max(1, per_token)
    attention, recurrent = _caches(model)
    return {
        "parameters": sum(one.numel() for one in modeling.weights_of(model).values()),
        "dense": sum(one.numel() for name, one in matrices.items() if name not in routed),
        "head": vocabulary * hidden,
        "expert": sum(one.numel() for one in routed.values()) // max(1, experts),
        "experts": experts,
        "experts_per_token": per_token,
        "attention": attention,
        "encoder_flops": 0,
        "vocabulary": vocabulary,
        "hidden_size": hidden,
        "mlp_size": mlp_size,
        "fused_attention": (request["model"]["attention"] or private_api.attention.get(config))
        != "eager",
        "recurrent": recurrent,
        "quantized": _quantized(request),
    }
