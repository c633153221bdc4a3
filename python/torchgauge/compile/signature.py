"""Tells the runner, and the reader of a manifest, what an exported graph takes and gives."""

from typing import Any

import torch
from torch.export import Dim, ExportedProgram
from torch.export.graph_signature import InputKind

from torchgauge.compile.export import Blueprint, Exported
from torchgauge.messages import CompileReply, Constant, ModelFiles
from torchgauge.modeling.config import MULTIMODAL
from torchgauge.modeling.model import weights_of


def _dtype(tensor: torch.Tensor) -> Any:
    return str(tensor.dtype).removeprefix("torch.")


def _layout(tensor: torch.Tensor) -> dict[str, Any]:
    shape = [size if isinstance(size, int) else None for size in tensor.shape]
    return {"shape": shape, "dtype": _dtype(tensor)}


def _layers(prefix: str, count: int) -> list[str]:
    return [f"{prefix}.{layer}.{part}" for layer in range(count) for part in ("keys", "values")]


def _values(program: ExportedProgram, names: Any) -> list[torch.Tensor]:
    values: dict[str, Any] = {node.name: node.meta.get("val") for node in program.graph.nodes}
    return [values[str(name)] for name in names]


def inputs_of(program: ExportedProgram) -> list[torch.Tensor]:
    return _values(program, program.graph_signature.user_inputs)


def results_of(program: ExportedProgram) -> list[torch.Tensor]:
    return _values(program, program.graph_signature.user_outputs)


def describe(exported: Exported, files: ModelFiles) -> CompileReply:
    given = [_layout(one) for one in inputs_of(exported.program)]
    return _describe(exported.blueprint, given, results_of(exported.program), files)


def describe_regions(
    whole: Blueprint, returned: list[torch.Tensor], files: ModelFiles
) -> CompileReply:
    """They have the arguments and the results that the whole graph would have."""
    given = []
    for tensor, dims in whole.arguments():
        given.append(layout := _layout(tensor))
        for axis, dim in dims.items():
            if dim is not Dim.STATIC:
                layout["shape"][axis] = None
    return _describe(whole, given, returned, files)


def _describe(
    whole: Blueprint, given: list[dict[str, Any]], returned: list[torch.Tensor], files: ModelFiles
) -> CompileReply:
    cache = [layer.cache for layer in whole.cache if layer.cache]
    states = [
        f"state.{index}.{state.kind}.{state.number}"
        for index, layer in enumerate(whole.cache)
        for state in layer.states
    ]
    passed = _layers("cache", 0 if whole.cache_is == "held" else len(cache)) + states
    encoder = whole.encoder
    encoded = _layers("encoded", encoder.layers if encoder else 0)
    inputs, outputs = {
        "encoder": (list(encoder.inputs if encoder else ()), encoded),
        "forward": (["input_ids", *encoded], ["logits"]),
        "step": (
            ["input_ids", "positions", *passed, *encoded],
            ["logits", *(passed if whole.cache_is == "returned" else [])],
        ),
    }[whole.role]
    outputs += [f"experts.{router}" for router in range(len(returned) - len(outputs))]
    stored, own = MULTIMODAL.get(files["config"].get("model_type"), ("", ""))
    arguments = [{"name": name} for name in inputs]
    arguments += [
        {"name": name, "tensor": stored + name.removeprefix(own) if name.startswith(own) else name}
        for name in whole.weights
    ]
    return {
        "weights": [
            {"name": name, "shape": list(one.shape), "dtype": _dtype(one)}
            for name, one in whole.weights.items()
        ],
        "cache": cache,
        "state": [
            {"name": name, "shape": one["shape"], "dtype": one["dtype"]}
            for name, one in zip(inputs, given, strict=False)
            if name in states
        ],
        "arguments": [one | layout for one, layout in zip(arguments, given, strict=True)],
        "results": [
            {"name": name, **_layout(value)} for name, value in zip(outputs, returned, strict=True)
        ],
    }


def constants(program: ExportedProgram, model: Any) -> list[Constant]:
    """What a package that holds no constants must be given: a weight's name, or else the values."""
    first_names = {tensor: name for name, tensor in weights_of(model).items()}
    tensors: dict[str, Any] = program.state_dict | program.constants
    listed: list[Constant] = []
    for spec in program.graph_signature.input_specs:
        if spec.kind == InputKind.USER_INPUT or spec.target is None:
            continue
        tensor = tensors[spec.target]
        weight = first_names.get(tensor)
        values = [] if weight else tensor.flatten().double().tolist()
        listed.append(
            {
                "name": spec.target,
                "weight": weight,
                "values": values,
                "shape": list(tensor.shape),
                "dtype": _dtype(tensor),
            }
        )
    return listed
