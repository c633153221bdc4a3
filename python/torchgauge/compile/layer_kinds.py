"""Finds which of a model's layers are one program, by the operators that each calls.

Equal classes and shapes would not show it: a layer may scale by its own number, or have no RoPE.
"""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from typing import Any
from unittest import mock

import torch
from torch.fx.node import map_aggregate

from torchgauge.modeling import private_api
from torchgauge.protocol import UnsupportedError
from torchgauge.timing.call import named_tensors

Layers = dict[str, torch.nn.Module]
# Takes a layer's path, its own forward, and the arguments of the call.
StandIn = Callable[[str, Callable[..., Any], tuple[Any, ...], dict[str, Any]], Any]


@dataclass
class LayerCall:
    path: str
    reads: list[int]  # Its weights and its part of the cache, by their places among the arguments.
    given: torch.dtype  # That of the hidden states.
    gives: torch.dtype | None = None
    results: int | None = None  # The length of its tuple, if it gives one.
    steps: list[object] = field(default_factory=list)  # Equal for the layers of one kind.


def cannot_split(why: str) -> UnsupportedError:
    return UnsupportedError(f"regional: the model cannot be cut at its layers, since {why}")


def hidden_of(nest: Any) -> torch.Tensor:
    """The first tensor that a layer takes, or gives."""
    return next(iter(named_tensors(nest, "").values()))


@contextmanager
def in_place_of(layers: Layers, stand_in: StandIn) -> Iterator[None]:
    def bound(path: str, forward: Callable[..., Any]) -> Callable[..., Any]:
        return lambda *args, **kwargs: stand_in(path, forward, args, kwargs)

    with ExitStack() as patches:
        for path, layer in layers.items():
            patches.enter_context(mock.patch.object(layer, "forward", bound(path, layer.forward)))
        yield


class _Survey:
    def __init__(self, layers: Layers, arguments: list[torch.Tensor], cache: range) -> None:
        self.layers, self.cache = layers, cache
        self.places = {tensor: place for place, tensor in enumerate(arguments)}
        self.calls: list[LayerCall] = []
        self.labels: dict[torch.Tensor, object] | None = None  # Of the layer that is running.
        self.from_layers: set[torch.Tensor] = set()
        self.hidden: torch.Tensor | None = None
        self.hidden_was_read = False

    def call(self, path: str, forward: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        hidden, *others = named_tensors((args, kwargs), "").values()
        if self.calls and (hidden is not self.hidden or self.hidden_was_read):
            raise cannot_split(f"it computes between {self.calls[-1].path} and {path}")
        if self.from_layers.intersection(others):
            raise cannot_split(f"{path} takes more from earlier layers than the hidden states")
        weights = self.layers[path].state_dict(keep_vars=True).values()
        reads = list(dict.fromkeys(self.places[one] for one in weights if one in self.places))
        self.calls.append(call := LayerCall(path, reads, hidden.dtype))
        self.labels = {one: ("given", place) for place, one in enumerate([hidden, *others])}
        result = forward(*args, **kwargs)
        self.hidden = hidden_of(result)
        call.steps.append(self._label(self.hidden))
        self.labels = None
        if self.hidden.shape != hidden.shape:
            raise cannot_split(f"{path} changes the shape of the hidden states")
        call.gives = self.hidden.dtype
        call.results = len(result) if isinstance(result, tuple | list) else None
        return result

    def _label(self, value: Any) -> Any:
        if not torch.is_tensor(value):
            return value
        assert self.labels is not None
        call = self.calls[-1]
        if value in self.labels:
            source = self.labels[value]
        elif (place := self.places.get(value)) is not None:
            call.reads += [] if place in call.reads else [place]
            source = ("argument", call.reads.index(place))
        elif isinstance(value, private_api.FakeTensor.get()):
            raise cannot_split(f"{call.path} reads a tensor that it is not given")
        else:
            with private_api.no_dispatch():  # A constant, which is compiled in.
                data = value.detach().cpu().contiguous().view(-1).view(torch.uint8).numpy()
            source = hashlib.sha256(data.tobytes()).digest()
        return source, value.shape, value.dtype

    def __call__(self, operator: Any, args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
        result = operator(*args, **kwargs)
        if operator.namespace == "prim":  # It only asks about a tensor.
            return result
        if self.labels is None:
            for tensor in named_tensors((args, kwargs), "").values():
                self.hidden_was_read |= tensor is self.hidden
                is_layers_own = tensor in self.from_layers and tensor is not self.hidden
                if is_layers_own or self.places.get(tensor, -1) in self.cache:
                    raise cannot_split(
                        "it reads the cache, or a layer's values, outside that layer"
                    )
            return result
        steps = self.calls[-1].steps
        steps.append((operator, map_aggregate((args, kwargs), self._label)))
        for part, tensor in enumerate(named_tensors(result, "").values()):
            if tensor not in self.places:
                self.labels[tensor] = (len(steps), part)
                self.from_layers.add(tensor)
        return result


def survey(
    run: Callable[[], object], layers: Layers, arguments: list[torch.Tensor], cache: range
) -> list[LayerCall]:
    """`run` calls the model on the fake `arguments`, of which the `cache` is a part."""
    found = _Survey(layers, arguments, cache)
    # transformers then takes the paths that it takes under export.
    tracing = mock.patch.multiple(
        torch.compiler, is_compiling=lambda: True, is_exporting=lambda: True
    )
    with tracing, in_place_of(layers, found.call), private_api.intercept(found):
        run()
    if not found.calls:
        raise cannot_split("it calls none of them")
    return found.calls
