"""Compiles one graph of a model into an AOTInductor package."""

import time

import torch
import torch._inductor

from torchgauge import graphs
from torchgauge.protocol import Message, progress


def handle(request: Message) -> Message:
    # Inductor writes the thread count into the CPU kernels that it generates.
    torch.set_num_threads(request["threads"])
    device = torch.device("cpu" if request["device"] == "cpu" else "cuda:0")

    started = time.perf_counter()
    progress("exporting")
    model = graphs.build_model(request["config"], getattr(torch, request["dtype"]), device)
    program, weights = graphs.export(model, graphs.Graph(**request["graph"]), device)
    progress("compiling")
    torch._inductor.aoti_compile_and_package(program, package_path=request["output"])
    return {
        "weights": [{"name": name, "shape": model.get_parameter(name).shape} for name in weights],
        "compile_s": time.perf_counter() - started,
    }
