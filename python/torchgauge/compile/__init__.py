"""Exports one graph of a model, and has a target's module turn it into a file."""

import importlib
import time

import torch

from torchgauge.compile import layers
from torchgauge.messages import Compile, CompileReply
from torchgauge.modeling import private_api
from torchgauge.modeling.device import prepare
from torchgauge.modeling.device_peak import DevicePeak
from torchgauge.protocol import stage


def handle(request: Compile) -> CompileReply:
    # Each imports its own compiler, which may not be installed.
    target = importlib.import_module(f"torchgauge.compile.to_{request['target']}")
    device = prepare(request)
    graph = request["graph"]
    if graph["role"] == "step":
        layers.share_keys_within_groups()
    if graph["role"] != "encoder" and graph["tokens"] in (None, 1):
        # A graph keeps the attention kernel that its examples got. cuDNN's refuses a single key,
        # and is kept out of decoding for the reasons that models/attention.cpp gives.
        torch.backends.cuda.enable_cudnn_sdp(False)

    started = time.perf_counter()
    stage("export")
    with torch.no_grad(), DevicePeak(device) as peak:
        reply: CompileReply = target.write(request, graph, device)
    return reply | {
        "compile_s": time.perf_counter() - started,
        "peak_device_bytes": peak.bytes,
        "patches": private_api.patches,
    }
