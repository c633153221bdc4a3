"""Tells the runner, and the reader of a manifest, what an exported graph takes and gives."""

from typing import Any

import torch
from torch.export import ExportedProgram
from torch.export.graph_signature import InputKind

from torchgauge.compile.export import Exported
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


def describe(exported: Exported, files: ModelFiles) -> CompileReply:
    program = exported.program
    values = {node.name: node.meta.get("val") for node in program.graph.nodes}
    given = [values[str(name)] for name in program.graph_signature.user_inputs]
    returned = [values[str(name)] for name in program.graph_signature.user_outputs]

    cache = [layer.cache for layer in exported.cache if layer.cache]
    states = [
        f"state.{index}.{state.kind}.{state.number}"
        for index, layer in enumerate(exported.cache)
        for state in layer.states
    ]
    passed = _layers("cache", 0 if exported.cache_is == "held" else len(cache)) + states
    encoder = exported.encoder
    encoded = _layers("encoded", encoder.layers if encoder else 0)
    inputs, outputs = {
        "encoder": (list(encoder.inputs if encoder else ()), encoded),
        "forward": (["input_ids", *encoded], ["logits"]),
        "step": (
            ["input_ids", "positions", *passed, *encoded],
            ["logits", *(passed if exported.cache_is == "returned" else [])],
        ),
    }[exported.role]
    outputs += [f"experts.{router}" for router in range(len(returned) - len(outputs))]
    stored, own = MULTIMODAL.get(files["config"].get("model_type"), ("", ""))
    arguments = [{"name": name} for name in inputs]
    arguments += [
        {"name": name, "tensor": stored + name.removeprefix(own) if name.startswith(own) else name}
        for name in exported.weights
    ]
    return {
        "weights": [
            {"name": name, "shape": list(one.shape), "dtype": _dtype(one)}
            for name, one in exported.weights.items()
        ],
        "cache": cache,
        "state": [
            {"name": name, "shape": list(one.shape), "dtype": _dtype(one)}
            for name, one in zip(inputs, given, strict=False)
            if name in states
        ],
        "arguments": [one | _layout(value) for one, value in zip(arguments, given, strict=True)],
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
