"""The functions of a model that are compiled. The C++ worker passes their inputs in this order."""

import functools
import inspect
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import torch
from transformers.cache_utils import DynamicCache
from transformers.modeling_outputs import BaseModelOutput

from torchgauge.compile import cache
from torchgauge.modeling import encoder_decoder, heads
from torchgauge.modeling.cache_shapes import LayerShape, cache_argument
from torchgauge.modeling.experts import ExpertWatch

Tensors = list[torch.Tensor]


def _under_autocast(forward: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(forward)
    def cast(function: "Function", *inputs: Any) -> Any:
        with function.casting():
            return forward(function, *inputs)

    return cast


def with_experts(compute: Callable[[], torch.Tensor], is_wanted: bool) -> Any:
    """Adds what each router chose to the result."""
    chosen: Tensors = []
    with ExpertWatch(chosen.append) if is_wanted else nullcontext():
        result = compute()
    return [result, *chosen] if chosen else result


def _with_experts(forward: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(forward)
    def watched(function: "Function", *inputs: Any) -> Any:
        return with_experts(lambda: forward(function, *inputs), function.returns_experts)

    return watched


class Function(torch.nn.Module):
    def __init__(self, model: Any, returns_experts: bool = False) -> None:
        super().__init__()
        self.model = model
        self.returns_experts = returns_experts
        self.autocast: tuple[str, torch.dtype] | None = None

    def casting(self) -> AbstractContextManager[Any]:
        return torch.autocast(*self.autocast) if self.autocast else nullcontext()

    def cache_over(self, positions: torch.Tensor, buffers: Tensors) -> Any:
        return cache.over(buffers, positions)

    def logits(
        self,
        input_ids: torch.Tensor,
        positions: torch.Tensor,
        own_cache: Any,
        encoded: Tensors,
        **options: Any,
    ) -> Any:
        arguments = {"input_ids": input_ids, "position_ids": positions[None]}
        if encoded:
            arguments = {f"decoder_{name}": value for name, value in arguments.items()}
            own_cache = cache.with_encoded(own_cache, encoded, positions)
            # Never read, since cross-attention finds its keys and values in the cache.
            options["encoder_outputs"] = BaseModelOutput(last_hidden_state=encoded[0])  # type: ignore[arg-type]
        accepted = inspect.signature(self.model.forward).parameters
        given = {name: value for name, value in (arguments | options).items() if name in accepted}
        return self.model(**given, **{cache_argument(self.model): own_cache}, use_cache=True).logits


class Encoder(Function):
    """The encoder's inputs to each decoder layer's cross-attention keys and values."""

    @_under_autocast
    def forward(self, *inputs: torch.Tensor) -> Tensors:
        known = encoder_decoder.of(self.model.config)
        assert known is not None
        states = self.model.get_encoder()(**dict(zip(known.inputs, inputs, strict=True)))[0]
        return [
            projection(states).unflatten(2, (known.heads, -1)).transpose(1, 2).contiguous()
            for projection in known.cross_projections(self.model.get_decoder())
        ]


class Forward(Function):
    """input_ids [batch, tokens] to logits [batch, tokens, vocabulary]."""

    @_under_autocast
    @_with_experts
    def forward(self, input_ids: torch.Tensor, encoded: Tensors) -> Any:
        if not encoded:
            outputs = self.model(**heads.arguments(self.model, input_ids, {}))
            return heads.logits(heads.of(self.model), outputs)
        positions = torch.arange(input_ids.shape[1], device=input_ids.device)
        return self.logits(input_ids, positions, DynamicCache(), encoded)


class Step(Function):
    """Writes input_ids into the cache at `positions`; gives logits [batch, 1, vocabulary]."""

    @_under_autocast
    @_with_experts
    def forward(
        self, input_ids: torch.Tensor, positions: torch.Tensor, buffers: Tensors, encoded: Tensors
    ) -> Any:
        own_cache = self.cache_over(positions, buffers)
        # Nothing is padding. Some models would size this mask by the positions' values.
        unpadded = input_ids.new_ones(input_ids.shape[0], buffers[0].shape[2])
        options = {"logits_to_keep": 1, "attention_mask": None if encoded else unpadded}
        return self.logits(input_ids, positions, own_cache, encoded, **options)[:, -1:]


class RecurrentStep(Function):
    """The same for a model with recurrent layers, whose states follow the keys and values."""

    layers: list[LayerShape]
    continues: bool

    def cache_over(self, positions: torch.Tensor, buffers: Tensors) -> Any:
        return cache.with_states(self.layers, buffers, positions, self.continues)

    @_under_autocast
    @_with_experts
    def forward(
        self, input_ids: torch.Tensor, positions: torch.Tensor, buffers: Tensors, encoded: Tensors
    ) -> Any:
        own_cache = self.cache_over(positions, buffers)
        return self.logits(input_ids, positions, own_cache, encoded, logits_to_keep=1)[:, -1:]


class ReturningStep(Step):
    """For compilers that update nothing in place. Gives the logits, and then the new buffers."""

    def forward(
        self, input_ids: torch.Tensor, positions: torch.Tensor, buffers: Tensors, encoded: Tensors
    ) -> Any:
        written = [buffer.clone() for buffer in buffers]
        return [super().forward(input_ids, positions, written, encoded), *written]


class HoldingStep(torch.nn.Module):
    """Keeps the cache as its own state."""

    def __init__(self, model: Any, buffers: Tensors) -> None:
        super().__init__()
        self.step = Step(model)
        for index, buffer in enumerate(buffers):
            self.register_buffer(f"held_cache_{index}", buffer.zero_(), persistent=False)

    def forward(self, input_ids: torch.Tensor, positions: torch.Tensor, encoded: Tensors) -> Any:
        return self.step(input_ids, positions, list(self.buffers(recurse=False)), encoded)


class Weightless(torch.nn.Module):
    """Calls a function with the weights it is handed."""

    def __init__(self, function: torch.nn.Module, names: list[str]) -> None:
        super().__init__()
        self.names = [f"model.{name}" for name in names]
        # In a tuple it is no submodule, so export lifts none of its parameters.
        self.hidden = (function,)

    def forward(self, inputs: tuple[Any, ...], weights: Tensors) -> Any:
        named = dict(zip(self.names, weights, strict=True))
        return torch.func.functional_call(self.hidden[0], named, inputs)
