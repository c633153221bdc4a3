"""A StableHLO module as MLIR text, by torch-mlir."""

import re
from pathlib import Path
from typing import Any

import torch
from torch_mlir import fx, ir
from torch_mlir.compiler_utils import TorchMlirCompilerError

from torchgauge.compile import layers, signature
from torchgauge.compile.export import Exported, export
from torchgauge.messages import Compile, CompileReply, Graph
from torchgauge.modeling import model as modeling
from torchgauge.protocol import UsageError, stage

DIALECTS = {"builtin", "func", "stablehlo"}


def _donate_the_cache(module: Any, exported: Exported) -> None:
    """Says which result may take each buffer's place, so that a step need not copy the cache."""
    main = module.body.operations[0].operation
    count = len(ir.FunctionType(ir.TypeAttr(main.attributes["function_type"]).value).inputs)
    marks: list[dict[str, Any]] = [{} for _ in range(count)]
    with module.context, ir.Location.unknown():
        for index in range(2 * len(exported.blueprint.cache)):
            result = ir.IntegerAttr.get(ir.IntegerType.get_signless(32), 1 + index)
            marks[2 + index]["tf.aliasing_output"] = result
        main.attributes["arg_attrs"] = ir.ArrayAttr.get([ir.DictAttr.get(one) for one in marks])


def _pure(text: str) -> str:
    """torch-mlir leaves constants in two forms that StableHLO's own tools refuse."""
    text, _, resources = text.partition("\n{-#")
    # A resource starts with four bytes that give its alignment.
    blobs = dict(re.findall(r'([\w.]+): "0x\w{8}(\w*)"', resources))
    text = re.sub(r"dense_resource<([\w.]+)>", lambda name: f'dense<"0x{blobs[name[1]]}">', text)
    text = text.replace("= arith.constant dense<", "= stablehlo.constant dense<")
    for dialect, operation in re.findall(r'(?m)^ *%[\w:]+ = "?(\w+)\.(\w+)', text):
        if dialect not in DIALECTS:
            raise UsageError(f"torch-mlir left {dialect}.{operation}, which is not StableHLO")
    return text


def convert(request: Compile, graph: Graph, device: torch.device) -> tuple[str, CompileReply]:
    """The module's text, and the reply that describes it."""
    model = layers.for_a_converter(modeling.skeleton(request["model"], device))
    exported = export(model, graph, device, "returned")
    stage("lower")
    try:
        module = fx.export_and_import(exported.program, output_type="stablehlo")
    except TorchMlirCompilerError as error:
        kind = model.config.model_type
        raise UsageError(f"torch-mlir cannot convert {kind}; the log has the operator") from error
    _donate_the_cache(module, exported)
    return _pure(str(module)), signature.describe(exported, request["model"])


def write(request: Compile, graph: Graph, device: torch.device) -> CompileReply:
    text, reply = convert(request, graph, device)
    Path(request["output"]).write_text(text, encoding="utf-8")
    return reply
