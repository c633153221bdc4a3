"""Lets one graph of Dynamo's serve all the layers of a kind, although each has its own number."""

import copy
import functools
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any
from unittest import mock

import torch
from transformers.cache_utils import StaticCache

from torchgauge.modeling.stacks import repeated_layers

CacheNumbers = dict[torch.nn.Module, set[int]]  # The layers of the cache that each one updates.


@functools.cache
def _viewing(kind: type) -> type:
    class View(kind):  # type: ignore[misc]
        """Dynamo would compile a graph for each index into the cache's list of layers."""

        def update(
            self, key_states: Any, value_states: Any, layer_idx: int, *others: Any, **options: Any
        ) -> Any:
            del layer_idx
            return self.own.update(key_states, value_states, 0, *others, **options)

    return View


def _view_of(cache: Any, number: Any) -> Any:
    own = copy.copy(cache)
    own.layers = [cache.layers[number]]
    view = copy.copy(cache)
    view.__class__, view.own = _viewing(view.__class__), own
    return view


@contextmanager
def noting_cache_numbers(model: torch.nn.Module, cache: Any, found: CacheNumbers) -> Iterator[None]:
    """Around an uncompiled run. A layer's own number need not be the one that it updates."""
    running: list[torch.nn.Module] = []
    update = cache.update

    def noted(
        key_states: Any, value_states: Any, layer_idx: int, *others: Any, **options: Any
    ) -> Any:
        for layer in running[-1:]:
            found.setdefault(layer, set()).add(layer_idx)
        return update(key_states, value_states, layer_idx, *others, **options)

    with ExitStack() as stack:
        for layer in repeated_layers(model).values():
            stack.enter_context(layer.register_forward_pre_hook(lambda one, _: running.append(one)))
        stack.enter_context(mock.patch.object(cache, "update", noted))
        yield


def with_its_own_cache(numbers: set[int], forward: Callable[..., Any]) -> Callable[..., Any]:
    """A layer that uses its number for anything else is still compiled for that number."""
    if len(numbers) != 1:
        return forward
    view_of = functools.cache(functools.partial(_view_of, number=min(numbers)))

    def seen(value: Any) -> Any:
        return view_of(value) if isinstance(value, StaticCache) else value

    return lambda *arguments, **options: forward(
        *map(seen, arguments), **{name: seen(value) for name, value in options.items()}
    )
