"""An ExecuTorch program that holds its weights and its cache, with XNNPACK doing what it can."""

from typing import Any

import torch
from executorch.backends.xnnpack.partition.config import ALL_PARTITIONER_CONFIGS, GeluConfig
from executorch.backends.xnnpack.partition.xnnpack_partitioner import XnnpackPartitioner
from executorch.exir import EdgeCompileConfig, ExecutorchBackendConfig, to_edge_transform_and_lower
from executorch.exir.passes.init_mutable_pass import InitializedMutableBufferPass

from torchgauge.compile import layers, signature
from torchgauge.compile.export import export
from torchgauge.messages import Compile, CompileReply, Graph
from torchgauge.modeling import model as modeling
from torchgauge.modeling import private_api
from torchgauge.protocol import UsageError, stage


def _partitioner(program: torch.export.ExportedProgram) -> Any:
    """XNNPACK would compute the exact GELU where the model has its tanh form."""
    approximates = any(node.kwargs.get("approximate") == "tanh" for node in program.graph.nodes)
    left_out = [GeluConfig] if approximates else []
    return XnnpackPartitioner([one for one in ALL_PARTITIONER_CONFIGS if one not in left_out])


def write(request: Compile, graph: Graph, device: torch.device) -> CompileReply:
    model = layers.for_a_converter(modeling.load(request["model"], device))
    exported = export(model, graph, device, "held")
    stage("lower")
    edge = EdgeCompileConfig()
    private_api.check_ir_validity.set(False, edge)
    lowered = to_edge_transform_and_lower(
        exported.program, partitioner=[_partitioner(exported.program)], compile_config=edge
    )
    stage("build")
    # A masked slot still counts if it holds a NaN, so the cache must start as zeros.
    settings = ExecutorchBackendConfig(passes=[InitializedMutableBufferPass(["held_cache"])])
    program = lowered.to_executorch(settings)
    (plan,) = program.executorch_program.execution_plan
    if not plan.delegates:
        raise UsageError(f"XNNPACK took no part of the graph in {request['model']['dtype']}")
    with open(request["output"], "wb") as file:  # noqa: PTH123
        program.write_to_file(file)
    # The first entry stands for the constants.
    arenas: CompileReply = {"arena_bytes": plan.non_const_buffer_sizes[1:]}
    return signature.describe(exported, request["model"]) | arenas
