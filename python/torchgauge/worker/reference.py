"""Scores a capture's tokens with the transformers model, with no cache."""

import inspect
import math
import tempfile
from pathlib import Path
from typing import Any
from unittest import mock

import torch
from safetensors.torch import load_file, save_file

from torchgauge.modeling import device
from torchgauge.modeling import model as modeling
from torchgauge.protocol import Message
from torchgauge.worker import modes

PIECE_ELEMENTS = 1 << 26


def _row_logits(model: Any, inputs: dict[str, torch.Tensor], logits: torch.Tensor) -> None:
    """Fills logits [steps, vocabulary], for the last positions of one text."""
    steps, vocabulary = logits.shape
    length = inputs.get("input_ids", inputs.get("decoder_input_ids", logits)).shape[1]
    if "logits_to_keep" not in inspect.signature(model.forward).parameters:
        logits.copy_(model(**inputs, use_cache=False).logits[0, -steps:])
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
    size = max(1, PIECE_ELEMENTS // vocabulary)
    with mock.patch.object(decoder, "forward", run_decoder if decoder is model else once):
        for kept, piece in zip(positions.split(size), logits.split(size), strict=True):
            piece.copy_(model(**inputs, use_cache=False, logits_to_keep=kept).logits[0])


def score(request: Message) -> Message:
    place = device.prepare(request)
    model = modeling.load(request["model"], place)
    capture = load_file(request["capture"])
    text, shape = capture["input_ids"], capture["logits"].shape
    if request["tokens"]:
        text = torch.cat([text, torch.tensor(request["tokens"]).view(shape[:2])[:, :-1]], dim=1)
    features = load_file(request["features"])["input_features"] if request["features"] else None

    def all_logits(dtype: torch.dtype) -> torch.Tensor:
        with tempfile.NamedTemporaryFile(dir=Path(request["output"]).parent) as file:
            mapped = torch.from_file(file.name, shared=True, size=math.prod(shape), dtype=dtype)
        return mapped.view(shape)

    def fill(logits: torch.Tensor) -> None:
        for row in range(shape[0]):
            heard = None if features is None else features[row : row + 1].to(place, model.dtype)
            _row_logits(
                model, modeling.model_inputs(text[row : row + 1].to(place), heard), logits[row]
            )

    scores = {"reference": all_logits(torch.float32), "golden": all_logits(torch.float64)}
    fill(scores["reference"])
    if model._can_set_experts_implementation():
        model.set_experts_implementation("eager")  # The grouped product has no float64.
    in_float64 = modes.InFloat64()  # type: ignore[no-untyped-call]
    with in_float64, modes.WideConvolutions():
        fill(scores["golden"])
    if in_float64.chose_experts:
        scores["rerouted"] = all_logits(torch.float32)
        with modes.Rerouted(model.dtype):
            fill(scores["rerouted"])
    save_file(scores, request["output"])
    return {"numerics": device.numerics(place)}
