"""How the reference chooses experts. harness/worker/routing.cpp does the same."""

from collections.abc import Sequence
from typing import Any

import torch

aten = torch.ops.aten

NEAR_TIE_ROUNDINGS = 4


class NotTheseRouters(Exception):
    """A backend's choices are not those of this model's routers, as when it told only some."""


def _typical(scores: torch.Tensor) -> torch.Tensor:
    # A router may rule experts out with an infinite score.
    return scores.double().where(scores.isfinite(), torch.nan).square().nanmean(-1).sqrt()


def _margin(scores: torch.Tensor, chosen: torch.Tensor) -> torch.Tensor:
    """How far the worst pick scored above the best that was left, as a share of a typical score."""
    wide = scores.double()
    taken = torch.zeros_like(wide, dtype=torch.bool).scatter_(-1, chosen, True)
    margin = wide.gather(-1, chosen).amin(-1) - wide.masked_fill(taken, -torch.inf).amax(-1)
    return (margin / _typical(scores)).masked_fill(taken.sum(-1) < chosen.shape[-1], -torch.inf)


class Rerouted:
    """Takes the runner-up wherever rounding could have decided a choice of experts."""

    def __init__(self, dtype: torch.dtype) -> None:
        self.closeness = NEAR_TIE_ROUNDINGS * torch.finfo(dtype).eps

    def __call__(self, operator: Any, args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
        if operator is not aten.topk.default or args[1] >= args[0].shape[-1]:
            return operator(*args, **kwargs)
        scores, count = args[:2]
        best, chosen = scores.topk(count + 1, dim=-1)
        near = (best[..., -2] - best[..., -1]) <= self.closeness * _typical(scores)
        chosen[..., -2] = torch.where(near, chosen[..., -1], chosen[..., -2])
        chosen = chosen[..., :-1].contiguous()
        return scores.gather(-1, chosen), chosen


class Following:
    """Takes one text's `experts` [positions, picks], and notes each pick's margin in `margins`."""

    def __init__(self, experts: torch.Tensor, margins: torch.Tensor) -> None:
        self.experts, self.margins = experts, margins
        self.picks_taken = 0

    def __call__(self, operator: Any, args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
        result = operator(*args, **kwargs)
        if operator is not aten.topk.default:
            return result
        scores, own = args[0], result[1]
        positions, picks = self.experts.shape
        # A model may be run again over the same text, for more of its logits.
        first = self.picks_taken % picks
        columns = slice(first, first + own.numel() // positions)
        told = self.experts[:, columns]
        if told.numel() != own.numel() or own.shape[:-1] != scores.shape[:-1]:
            raise NotTheseRouters
        self.picks_taken += told.shape[1]
        chosen = told.reshape(own.shape).to(own.device).contiguous()
        margins = _margin(scores, chosen)[..., None].expand_as(chosen)
        self.margins[:, columns] = margins.reshape(told.shape)
        return scores.gather(-1, chosen), chosen

    def check_that_all_were_taken(self) -> None:
        if not self.picks_taken or self.picks_taken % self.experts.shape[1]:
            raise NotTheseRouters


class FollowingNearTies:
    """Takes a backend's choices, router after router, wherever rounding could have made them."""

    def __init__(self, choices: list[torch.Tensor], dtype: torch.dtype) -> None:
        self.choices, self.calls = choices, 0
        self.closeness = 2 * NEAR_TIE_ROUNDINGS * torch.finfo(dtype).eps

    def __call__(self, operator: Any, args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
        result = operator(*args, **kwargs)
        if operator is not aten.topk.default or self.calls >= len(self.choices):
            return result
        scores, own, told = args[0], result[1], self.choices[self.calls].to(args[0].device)
        self.calls += 1
        if told.shape != own.shape or own.shape[:-1] != scores.shape[:-1]:
            return result
        chosen = told.where((_margin(scores, told) >= -self.closeness)[..., None], own)
        return scores.gather(-1, chosen), chosen
