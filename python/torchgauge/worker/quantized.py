"""Writes a quantised checkpoint, and says how far its model's answers are from the original's."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import save_file

from torchgauge.messages import ScoreQuality, ScoreQualityReply, WriteQuantized
from torchgauge.modeling import device, heads, quantization
from torchgauge.modeling import model as modeling
from torchgauge.modeling.checkpoint import read_inputs
from torchgauge.protocol import UnsupportedError

# Of the case's random tokens, where no text is given.
MOST_POSITIONS = 1024
INT8_LEVELS = 127.5
FLOAT8_CAPABILITY = (8, 9)


def _save_aligned(tensors: dict[str, torch.Tensor], path: str) -> None:
    """Pads the header, so that the kernels can read the mapped weights where they are."""
    save_file(tensors, path, {"padding": ""})
    with Path(path).open("rb") as file:
        data_start = 8 + int.from_bytes(file.read(8), "little")
    if shortfall := -data_start % quantization.ALIGNMENT:
        save_file(tensors, path, {"padding": " " * shortfall})


def write(request: WriteQuantized) -> dict[str, object]:
    files, place = request["model"], device.prepare(request)
    needs_float8 = (request["scheme"], request["device"]) == ("float8_weight", "cuda")
    if needs_float8 and torch.cuda.get_device_capability(place) < FLOAT8_CAPABILITY:
        raise UnsupportedError("float8_weight needs a GPU of compute capability 8.9 or more")
    weights = modeling.weights_of(modeling.load(files, torch.device("cpu")))
    wanted = modeling.as_stored(files | {"quantize": request["scheme"]}, place)
    for path, _ in quantization.split_layers(wanted):
        weight = quantization.quantized(weights.pop(f"{path}.weight").to(place), request["scheme"])
        parts = quantization.parts_of(weight).items()
        weights |= {f"{path}.{name}": part.cpu() for name, part in parts}
    _save_aligned(
        {name: one.detach().contiguous() for name, one in weights.items()}, request["output"]
    )
    return {}


def dequantize(model: Any) -> list[torch.nn.Module]:
    """Gives the layers whose inputs had been quantised too."""
    dynamic: list[torch.nn.Module] = []
    for path, layer in quantization.split_layers(model):
        model.set_submodule(path, plain := layer.with_weight(layer.dequantized()))
        if layer.scheme == "int8_dynamic":
            dynamic.append(plain)
    return dynamic


def _to_int8(_layer: torch.nn.Module, inputs: tuple[torch.Tensor]) -> torch.Tensor:
    step = inputs[0].abs().amax(-1, keepdim=True).clamp(min=1e-30) / INT8_LEVELS
    return (inputs[0] / step).round() * step


@contextmanager
def int8_inputs(layers: list[torch.nn.Module]) -> Iterator[None]:
    with ExitStack() as hooks:
        for layer in layers:
            hooks.enter_context(layer.register_forward_pre_hook(_to_int8))
        yield


def _logits(model: Any, request: ScoreQuality) -> torch.Tensor:
    """[positions, classes]"""
    load = request["load"]
    prompts = torch.tensor(load["input_ids"], device=model.device)[:, :MOST_POSITIONS]
    rows = max(1, MOST_POSITIONS // prompts.shape[1])
    inputs = read_inputs(load["features"], model.device, model.dtype)
    given = heads.arguments(
        model, prompts[:rows], {name: one[:rows] for name, one in inputs.items()}
    )
    logits: torch.Tensor = heads.logits(heads.of(model), model(**given))
    return logits.flatten(0, 1).cpu()


def _kl_divergence(original: torch.Tensor, own: torch.Tensor) -> float:
    """At one position, since all of them in float64 would take gigabytes."""
    p, q = original.double().log_softmax(-1), own.double().log_softmax(-1)
    return float((p.exp() * (p - q)).sum())


def score_quality(request: ScoreQuality) -> ScoreQualityReply:
    files, place = request["load"]["model"], device.prepare(request["load"])
    model = modeling.load(files | {"quantize": None, "checkpoint": request["original"]}, place)
    parameters = sum(weight.numel() for weight in modeling.weights_of(model).values())
    original = _logits(model, request)
    del model
    model = modeling.load(files, place)
    reply: ScoreQualityReply = {
        "weights": quantization.count(model),
        "all_parameters": parameters,
        "kl_divergence": [],
        "agrees": [],
    }
    if heads.of(model) is not heads.Head.NONE:
        own = _logits(model, request)
        reply["kl_divergence"] = list(map(_kl_divergence, original, own))
        reply["agrees"] = (own.argmax(-1) == original.argmax(-1)).tolist()
    return reply
