"""A request's device, with the settings that compiling, timing and checking share."""

import torch

from torchgauge.messages import Compile, Load, Numerics, Score, WriteQuantized


def _settle_math_kernels() -> None:
    """On one thread, for the reason that harness/worker/device.cpp gives."""
    names = "cos sin tan acos asin atan tanh erf erfc erfinv exp log log2 log10 sqrt"
    for dtype in (torch.float32, torch.float64):
        for name in names.split():
            getattr(torch, name)(torch.ones(1, dtype=dtype))


def prepare(request: Compile | Load | Score | WriteQuantized) -> torch.device:
    _settle_math_kernels()
    # Inductor writes the thread count into the CPU kernels that it generates.
    torch.set_num_threads(request["threads"])
    if request["numerics"]["deterministic"]:
        torch.use_deterministic_algorithms(True)
    if request["device"] == "cpu":
        return torch.device("cpu")
    torch.backends.cuda.matmul.allow_tf32 = request["numerics"]["tf32"]
    torch.backends.cudnn.allow_tf32 = request["numerics"]["tf32"]
    device = torch.device("cuda:0")  # ROCm's devices have this name too.
    torch.empty(1, device=device)  # Starts the device, which is no part of loading a model.
    return device


def numerics(device: torch.device) -> Numerics:
    """As they stand now, since a model's own code may have changed them."""
    products, convolutions = torch.backends.cuda.matmul, torch.backends.cudnn
    return {
        "tf32": device.type != "cpu" and (products.allow_tf32 or convolutions.allow_tf32),
        "deterministic": torch.are_deterministic_algorithms_enabled(),
    }
