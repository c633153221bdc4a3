"""A case's fixed work on a transformers model."""

import sys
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

from torchgauge.modeling import encoder_decoder, private_api
from torchgauge.modeling.experts import ExpertWatch
from torchgauge.modeling.model import model_inputs
from torchgauge.protocol import Message, UsageError
from torchgauge.timing.device import Moment, synchronize
from torchgauge.timing.workload import Outcome, Workload
from torchgauge.worker import dynamo


class FirstToken(StoppingCriteria):
    """Notes when `generate` first asks whether to stop, which is once it has chosen a token."""

    moment: Moment | None = None

    def __call__(self, input_ids: Any, scores: Any, **options: Any) -> Any:
        if self.moment is None:
            self.moment = Moment(input_ids.device)
            self.then()
        return self.never

    def arm(self, input_ids: torch.Tensor, then: Callable[[], object]) -> None:
        self.moment, self.then = None, then
        self.never = input_ids.new_zeros(input_ids.shape[0], dtype=torch.bool)


class ModelWorkload(Workload):
    def __init__(self, request: Message, model: Any, device: torch.device) -> None:
        super().__init__(request, device)
        self.model = model
        self.first_token = FirstToken()

        # A model's own settings would stop at EOS, sample, or suppress tokens.
        model.generation_config = GenerationConfig(
            do_sample=False,
            disable_compile=True,
            use_cache=True,
            decoder_start_token_id=getattr(model.config, "decoder_start_token_id", None),
        )
        if self.generates:
            self.cache = self._static_cache(request["cudagraphs"])
            # It makes its tensors on first use, which would cost the compiled model a graph.
            self._generate(self.input_ids[:, :1], 1, keep_logits=False)
        self.compiled = None
        if request["compiler"]:
            self.compiled = dynamo.CompiledForward(model, request)

    def _static_cache(self, recorded: bool) -> Any:
        config = self.model.config
        if not private_api.has_standard_cache.get(self.model)():
            raise UsageError(f"transformers has no static cache for {config.model_type}")
        decoder = config.get_text_config(decoder=True)
        # The last token is never fed back, so it needs no slot.
        capacity = self.input_ids.shape[1] + self.new_tokens - 1
        cache = StaticCache(decoder, capacity)
        # A sliding layer counts its tokens in a Python int, and a graph is recorded for each value
        # of one. A plain layer counts on the device, and the mask makes the window.
        for index, layer in enumerate(cache.layers):
            if recorded and type(layer) is StaticSlidingWindowLayer:
                cache.layers[index] = StaticLayer(capacity)
        if not (known := encoder_decoder.of(config)):
            return cache
        return EncoderDecoderCache(cache, StaticCache(decoder, known.encoded_positions))

    def _generate(self, input_ids: torch.Tensor, new_tokens: int, keep_logits: bool) -> Outcome:
        self.cache.reset()
        self.first_token.arm(input_ids, self.after_prefill)
        inputs = model_inputs(input_ids, self.inputs)
        if not self.inputs:
            inputs["attention_mask"] = torch.ones_like(input_ids)
        synchronize(self.device)
        start = Moment(self.device)
        # Whisper's own `generate` wraps this one in language detection and a prompt of its choice.
        generated: Any = GenerationMixin.generate(
            self.model,
            **inputs,
            past_key_values=self.cache,
            max_new_tokens=new_tokens,
            stopping_criteria=StoppingCriteriaList([self.first_token]),
            output_logits=keep_logits,
            return_dict_in_generate=True,
        )
        latency_ms = Moment(self.device).milliseconds_since(start)
        wall_ms = start.wall_milliseconds_ago()

        tokens = generated.sequences[:, input_ids.shape[1] :].cpu()
        if tokens.shape[1] != new_tokens or self.first_token.moment is None:
            raise UsageError(f"`generate` gave {tokens.shape[1]} tokens, not {new_tokens}")
        ttft_ms = self.first_token.moment.milliseconds_since(start)
        logits = torch.stack(generated.logits, dim=1) if keep_logits else None
        return Outcome(
            latency_ms, latency_ms if new_tokens == 1 else ttft_ms, wall_ms, tokens, logits
        )

    def _forward(self, keep_logits: bool) -> Outcome:
        inputs = model_inputs(self.input_ids, self.inputs)
        synchronize(self.device)
        start = Moment(self.device)
        logits = self.model(**inputs, use_cache=False).logits
        latency_ms = Moment(self.device).milliseconds_since(start)
        wall_ms, tokens = start.wall_milliseconds_ago(), logits.argmax(-1).cpu()
        self.after_prefill()
        return Outcome(latency_ms, None, wall_ms, tokens, logits if keep_logits else None)

    def run(self, keep_logits: bool = False, max_new_tokens: int = sys.maxsize) -> Outcome:
        if self.generates:
            new_tokens = min(self.new_tokens, max_new_tokens)
            outcome = self._generate(self.input_ids, new_tokens, keep_logits)
        else:
            outcome = self._forward(keep_logits)
        if self.compiled is None and dynamo.graphs_compiled() > 0:
            raise UsageError("a part of the model was compiled, so its time is not that of eager")
        return outcome

    def counts(self) -> dict[str, int]:
        return dynamo.counts(self.compiled)

    def watching_experts(
        self, note: Callable[[torch.Tensor], object]
    ) -> AbstractContextManager[object]:
        if self.compiled is None:
            return ExpertWatch(note)
        return mock.patch.object(self.compiled, "note_experts", note)

    def tracing(self) -> Message | None:
        return self.compiled.report() if self.compiled else None
