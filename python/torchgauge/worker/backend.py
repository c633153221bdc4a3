"""A transformers model, as it is or under `torch.compile`."""

import inspect
import mmap
from collections import Counter
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any
from unittest import mock

import torch
from transformers import GenerationConfig, GenerationMixin, StoppingCriteria, StoppingCriteriaList
from transformers.cache_utils import (
    EncoderDecoderCache,
    StaticCache,
    StaticLayer,
    StaticSlidingWindowLayer,
)

from torchgauge.messages import Tracing
from torchgauge.modeling import encoder_decoder, private_api
from torchgauge.modeling import model as modeling
from torchgauge.modeling.experts import ExpertWatch
from torchgauge.protocol import UsageError
from torchgauge.timing.backend import Backend, Tensors
from torchgauge.timing.run import Run
from torchgauge.worker import dynamo, rewind


class FirstToken(StoppingCriteria):
    """Calls `then` when `generate` first asks whether to stop, once it has chosen a token."""

    def __init__(self, prompt: torch.Tensor, then: Callable[[], object]) -> None:
        self.then, self.has_come = then, False
        self.never = prompt.new_zeros(len(prompt), dtype=torch.bool)

    def __call__(self, input_ids: Any, scores: Any, **options: Any) -> Any:
        if not self.has_come:
            self.has_come = True
            self.then()
        return self.never


class Transformers(Backend):
    def load(self) -> None:
        self.model = modeling.load(self.request["model"], self.device)
        # The load pays for reading mapped weights, not the first run.
        if self.device.type == "cpu":
            for weight in self.model.parameters():
                weight.view(-1)[:: mmap.PAGESIZE // weight.itemsize].sum()

    def prepare(self, capacity: int) -> None:
        # A model's own settings would stop at EOS, sample, or suppress tokens.
        self.model.generation_config = GenerationConfig(
            do_sample=False,
            disable_compile=True,
            use_cache=True,
            decoder_start_token_id=getattr(self.model.config, "decoder_start_token_id", None),
        )
        self.accepted = inspect.signature(self.model.forward).parameters
        self.capacity = capacity
        if capacity:
            self.cache = self._static_cache(capacity)
            # It makes its tensors on first use, which would cost the compiled model a graph.
            self.generate(self.prompt[:, :1], 1, Run(self.device), lambda: None)
        compiles = self.request["compiler"]
        self.compiled = dynamo.CompiledForward(self.model, self.request) if compiles else None

    def _static_cache(self, capacity: int) -> Any:
        config = self.model.config
        if not private_api.has_standard_cache.get(self.model)():
            raise UsageError(f"transformers has no static cache for {config.model_type}")
        decoder = config.get_text_config(decoder=True)
        cache = StaticCache(decoder, capacity)
        # A sliding layer counts its tokens in a Python int, and a graph is recorded for each value
        # of one. A plain layer counts on the device, and the mask makes the window.
        for index, layer in enumerate(cache.layers):
            if self.request["cudagraphs"] and type(layer) is StaticSlidingWindowLayer:
                cache.layers[index] = StaticLayer(capacity)
        if known := encoder_decoder.of(config):
            return EncoderDecoderCache(cache, StaticCache(decoder, known.encoded_positions))
        return cache

    def forward(self, input_ids: torch.Tensor) -> Any:
        return self.model(**modeling.model_inputs(input_ids, self.inputs), use_cache=False).logits

    def encode(self) -> None:
        self.encoded = self.model.get_encoder()(**self.inputs) if self.inputs else None

    def step(self, input_ids: torch.Tensor, positions: torch.Tensor, depth: int) -> Any:
        """Passes what `generate` would, so that the same graphs are compiled."""
        batch, tokens = input_ids.shape
        options: dict[str, Any] = {"encoder_outputs": self.encoded}
        if self.encoded is None:
            options = {"position_ids": positions.repeat(batch, 1), "logits_to_keep": 1}
            options = {name: value for name, value in options.items() if name in self.accepted}
            options["attention_mask"] = input_ids.new_ones(batch, depth + tokens)
        arguments = self.model.prepare_inputs_for_generation(
            input_ids,
            past_key_values=self.cache,
            use_cache=True,
            is_first_iteration=depth == 0,
            **options,
        )
        return self.model(**arguments, return_dict=True).logits[:, -1:]

    def clear_cache(self, checked: bool) -> None:
        self.cache.reset()

    def hold_cache(self, depth: int) -> Callable[[], None]:
        return rewind.to_here(self.cache, depth, self.capacity)

    def generate(
        self, prompt: torch.Tensor, new_tokens: int, run: Run, then: Callable[[], object]
    ) -> Tensors:
        """By transformers' own loop, which is what its users run."""
        first_token, inputs = FirstToken(prompt, then), modeling.model_inputs(prompt, self.inputs)
        if not self.inputs:
            inputs["attention_mask"] = torch.ones_like(prompt)
        with run.timed():
            # A model's own `generate` may wrap this one, as in language detection.
            generated: Any = GenerationMixin.generate(
                self.model,
                **inputs,
                past_key_values=self.cache,
                max_new_tokens=new_tokens,
                stopping_criteria=StoppingCriteriaList([first_token]),
                output_logits=run.keep_logits,
                return_dict_in_generate=True,
            )
        tokens = generated.sequences[:, prompt.shape[1] :]
        if tokens.shape[1] != new_tokens or not first_token.has_come:
            raise UsageError(f"`generate` gave {tokens.shape[1]} tokens, not {new_tokens}")
        logits = {"logits": torch.stack(generated.logits, dim=1)} if run.keep_logits else {}
        return {"tokens": tokens} | logits

    def counters(self) -> Counter[str]:
        if self.compiled:
            return self.compiled.counters()
        if dynamo.graphs_compiled() > 0:
            raise UsageError("a part of the model was compiled, so its time is not that of eager")
        return Counter()

    def watching_experts(
        self, note: Callable[[torch.Tensor], object]
    ) -> AbstractContextManager[object]:
        if self.compiled is None:
            return ExpertWatch(note)
        return mock.patch.object(self.compiled, "note_experts", note)

    def tracing(self) -> Tracing | None:
        return self.compiled.report() if self.compiled else None
