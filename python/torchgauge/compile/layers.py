"""What this process changes in transformers' layers, so that a package stands without Python."""

from typing import Any

import torch
from transformers import AttentionInterface
from transformers.integrations.sdpa_attention import sdpa_attention_forward


def _attend(
    module: torch.nn.Module,
    queries: torch.Tensor,
    keys: torch.Tensor,
    values: torch.Tensor,
    attention_mask: torch.Tensor | None,
    **options: Any,
) -> tuple[torch.Tensor, None]:
    _, heads, tokens, _ = queries.shape
    mask, groups = attention_mask, heads // keys.shape[1]
    if groups == 1 or mask is None or mask.shape[1] > 1 or "position_bias" in options:
        return sdpa_attention_forward(module, queries, keys, values, mask, **options)
    mixed = torch.nn.functional.scaled_dot_product_attention(
        torch.cat([queries[:, group::groups] for group in range(groups)], dim=2),
        keys,
        values,
        mask.repeat(1, 1, groups, 1),
        scale=options.get("scaling"),
    )
    by_group = mixed.unflatten(2, (groups, tokens)).permute(0, 3, 1, 2, 4)
    return by_group.clone(memory_format=torch.contiguous_format).flatten(2, 3), None


def share_keys_within_groups() -> None:
    """Stacks the query heads that share a key head. transformers would copy the cache for each."""
    AttentionInterface.register("sdpa", _attend)


def for_a_converter(model: Any) -> Any:
    """For a compiler that takes attention apart, which gives its result other strides."""
    attend = AttentionInterface()["sdpa"]

    def packed(*arguments: Any, **options: Any) -> tuple[torch.Tensor, None]:
        # `contiguous` leaves no trace where the fused kernel's result already was.
        return attend(*arguments, **options)[0].clone(memory_format=torch.contiguous_format), None

    AttentionInterface.register("sdpa", packed)
    # Nor has it a grouped product, so each token gathers the weights of its experts.
    model.set_experts_implementation("batched_mm")
    return model
