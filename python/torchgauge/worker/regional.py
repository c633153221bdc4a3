"""Lets one graph of Dynamo's serve all the layers of a kind, although each has its own number."""

import copy
import functools
from collections.abc import Callable
from typing import Any

import torch
from transformers.cache_utils import StaticCache


@functools.cache
def _viewing(kind: type) -> type:
    class View(kind):  # type: ignore[misc]
        """Dynamo would compile a graph for each index into the cache's list of layers."""

        def update(self, keys: Any, values: Any, _number: int, *others: Any, **options: Any) -> Any:
            return self.own.update(keys, values, 0, *others, **options)

    return View


def _view_of(cache: Any, number: Any) -> Any:
    own = copy.copy(cache)
    own.layers = [cache.layers[number]]
    view = copy.copy(cache)
    view.__class__, view.own = _viewing(view.__class__), own
    return view


def with_its_own_cache(layer: torch.nn.Module, forward: Callable[..., Any]) -> Callable[..., Any]:
    """A layer that uses its number for anything else is still compiled for that number."""
    numbers = {getattr(module, "layer_idx", None) for module in layer.modules()} - {None}
    if len(numbers) != 1:
        return forward
    view_of = functools.cache(functools.partial(_view_of, number=numbers.pop()))

    def seen(value: Any) -> Any:
        return view_of(value) if isinstance(value, StaticCache) else value

    return lambda *arguments, **options: forward(
        *map(seen, arguments), **{name: seen(value) for name, value in options.items()}
    )
