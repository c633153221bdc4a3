"""What a case costs in arithmetic and in communication, by PyTorch's own models."""

import functools
import json
from typing import Any

import torch
from transformers import AutoModelForCausalLM

from torchgauge.costs import flops, tensor_parallel
from torchgauge.messages import CountWork, CountWorkReply, ModelFiles, Split, SplitReply
from torchgauge.modeling import config
from torchgauge.modeling import model as modeling


@functools.lru_cache(maxsize=1)
def _skeleton(files: str) -> Any:
    return modeling.traceable(modeling.skeleton(json.loads(files), torch.device("cpu")))


def _parameters(model: Any, files: ModelFiles) -> int:
    """Of all that the config describes, though only its text model is run."""
    if model.config.model_type != files["config"]["model_type"] and not files["code"]:
        with torch.device("meta"):
            model = AutoModelForCausalLM.from_config(config.read(files))
    return sum(weight.numel() for weight in model.parameters())


@torch.no_grad()
def handle(request: CountWork | Split) -> CountWorkReply | SplitReply:
    work = request["work"]
    model = _skeleton(json.dumps(work["model"]))
    if request["op"] == "split":
        return tensor_parallel.split(model, work, request["degree"], request["links"])
    prefill, decode = flops.count(model, work)
    return {
        "prefill_flops": prefill,
        "decode_flops": decode,
        "parameters": _parameters(model, work["model"]),
        "all_to_all_cost": tensor_parallel.has_all_to_all(),
    }
