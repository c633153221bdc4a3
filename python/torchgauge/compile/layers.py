"""What this process changes in transformers' layers, so that a package stands without Python."""

import importlib
from typing import Any

import torch
import torch._meta_registrations
from torchgen.aoti.fallback_ops import inductor_fallback_ops
from transformers import AttentionInterface
from transformers.integrations import moe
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


def allow_grouped_experts() -> None:
    """Exports experts as `aten::_grouped_mm` in every dtype.

    Its kernels take them all, but its shape rule admits bfloat16 alone, so transformers turns to
    an operator that is written in Python, and that no package can call.
    """
    registrations: Any = torch._meta_registrations
    bfloat16_rule = registrations._meta_grouped_mm_common

    def rule(rows: torch.Tensor, experts: torch.Tensor, *others: Any, **options: Any) -> Any:
        return bfloat16_rule(rows.bfloat16(), experts.bfloat16(), *others, **options).to(rows.dtype)

    registrations._meta_grouped_mm_common = rule
    vars(moe)["_can_use_grouped_mm"] = lambda *_: True
    # Before 2.12 Inductor writes a call to a C function that libtorch lacks. As a fallback, the
    # operator is called through the dispatcher.
    operator = torch.ops.aten._grouped_mm.default
    if str(operator) not in inductor_fallback_ops:
        lowering: Any = importlib.import_module("torch._inductor.lowering")
        lowering.make_fallback(operator, lowering.require_dense)


def with_plain_experts(model: Any) -> Any:
    """For compilers with no grouped product: each token gathers the weights of its experts."""
    if model._can_set_experts_implementation():
        model.set_experts_implementation("batched_mm")
    return model


def for_a_converter(model: Any) -> Any:
    """For a compiler that takes attention apart, which gives its result other strides."""
    attend = AttentionInterface()["sdpa"]

    def packed(*arguments: Any, **options: Any) -> tuple[torch.Tensor, None]:
        # `contiguous` leaves no trace where the fused kernel's result already was.
        return attend(*arguments, **options)[0].clone(memory_format=torch.contiguous_format), None

    AttentionInterface.register("sdpa", packed)
    return with_plain_experts(model)
