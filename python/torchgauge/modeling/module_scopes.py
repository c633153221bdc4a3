"""Puts a context around each call of a model's modules."""

import functools
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any

import torch

Scope = Callable[[str], AbstractContextManager[Any]]


def _scoped(forward: Callable[..., Any], scope: Scope, label: str) -> Callable[..., Any]:
    @functools.wraps(forward)
    def scoped(*arguments: Any, **options: Any) -> Any:
        with scope(label):
            return forward(*arguments, **options)

    return scoped


@contextmanager
def module_scopes(model: torch.nn.Module, scope: Scope, prefix: str = "") -> Iterator[None]:
    """`scope` is given each module's path after `prefix`. Hooks would cost several times more."""
    modules = {module: path for path, module in model.named_modules() if path}
    own_forwards = {module: vars(module).get("forward") for module in modules}
    for module, path in modules.items():
        vars(module)["forward"] = _scoped(module.forward, scope, prefix + path)
    try:
        yield
    finally:
        for module, forward in own_forwards.items():
            del vars(module)["forward"]
            if forward:
                vars(module)["forward"] = forward
