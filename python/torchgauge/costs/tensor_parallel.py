"""A model over several devices, divided as its config's `base_model_tp_plan` says."""

import re
from typing import Any

from torchgauge.messages import Link, PlannedWork, SplitReply
from torchgauge.modeling import model as modeling
from torchgauge.modeling import private_api

GIBIBYTE = 2**30
DIVIDES = re.compile("colwise|rowwise|grouped_gemm")
# The style of a module of experts, by its name in transformers 5.17 and in 5.27.
EXPERTS = ("moe_tp_experts", "ep_dispatch_experts")


class Plan:
    def __init__(self, model: Any) -> None:
        config = model.config
        # Where experts have no plan to cut each, they are dealt out whole.
        self.deals_experts = bool(config.base_model_ep_plan) and not any(
            ".experts" in name for name in config.base_model_tp_plan or {}
        )
        layers = dict(config.base_model_tp_plan or {})
        layers |= config.base_model_ep_plan if self.deals_experts else {}
        self.styles = {f"{model.base_model_prefix}.{name}": one for name, one in layers.items()}
        if layers:
            self.styles |= private_api.tp_plan.get(type(model)) or {}

    def style(self, name: str) -> str:
        return str(self.styles.get(re.sub(r"\.\d+(?=\.|$)", ".*", name), ""))

    def divides(self, weight: str) -> bool:
        module, _, own = weight.rpartition(".")
        style = self.style(weight) or self.style(module)
        return bool(DIVIDES.search(style)) and not (own == "bias" and "rowwise" in style)


def _heads(config: Any) -> tuple[int, int]:
    queries = config.num_attention_heads
    return queries, getattr(config, "num_key_value_heads", None) or queries


def _obstacle(model: Any, plan: Plan, degree: int, splits_attention: bool) -> str | None:
    if not plan.styles:
        return f"transformers has no tensor-parallel plan for {model.config.model_type}"
    queries, keys = _heads(model.config)
    if splits_attention and (queries % degree or (keys % degree and degree % keys)):
        return f"{degree} devices do not divide its {queries} query and {keys} key heads"
    for name, weight in model.named_parameters():
        if plan.style(name) == "grouped_gemm" and weight.shape[0] % degree:
            return f"{degree} devices do not divide its {weight.shape[0]} experts"
    return None


def _shares(model: Any, plan: Plan, degree: int) -> SplitReply:
    """One device's part of the weights. With fewer key heads than devices, some are repeated."""
    weights = modeling.weights_of(model)

    def part(name: str) -> float:
        is_key = re.search(r"\.[kv]_proj\.", name)
        ways = min(degree, _heads(model.config)[1]) if is_key else degree
        return weights[name].numel() / (ways if plan.divides(name) else 1)

    def share(names: list[str]) -> float:
        return sum(map(part, names)) / sum(weights[name].numel() for name in names) if names else 1

    matrices = list(modeling.matrices_of(model))
    return {
        "parameters_elsewhere": round(sum(one.numel() - part(n) for n, one in weights.items())),
        "dense_share": share([name for name in matrices if ".experts." not in name]),
        "expert_share": share([name for name in matrices if ".experts." in name]),
        "head_share": 1 / degree if plan.divides("lm_head.weight") else 1,
    }


def has_all_to_all() -> bool:
    return private_api.COLLECTIVE_COSTS["all_to_all"].exists()


def _collective_ms(name: str, size_bytes: float, links: list[Link]) -> float:
    """By PyTorch's cost model. `links` has a node's, the network, or both."""
    # `build_from_mesh` would price each link by the GPUs of this machine.
    topology = private_api.MeshTopoInfo(
        mesh=None,
        mesh_dim_devices=[link["devices"] for link in links],
        mesh_dim_bandwidth=[link["bytes_per_s"] / GIBIBYTE for link in links],
        mesh_dim_latency=[link["latency_us"] for link in links],
    )
    cost = private_api.COLLECTIVE_COSTS[name]
    microseconds = float(cost(size_bytes / GIBIBYTE, topology, 0))
    if len(links) > 1:
        # Each device of a node takes its own part across, but in an all-to-all has no other.
        part = size_bytes / (1 if name == "all_to_all" else links[0]["devices"])
        microseconds += cost(part / GIBIBYTE, topology, 1)
    return microseconds / 1000


def _exchanges(model: Any, plan: Plan, degree: int, rows: int, logit_rows: int) -> list[Any]:
    """Each collective of one pass, with its size in entries."""
    vocabulary, hidden = model.get_output_embeddings().weight.shape
    exchanges: list[tuple[str, float]] = []
    for name, _ in model.named_modules():
        style = plan.style(name)
        if style in EXPERTS and plan.deals_experts and has_all_to_all():
            # Each device sends its part of the rows to their experts, and has them sent back.
            routed = rows * model.config.num_experts_per_tok * hidden / degree
            exchanges += [("all_to_all", routed)] * 2 + [("allgather", rows * hidden)]
        elif "rowwise" in style or style in (*EXPERTS, "all_reduce"):
            exchanges.append(("allreduce", rows * hidden))
        elif style == "embedding_colwise":
            exchanges.append(("allgather", rows * hidden))
        elif "gather_output" in style:
            width = model.get_submodule(name).weight.shape[0]
            exchanges.append(("allgather", (logit_rows if width == vocabulary else rows) * width))
    return exchanges


def split(model: Any, work: PlannedWork, degree: int, links: list[Link]) -> SplitReply:
    decodes = work["decode_steps"] > 0
    # PyTorch would charge a group of one its base latency.
    if degree == 1:
        return {"prefill_ms": 0, "decode_ms": 0 if decodes else None}
    plan = Plan(model)
    # What is gathered at once, or cut only on its way in, leaves each device whole activations.
    divided = [
        name
        for name, _ in model.named_parameters()
        if plan.divides(name)
        and not re.search("gather_output|split_input", plan.style(name.rpartition(".")[0]))
    ]
    splits_attention = any(re.search("attn|attention", name) for name in divided)
    if obstacle := _obstacle(model, plan, degree, splits_attention):
        return {"obstacle": obstacle}
    reply = _shares(model, plan, degree) | {
        "splits_attention": splits_attention,
        "splits_mlp": any(".mlp." in name for name in divided),
    }
    if not links:
        return reply

    def milliseconds(rows: int, logit_rows: int) -> float:
        return sum(
            _collective_ms(name, entries * model.dtype.itemsize, links)
            for name, entries in _exchanges(model, plan, degree, rows, logit_rows)
        )

    batch = work["batch_size"]
    rows = batch * work["prompt_tokens"]
    return reply | {
        "prefill_ms": milliseconds(rows, batch if work["uses_kv_cache"] else rows),
        "decode_ms": milliseconds(batch, batch) if decodes else None,
    }
