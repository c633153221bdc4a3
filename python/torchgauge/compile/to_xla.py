"""The StableHLO module, compiled by XLA for this processor so that no launch has to."""

from pathlib import Path

import torch

from torchgauge.compile import to_stablehlo
from torchgauge.messages import Compile, CompileReply, Graph
from torchgauge.modeling.xla import Xla
from torchgauge.protocol import stage


def write(request: Compile, graph: Graph, device: torch.device) -> CompileReply:
    text, reply = to_stablehlo.convert(request, graph, device)
    stage("build")
    Path(request["output"]).write_bytes(Xla(request["threads"]).compile(text))
    return reply
