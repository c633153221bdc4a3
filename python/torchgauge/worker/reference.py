"""Scores a capture's tokens with the transformers model, with no cache."""

import inspect
import math
import tempfile
from contextlib import AbstractContextManager, ExitStack
from pathlib import Path
from typing import Any
from unittest import mock

import torch
from safetensors.torch import load_file, save_file

from torchgauge.messages import Score, ScoreReply
from torchgauge.modeling import device, heads
from torchgauge.modeling import model as modeling
from torchgauge.modeling.checkpoint import read_inputs
from torchgauge.modeling.private_api import intercept, without_kernel_packages
from torchgauge.worker import modes, quantized, routing

PIECE_ELEMENTS = 1 << 26


def _row_logits(model: Any, inputs: dict[str, torch.Tensor], logits: torch.Tensor) -> None:
    """Fills logits [steps, vocabulary], for the last positions of one text."""
    steps, vocabulary = logits.shape
    length = inputs.get("decoder_input_ids", inputs.get("input_ids", logits)).shape[1]
    size = max(1, PIECE_ELEMENTS // vocabulary)
    if (steps <= size and length == steps) or "logits_to_keep" not in inspect.signature(
        model.forward
    ).parameters:
        logits.copy_(heads.logits(heads.of(model), model(**inputs))[0, -steps:])
        return
    decoder = model.get_decoder()
    run_decoder = decoder.forward
    outputs: list[Any] = []

    def once(*arguments: Any, **options: Any) -> Any:
        if not outputs:
            outputs.append(run_decoder(*arguments, **options))
        return outputs[0]

    # The head takes a few positions at a time, over hidden states that are computed once.
    positions = torch.arange(length - steps, length, device=model.device)
    with mock.patch.object(decoder, "forward", run_decoder if decoder is model else once):
        for kept, piece in zip(positions.split(size), logits.split(size), strict=True):
            piece.copy_(model(**inputs, logits_to_keep=kept).logits[0])


class Scorer:
    """Runs the model over a capture's texts, and keeps each pass's logits by name."""

    def __init__(self, request: Score, model: Any) -> None:
        self.request, self.model = request, model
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
        self.scores: dict[str, torch.Tensor] = {}

    def _blank_logits(self, dtype: torch.dtype) -> torch.Tensor:
        with tempfile.NamedTemporaryFile(dir=Path(self.request["output"]).parent) as file:
            mapped = torch.from_file(
                file.name, shared=True, size=math.prod(self.shape), dtype=dtype
            )
        return mapped.view(self.shape)

    def _inputs(self, row: int) -> dict[str, torch.Tensor]:
        others = {name: tensor[row : row + 1] for name, tensor in self.inputs.items()}
        return heads.arguments(self.model, self.text[row : row + 1].to(self.model.device), others)

    def run(
        self,
        name: str,
        *changes: AbstractContextManager[object],
        dtype: torch.dtype = torch.float32,
    ) -> None:
        logits = self._blank_logits(dtype)
        margins = None if self.experts is None else torch.empty(self.experts.shape)
        with ExitStack() as stack:
            for change in changes:
                stack.enter_context(change)
            for row in range(self.shape[0]):
                if self.experts is None or margins is None:
                    _row_logits(self.model, self._inputs(row), logits[row])
                    continue
                following = routing.Following(self.experts[row], margins[row])
                with intercept(following):
                    _row_logits(self.model, self._inputs(row), logits[row])
                following.check_that_all_were_taken()
        self.scores |= {name: logits} | ({} if margins is None else {f"{name}_margins": margins})


def score(request: Score) -> ScoreReply:
    place = device.prepare(request)
    model = modeling.load(request["model"], place)
    scorer = Scorer(request, model)
    try:
        scorer.run("reference", modeling.autocast(request["model"], place))
    except routing.NotTheseRouters:
        scorer.experts = None
        scorer.run("reference", modeling.autocast(request["model"], place))
    model.set_experts_implementation("eager")  # The grouped product has no float64.
    dynamic_layers = quantized.dequantize(model)
    in_float64 = modes.InFloat64()
    with modes.WideConvolutions(), without_kernel_packages():
        scorer.run("golden", intercept(in_float64), dtype=torch.float64)
        rounding = modes.InFloat64(request["anchor_bits"])
        scorer.run("anchor", intercept(rounding), quantized.int8_inputs(dynamic_layers))
    if in_float64.chose_experts and scorer.experts is None:
        scorer.run(
            "rerouted",
            modeling.autocast(request["model"], place),
            intercept(routing.Rerouted(modeling.compute_dtype(request["model"]))),
        )
    save_file(scorer.scores, request["output"])
    # The passes of generating are not those of scoring.
    work = None if request["tokens"] else in_float64.counted(model)
    return {"numerics": device.numerics(place), "work": work}
