"""Has PyTorch count a case's FLOPs, in passes over fake tensors."""

from typing import Any

import torch
from torch.utils.flop_counter import FlopCounterMode, sdpa_flop_count
from transformers import AttentionInterface

from torchgauge.messages import PlannedWork
from torchgauge.modeling import encoder_decoder, heads, private_api
from torchgauge.modeling.cache_shapes import blank_weights


class CountedAttention:
    """The counter has no formula for a CPU's attention, and none of its formulas knows a mask."""

    def __init__(self) -> None:
        self.flops = 0.0

    def __call__(
        self,
        module: Any,
        queries: torch.Tensor,
        keys: torch.Tensor,
        values: torch.Tensor,
        *_mask: Any,
        **options: Any,
    ) -> tuple[torch.Tensor, None]:
        batch, query_heads, tokens, _ = queries.shape
        # Older versions of the formula take no groups of heads.
        shapes = [(batch, query_heads, *one.shape[2:]) for one in (queries, keys, values)]
        visible = 1.0
        if getattr(module, "is_causal", True):
            reach = min(tokens, options.get("sliding_window") or tokens)
            visible = (reach * (reach + 1) / 2 + (tokens - reach) * reach) / tokens**2
        self.flops += visible * sdpa_flop_count(*shapes)
        return queries.new_empty(batch, tokens, query_heads, values.shape[3]), None


def _whole_pass(model: Any, batch: int, tokens: int) -> float:
    """With no cache, and logits for every position."""
    attention = CountedAttention()
    AttentionInterface.register("counted", attention)
    # Eager attention is plain products, masked ones too.
    replaceable = model.is_backend_compatible() or model.config.is_encoder_decoder
    private_api.attention.set("counted" if replaceable else "eager", model.config)
    input_ids = torch.zeros(batch, tokens, dtype=torch.int64)
    inputs = heads.arguments(model, input_ids, encoder_decoder.blank_inputs(model, batch))
    weights = blank_weights(model)
    with FlopCounterMode(display=False) as counter:
        torch.func.functional_call(model, weights, (), inputs)
    return float(counter.get_total_flops()) + attention.flops


def _head(model: Any, rows: int) -> float:
    outputs, inputs = model.get_output_embeddings().weight.shape
    with FlopCounterMode(display=False) as counter:
        torch.empty(rows, inputs) @ torch.empty(inputs, outputs)
    return float(counter.get_total_flops())


def count(model: Any, work: PlannedWork) -> tuple[float, float | None]:
    """Those of the pass over the prompt, and of a mean decode step."""
    batch, prompt, steps = work["batch_size"], work["prompt_tokens"], work["decode_steps"]
    model.set_experts_implementation("batched_mm")  # The counter passes over a grouped product.
    with private_api.on_fake_tensors():
        whole = _whole_pass(model, batch, prompt)
        if not work["uses_kv_cache"]:
            return whole, None
        # The steps do what a longer pass does beyond the prompt's.
        decode = (_whole_pass(model, batch, prompt + steps) - whole) / steps if steps else None
        return whole - _head(model, batch * (prompt - 1)), decode
