"""Exports a graph in parts: what comes before the layers, each kind of layer, and what follows."""

import contextlib
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import torch
from torch.export import Dim, ExportedProgram
from transformers.cache_utils import Cache

from torchgauge.compile import graphs
from torchgauge.compile.export import Blueprint, trace
from torchgauge.compile.layer_kinds import LayerCall, cannot_split, hidden_of, in_place_of, survey
from torchgauge.compile.signature import inputs_of, results_of
from torchgauge.messages import RegionCall
from torchgauge.modeling.stacks import repeated_layers

Tensors = list[torch.Tensor]


@dataclass(frozen=True)
class Regions:
    programs: dict[str, ExportedProgram]
    calls: list[RegionCall]
    results: list[torch.Tensor]  # Blank ones, as the whole graph would give them.


@dataclass(frozen=True)
class _Slot:
    """Stands for one of a layer's tensors in its arguments, or with no number for the cache."""

    number: int | None


class _AfterTheLayers(Exception):
    pass


class _Region(torch.nn.Module):
    def __init__(self, body: Callable[[Tensors], Any]) -> None:
        super().__init__()
        self.body = body

    def forward(self, tensors: Tensors) -> Any:
        return self.body(tensors)


def _mapped(nest: Any, change: Callable[[Any], Any]) -> Any:
    if type(nest) in (list, tuple):
        return type(nest)(_mapped(one, change) for one in nest)
    if type(nest) is dict:
        return {name: _mapped(one, change) for name, one in nest.items()}
    return change(nest)


def _as_result(call: LayerCall, hidden: torch.Tensor) -> Any:
    return hidden if call.results is None else (hidden, *[None] * (call.results - 1))


class _Splitter:
    """A value has a place: the graph's arguments come first, and then the prologue's results."""

    def __init__(self, whole: Blueprint) -> None:
        assert isinstance(whole.module, graphs.Function)
        self.whole, self.function = whole, whole.module
        self.layers = repeated_layers(self.function.model)
        self.returns_experts, self.function.returns_experts = self.function.returns_experts, False
        self.values, self.dynamic = map(list, zip(*whole.arguments(), strict=True))
        self.hidden = len(self.values)
        inputs = self.hidden - len(whole.weights)
        self.weights = dict(enumerate(whole.weights, inputs))
        self.cache = range(2, inputs)  # After the tokens and their positions.
        with whole.fake_mode, whole.device:
            self.calls = survey(
                lambda: self._run(dict(enumerate(self.values)), self.function.forward),
                self.layers,
                self.values,
                self.cache,
            )
        within = tuple(f"{path}." for path in self.layers)
        # The cache's first buffer tells the masks their size.
        self.outer = list(range(min(inputs, 3))) + [
            place for place, name in self.weights.items() if not name.startswith(within)
        ]
        self.arguments: list[tuple[Any, list[int]]] = []  # Of each call, with its tensors' places.

    def _run(self, given: dict[int, torch.Tensor], body: Callable[..., Any]) -> Any:
        """Calls `body` with the function's inputs. Others stand in for those that are not given."""
        inputs: list[Any] = [given.get(0), []]
        if self.cache:
            buffers = [given[place] for place in self.cache if place in given]
            other = next((one for one in buffers if one.dim() == 4), torch.empty(0, 0, 0, 0))
            inputs[1:] = [given[1], [given.get(place, other) for place in self.cache], []]
        weights = {f"model.{name}": given[at] for at, name in self.weights.items() if at in given}
        runner = _Region(lambda _: body(*inputs))
        runner.model = self.function.model
        return torch.func.functional_call(runner, weights, ([],))

    def _export(
        self, places: list[int], dtype: torch.dtype | None, body: Callable[[Any], Any]
    ) -> ExportedProgram:
        """`body` is given the tensors by their places. The hidden states are of this `dtype`."""
        with self.whole.fake_mode:
            examples = [
                self.values[place].to(dtype if place == self.hidden else None) for place in places
            ]
        region = _Region(lambda tensors: body(dict(zip(places, tensors, strict=True))))
        shapes = [self.dynamic[place] or None for place in places]
        return trace(self.function.model, region, (examples,), (shapes,))

    def _before_the_layers(self, given: dict[int, torch.Tensor]) -> Tensors:
        shared: dict[torch.Tensor, int] = {}  # Beside the hidden states, with their places.
        firsts: Tensors = []

        def note(path: str, _forward: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
            hidden = hidden_of((args, kwargs))
            firsts.append(hidden)
            places: list[int] = []

            def slot_of(value: Any) -> Any:
                if torch.is_tensor(value):
                    # The first layer's hidden states may be another argument too.
                    later = self.hidden + 1 + len(shared)
                    place = shared.setdefault(value, later) if places else self.hidden
                    places.extend([] if place in places else [place])
                    return _Slot(places.index(place))
                if isinstance(value, Cache):
                    return _Slot(None)
                if not isinstance(value, bool | int | float | str | None):
                    raise cannot_split(f"{path} takes a {type(value).__name__}")
                return value

            self.arguments.append((_mapped((args, kwargs), slot_of), places))
            if len(self.arguments) == len(self.calls):
                raise _AfterTheLayers
            return _as_result(self.calls[len(self.arguments) - 1], hidden)

        with in_place_of(self.layers, note), contextlib.suppress(_AfterTheLayers):
            self._run(given, self.function.forward)
        return [one.contiguous() for one in (firsts[0], *shared)]

    def prologue(self) -> ExportedProgram:
        program = self._export(self.outer, None, self._before_the_layers)
        dims = {
            str(tensor.shape[axis]): dim
            for place, tensor in zip(self.outer, inputs_of(program), strict=True)
            for axis, dim in self.dynamic[place].items()
        }
        for result in results_of(program):
            sizes: dict[int, Any] = dict(enumerate(result.shape))
            symbols = {axis: size for axis, size in sizes.items() if not isinstance(size, int)}
            sizes |= {axis: size.node.hint for axis, size in symbols.items()}
            with self.whole.fake_mode:
                blank = torch.empty([*sizes.values()], dtype=result.dtype, device=result.device)
            self.values.append(blank)
            self.dynamic.append({at: dims.get(str(size), Dim.AUTO) for at, size in symbols.items()})
        return program

    def places_of(self, number: int) -> list[int]:
        positions = [1] if self.cache else []
        places = [*self.arguments[number][1], *positions, *self.calls[number].reads]
        return list(dict.fromkeys(places))

    def kind_of(self, number: int) -> object:
        call = self.calls[number]
        layouts = [
            (self.values[place].shape, self.values[place].dtype, self.dynamic[place])
            for place in self.places_of(number)
        ]
        return call.steps, call.given, self.arguments[number][0], layouts

    def layer(self, number: int) -> ExportedProgram:
        call, (arguments, places) = self.calls[number], self.arguments[number]

        def body(given: dict[int, torch.Tensor]) -> Any:
            def call_it(_input_ids: Any, *step_inputs: Any) -> Any:
                cache = self.function.cache_over(*step_inputs[:2]) if self.cache else None

                def filled(slot: Any) -> Any:
                    if not isinstance(slot, _Slot):
                        return slot
                    return cache if slot.number is None else given[places[slot.number]]

                args, kwargs = _mapped(arguments, filled)
                with self.function.casting():
                    return hidden_of(self.layers[call.path](*args, **kwargs)).contiguous()

            return graphs.with_experts(lambda: self._run(given, call_it), self.returns_experts)

        return self._export(self.places_of(number), call.given, body)

    def epilogue(self) -> ExportedProgram:
        def body(given: dict[int, torch.Tensor]) -> Any:
            calls = iter(self.calls)
            with in_place_of(self.layers, lambda *_: _as_result(next(calls), given[self.hidden])):
                return self._run(given, self.function.forward)

        return self._export([self.hidden, *self.outer], self.calls[-1].gives, body)


def export_regions(whole: Blueprint) -> Regions:
    splitter = _Splitter(whole)
    programs = {"prologue": splitter.prologue()}
    calls = [RegionCall(region="prologue", inputs=splitter.outer)]
    kinds: list[object] = []
    experts: Tensors = []
    for number in range(len(splitter.calls)):
        if (kind := splitter.kind_of(number)) not in kinds:
            kinds.append(kind)
        # libtorch finds a model's files by the start of their names, so none may begin another.
        if (name := f"layer_{kinds.index(kind):03}") not in programs:
            programs[name] = splitter.layer(number)
        calls.append(RegionCall(region=name, inputs=splitter.places_of(number)))
        experts += results_of(programs[name])[1:]
    programs["epilogue"] = splitter.epilogue()
    calls.append(RegionCall(region="epilogue", inputs=[splitter.hidden, *splitter.outer]))
    return Regions(programs, calls, [*results_of(programs["epilogue"]), *experts])
