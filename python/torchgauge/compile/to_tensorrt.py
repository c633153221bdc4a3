"""A TensorRT engine with its weights, inside an exported program."""

import torch
import torch_tensorrt
from torch.export import ExportedProgram

from torchgauge.compile import cache, layers, signature
from torchgauge.compile.export import export
from torchgauge.messages import Compile, CompileReply, Graph
from torchgauge.modeling import model as modeling
from torchgauge.protocol import stage

VERSION = tuple(int(part) for part in torch_tensorrt.__version__.split(".")[:2])


def _drop_empty_operands(program: ExportedProgram) -> None:
    """A new DynamicCache joins keys to a tensor of shape [0]. TensorRT joins only equal ranks."""
    for node in program.graph.find_nodes(op="call_function", target=torch.ops.aten.cat.default):
        if node.meta["val"].dim() > 1:
            node.update_arg(0, [one for one in node.args[0] if one.meta["val"].dim() > 1])
    program.graph_module.recompile()


def write(request: Compile, graph: Graph, device: torch.device) -> CompileReply:
    cache.write_by_scatter()
    model = layers.for_a_converter(modeling.load(request["model"], device))
    exported = export(model, graph, device, "returned")
    reply = signature.describe(exported, request["model"])
    _drop_empty_operands(exported.program)
    stage("build")
    settings = {
        "arg_inputs": exported.examples,
        "disable_tf32": not request["numerics"]["tf32"],
        "offload_module_to_cpu": request["offload_to_cpu"],
        # 2.11's attention needs as many queries as keys, and 2.12's source warns that TensorRT 10's
        # is wrong in half precision from 512 keys.
        "decompose_attention": VERSION < (2, 13),
        # Or it may put a causal mask in the place of ours, and so lose a sliding window.
        "attn_bias_is_causal": False,
        # Or it would leave to PyTorch whatever it cannot convert, and say so only in its log.
        "require_full_compilation": True,
    }
    if VERSION < (2, 15):
        compiled = torch_tensorrt.dynamo.compile(exported.program, **settings)
        torch_tensorrt.save(compiled, request["output"], retrace=False)
    else:
        # Here `compile` gives a bare engine for a graph that converts whole, and `save` refuses it.
        saving = {"retrace": False, "arg_inputs": None}
        torch_tensorrt.compile_and_save(
            exported.program, request["output"], save_options=saving, **settings
        )
    return reply
