"""Notes which experts a model's routers choose. Each `topk` is taken to be a router's."""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch.overrides import TorchFunctionMode

TOP_K = (torch.topk, torch.Tensor.topk)


class ExpertWatch(TorchFunctionMode):
    """Hands each choice to `note`, in code that Dynamo has not compiled."""

    def __init__(self, note: Callable[[torch.Tensor], object]) -> None:
        super().__init__()
        self.note = note

    def __torch_function__(
        self, function: Any, types: Any, args: Sequence[Any] = (), kwargs: Any = None
    ) -> Any:
        result = function(*args, **kwargs or {})
        if function in TOP_K:
            self.note(result[1])
        return result


def by_position(
    choices: list[torch.Tensor], batch: int, call_tokens: list[int]
) -> torch.Tensor | None:
    """Joins the choices of calls with so many tokens each into [batch, positions, picks].

    Gives None unless every token has as many picks, as under any router.
    """
    routers, extra = divmod(len(choices), len(call_tokens))
    if not routers or extra:
        return None
    calls = []
    for index, tokens in enumerate(call_tokens):
        picks = choices[index * routers : (index + 1) * routers]
        if any(one.numel() % (batch * tokens) for one in picks):
            return None
        calls.append(torch.cat([one.reshape(batch, tokens, -1) for one in picks], dim=2))
    return torch.cat(calls, dim=1) if len({call.shape[2] for call in calls}) == 1 else None
