"""Scores a capture's tokens with the transformers model, with no cache, a piece at a time."""

import inspect
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, nullcontext
from dataclasses import dataclass
from typing import Any
from unittest import mock

import torch
from safetensors.torch import load_file, save_file

from torchgauge.messages import Score, ScoreReply
from torchgauge.modeling import device, heads
from torchgauge.modeling import model as modeling
from torchgauge.modeling.checkpoint import read_inputs
from torchgauge.modeling.private_api import intercept, without_kernel_packages
from torchgauge.protocol import pause
from torchgauge.worker import modes, quantized, routing

Tensors = dict[str, torch.Tensor]


@dataclass
class Pass:
    """One way to run the model."""

    model: Any
    changes: Callable[[], list[AbstractContextManager[object]]]
    dtype: torch.dtype = torch.float32
    margins: torch.Tensor | None = None

    def call(self, following: routing.Following | None, **inputs: Any) -> Any:
        with ExitStack() as stack:
            for change in [*self.changes(), intercept(following) if following else nullcontext()]:
                stack.enter_context(change)
            outputs = self.model(**inputs)
        if following:
            following.check_that_all_were_taken()
        return outputs

    def pieces(
        self, inputs: Tensors, steps: int, size: int, following: routing.Following | None
    ) -> Iterator[torch.Tensor]:
        """The logits [positions, vocabulary] of one text's last steps."""
        text = inputs["decoder_input_ids" if "decoder_input_ids" in inputs else "input_ids"]
        length = text.size(1)
        can_choose = "logits_to_keep" in inspect.signature(self.model.forward).parameters
        if (steps <= size and length == steps) or not can_choose:
            logits = heads.logits(heads.of(self.model), self.call(following, **inputs))
            logits = logits[0, -steps:].cpu()  # They wait there while the other passes run.
            yield from logits.split(size)
            return
        decoder = self.model.get_decoder()
        run_decoder = decoder.forward
        outputs: list[Any] = []

        def once(*arguments: Any, **options: Any) -> Any:
            if not outputs:
                outputs.append(run_decoder(*arguments, **options))
            return outputs[0]

        # The head takes a few positions at a time, over hidden states that are computed once.
        for kept in torch.arange(length - steps, length, device=self.model.device).split(size):
            with mock.patch.object(
                decoder, "forward", run_decoder if decoder is self.model else once
            ):
                logits = self.call(following, **inputs, logits_to_keep=kept).logits[0]
            yield logits


class Scorer:
    def __init__(self, request: Score, place: torch.device) -> None:
        files = request["model"]
        self.request, self.model = request, (model := modeling.load(files, place))
        capture = load_file(request["capture"])
        self.text, self.shape = capture["input_ids"], capture["logits"].shape
        self.inputs = read_inputs(request["features"], model.device, model.dtype)
        if request["tokens"]:
            if heads.of(model) is heads.Head.SEQ2SEQ:
                self.inputs = {"input_ids": self.text.to(model.device)}
                self.text = self.text.new_full((len(self.text), 1), heads.start_token(model.config))
            generated = torch.tensor(request["tokens"]).view(self.shape[:2])
            self.text = torch.cat([self.text, generated[:, :-1]], dim=1)
        self.experts = load_file(request["experts"])["experts"] if request["experts"] else None

        weights = modeling.weights_of(model)
        wide = modeling.with_weights(
            modeling.as_stored(files, place), lambda name, _: weights[name]
        )
        wide.set_experts_implementation("eager")  # The grouped product has no float64.
        dynamic_layers = quantized.dequantize(wide)
        self.in_float64, rounding = modes.InFloat64(), modes.InFloat64(request["anchor_bits"])

        def widened(mode: modes.InFloat64) -> list[AbstractContextManager[object]]:
            return [modes.WideConvolutions(), without_kernel_packages(), intercept(mode)]

        self.passes = {
            "reference": Pass(model, lambda: [modeling.autocast(files, place)]),
            "golden": Pass(wide, lambda: widened(self.in_float64), torch.float64),
            "anchor": Pass(
                wide, lambda: [*widened(rounding), quantized.int8_inputs(dynamic_layers)]
            ),
        }
        rerouted = routing.Rerouted(modeling.compute_dtype(files))
        self.rerouted = Pass(wide, lambda: [modeling.autocast(files, place), intercept(rerouted)])

    def _pieces_of(self, one: Pass, row: int) -> Iterator[torch.Tensor]:
        others = {name: tensor[row : row + 1] for name, tensor in self.inputs.items()}
        inputs = heads.arguments(self.model, self.text[row : row + 1].to(self.model.device), others)
        following = None
        if self.experts is not None:
            one.margins = torch.empty(self.experts.shape) if one.margins is None else one.margins
            following = routing.Following(self.experts[row], one.margins[row])
        for logits in one.pieces(inputs, self.shape[1], self.request["piece_positions"], following):
            yield logits.to("cpu", one.dtype).contiguous()

    def _row(self, row: int) -> Iterator[Tensors]:
        sources = {name: self._pieces_of(one, row) for name, one in self.passes.items()}
        rerouted = self._pieces_of(self.rerouted, row)
        for _ in range(0, self.shape[1], self.request["piece_positions"]):
            piece = {name: next(source) for name, source in sources.items()}
            if self.in_float64.chose_experts and self.experts is None:
                piece["rerouted"] = next(rerouted)
            yield piece

    def write(self) -> None:
        left = self.shape[0] * self.shape[1]
        for row in range(self.shape[0]):
            for piece in self._row(row):
                left -= len(piece["golden"])
                for name, one in self.passes.items():
                    if not left and self.experts is not None and one.margins is not None:
                        piece[f"{name}_margins"] = one.margins
                save_file(piece, self.request["output"])
                if left:
                    pause({})


def score(request: Score) -> ScoreReply:
    place = device.prepare(request)
    scorer = Scorer(request, place)
    try:
        scorer.write()
    except routing.NotTheseRouters:  # That shows in the first pass, before any piece is written.
        scorer.experts = None
        scorer.write()
    # The passes of generating are not those of scoring.
    work = None if request["tokens"] else scorer.in_float64.counted(scorer.passes["golden"].model)
    return {"numerics": device.numerics(place), "work": work}
