"""Takes a static KV cache back to an earlier depth, in place, so that graphs stay valid."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import torch


def _undo_steps(state: dict[Any, Any], depth: int, capacity: int) -> Iterator[Callable[[], object]]:
    for name, value in state.items():
        yield partial(state.__setitem__, name, value)
        if isinstance(value, dict):
            yield from _undo_steps(value, depth, capacity)
        elif name in ("keys", "values") and value is not None and value.shape[2] == capacity:
            yield value[:, :, depth:].zero_
        elif torch.is_tensor(value):
            # A count, a recurrent state, or a sliding window, which rolls its oldest keys out.
            yield partial(value.copy_, value.clone())


def to_here(cache: Any, depth: int, capacity: int) -> Callable[[], None]:
    """Gives a function that restores the `depth` tokens now in the cache, and erases the rest."""
    layers = getattr(cache, "self_attention_cache", cache).layers
    steps = [step for layer in layers for step in _undo_steps(vars(layer), depth, capacity)]

    def rewind() -> None:
        for step in steps:
            step()

    return rewind
