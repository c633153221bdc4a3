"""A transformers model, as it is or under `torch.compile`."""

import inspect
import mmap
from collections.abc import Callable
from contextlib import nullcontext
from typing import Any

import torch
from transformers import GenerationConfig, GenerationMixin, StoppingCriteria, StoppingCriteriaList
from transformers.cache_utils import (
    EncoderDecoderCache,
    StaticCache,
    StaticLayer,
    StaticSlidingWindowLayer,
)

from torchgauge.modeling import encoder_decoder, heads, private_api, quantization
from torchgauge.modeling import model as modeling
from torchgauge.modeling.cache_shapes import cache_argument, is_recurrent
from torchgauge.protocol import UsageError
from torchgauge.timing.backend import Tensors
from torchgauge.timing.call import Call
from torchgauge.timing.run import Run
from torchgauge.worker import recurrent_kernels, regional, rewind
from torchgauge.worker.module import ModuleBackend


class EachToken(StoppingCriteria):
    """`generate` asks whether to stop once it has chosen a token. `then` follows the first."""

    def __init__(self, prompt: torch.Tensor, run: Run, then: Callable[[], object]) -> None:
        self.run, self.then, self.has_come = run, then, False
        self.never = prompt.new_zeros(len(prompt), dtype=torch.bool)

    def __call__(self, input_ids: Any, scores: Any, **options: Any) -> Any:
        if not self.has_come:
            self.has_come = True
            self.then()
        self.run.mark_token()
        return self.never


class AutocastCache(StaticCache):
    """RoPE leaves the keys in float32, and a static layer has one dtype for keys and values."""

    def update(self, key_states: Any, value_states: Any, *arguments: Any, **options: Any) -> Any:
        dtype = torch.get_autocast_dtype(key_states.device.type)
        return super().update(key_states.to(dtype), value_states.to(dtype), *arguments, **options)


def _copy_query_offsets(cache: Any) -> None:
    """FlexAttention's mask reads the offset only after the cache has advanced it in place."""
    offset_of = cache.get_query_offset
    cache.get_query_offset = lambda *layer, **named: offset_of(*layer, **named) + 0


class Transformers(ModuleBackend):
    def load(self) -> None:
        files, training = self.request["model"], self.request["mode"] == "train"
        self.model = modeling.load(files, self.device, training)
        self.head = heads.of(self.model)
        if training:
            # A step writes to its weights, and a mapped page would first have to be copied.
            for weight in self.model.parameters():
                weight.data = weight.data.clone()
        elif files["autocast"]:
            self.model.requires_grad_()  # As a loaded model does, or autocast would keep no cast.
        if self.request["training"]["activation_checkpointing"]:
            if not self.model.supports_gradient_checkpointing:
                raise UsageError(f"{type(self.model).__name__} has no activation checkpointing")
            self.model.gradient_checkpointing_enable({"use_reentrant": False})
        # The load pays for reading mapped weights, not the first run.
        if self.device.type == "cpu":
            for weight in self.model.parameters():
                weight.view(-1).view(torch.uint8)[:: mmap.PAGESIZE].sum()
        quantization.joined(self.model)

    def prepare(self, capacity: int) -> None:
        self.arguments = heads.arguments(self.model, self.prompt, self.inputs)
        if is_recurrent(self.model):
            with modeling.autocast(self.request["model"], self.device):
                self.kernels = recurrent_kernels.called_by(self.model, self.prompt, capacity)
        if capacity:
            self._prepare_to_generate(capacity)
        super().prepare(capacity)

    def _prepare_to_generate(self, capacity: int) -> None:
        config = self.model.config
        # A model's own settings would stop at EOS, sample, or suppress tokens.
        self.model.generation_config = GenerationConfig(
            do_sample=False,
            disable_compile=True,
            use_cache=True,
            decoder_start_token_id=heads.start_token(config) if config.is_encoder_decoder else None,
        )
        self.accepted = inspect.signature(self.model.forward).parameters
        self.capacity = capacity
        self.cache = self._static_cache(capacity)
        self.cache_argument = {cache_argument(self.model): self.cache}
        noting = regional.noting_cache_numbers(self.model, self.cache, self.cache_numbers)
        is_regional = self.request["compiler"] and self.request["dynamo"]["regional"]
        casting = modeling.autocast(self.request["model"], self.device)
        # The cache makes its tensors on first use, which would cost the compiled model a graph.
        with casting, noting if is_regional else nullcontext():
            self.generate(self.prompt[:, :1], 1, Run(self.device), lambda: None)

    def _static_cache(self, capacity: int) -> Any:
        config = self.model.config
        if not private_api.has_standard_cache.get(self.model)():
            raise UsageError(f"transformers has no static cache for {config.model_type}")
        decoder = config.get_text_config(decoder=True)
        cache = (AutocastCache if self.request["model"]["autocast"] else StaticCache)(
            decoder, capacity
        )
        if self.compiles_its_attention:
            _copy_query_offsets(cache)
        # A sliding layer counts its tokens in a Python int, and a graph is recorded for each value
        # of one. A plain layer counts on the device, and the mask makes the window.
        for index, layer in enumerate(cache.layers):
            if self.request["cudagraphs"] and type(layer) is StaticSlidingWindowLayer:
                cache.layers[index] = StaticLayer(capacity)
        if known := encoder_decoder.of(config):
            return EncoderDecoderCache(cache, StaticCache(decoder, known.encoded_positions))
        if self.head is heads.Head.SEQ2SEQ:
            return EncoderDecoderCache(cache, StaticCache(decoder, self.prompt.shape[1]))
        return cache

    def forward(self, input_ids: torch.Tensor) -> Any:
        return heads.logits(self.head, self.model(**self.arguments))

    def module_call(self) -> Call:
        arguments = heads.arguments(self.model, self.prompt, self.inputs)
        return Call(self.model, (), arguments | heads.labels(self.model, self.prompt))

    def decoder_prompt(self, prompt: torch.Tensor) -> torch.Tensor:
        if self.head is not heads.Head.SEQ2SEQ:
            return prompt
        return prompt.new_full((len(prompt), 1), heads.start_token(self.model.config))

    def _to_encode(self) -> Tensors:
        return {"input_ids": self.prompt} if self.head is heads.Head.SEQ2SEQ else self.inputs

    def encode(self) -> None:
        self.encoded = self.model.get_encoder()(**given) if (given := self._to_encode()) else None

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
            **self.cache_argument,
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
        prompt = self.decoder_prompt(prompt)
        each_token, encoded = EachToken(prompt, run, then), self._to_encode()
        inputs: dict[str, Any] = encoded | {"decoder_input_ids" if encoded else "input_ids": prompt}
        if "input_ids" in inputs:
            inputs["attention_mask"] = torch.ones_like(inputs["input_ids"])
        with run.timed():
            # A model's own `generate` may wrap this one, as in language detection.
            generated: Any = GenerationMixin.generate(
                self.model,
                **inputs,
                **self.cache_argument,
                max_new_tokens=new_tokens,
                stopping_criteria=StoppingCriteriaList([each_token]),
                output_logits=run.keep_outputs,
                return_dict_in_generate=True,
            )
        tokens = generated.sequences[:, prompt.shape[1] :]
        if tokens.shape[1] != new_tokens or not each_token.has_come:
            raise UsageError(f"`generate` gave {tokens.shape[1]} tokens, not {new_tokens}")
        logits = {"logits": torch.stack(generated.logits, dim=1)} if run.keep_outputs else {}
        return {"tokens": tokens} | logits
