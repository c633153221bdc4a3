"""Compiles one graph of a model into an AOTInductor package."""

import time

import torch
import torch._inductor

from torchgauge.compile import export, layers
from torchgauge.modeling import inductor, model
from torchgauge.modeling.device import prepare
from torchgauge.protocol import Message, progress


def handle(request: Message) -> Message:
    inductor.configure(request["inductor_configs"])
    device = prepare(request)
    files, graph = request["model"], export.Graph(**request["graph"])
    layers.allow_grouped_experts()
    if graph.role == "step":
        layers.share_keys_within_groups()

    started = time.perf_counter()
    progress("exporting")
    build = model.load if files["checkpoint"] else model.skeleton
    with torch.no_grad():
        exported = export.export(build(files, device), graph, device)
        progress("compiling")
        torch._inductor.aoti_compile_and_package(exported.program, package_path=request["output"])
    return {
        "weights": [
            {"name": name, "shape": weight.shape, "dtype": str(weight.dtype).removeprefix("torch.")}
            for name, weight in exported.weights.items()
        ],
        "cache": exported.cache,
        "compile_s": time.perf_counter() - started,
        "peak_device_bytes": (
            None if device.type == "cpu" else torch.accelerator.max_memory_allocated(device)
        ),
    }
