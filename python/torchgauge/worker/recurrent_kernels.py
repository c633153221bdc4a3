"""Which functions a recurrent model's layers call: an optional package's, or transformers' own."""

import sys
from types import FrameType
from typing import Any

import torch
from transformers.cache_utils import DynamicCache
from transformers.integrations import hub_kernels

from torchgauge.modeling.cache_shapes import cache_argument


def called_by(model: Any, prompt: torch.Tensor, capacity: int) -> list[str]:
    """In a short pass and any decode step after it, as in "fla: chunk_gated_delta_rule"."""
    called: set[str] = set()

    def note(frame: FrameType, event: str, _: object) -> None:
        caller = frame.f_back
        # transformers' wrapper chooses the function, and hands it the wrapper's own arguments.
        if event != "call" or not caller or caller.f_globals is not vars(hub_kernels):
            return
        module = frame.f_globals["__name__"]
        is_the_wrappers = module.startswith("transformers.") and ".models." not in module
        if not is_the_wrappers and not module.startswith(("logging", "torch.")):
            called.add(f"{module.partition('.')[0]}: {frame.f_code.co_name}")

    cache = {cache_argument(model): DynamicCache(config=model.config)}
    arguments = cache | {"use_cache": True} if capacity else {"use_cache": False}
    sys.setprofile(note)
    try:
        model(input_ids=prompt[:1, :2], **arguments)
        if capacity > prompt.shape[1]:
            model(input_ids=prompt[:1, :1], **arguments)
    finally:
        sys.setprofile(None)
    return sorted(called)
