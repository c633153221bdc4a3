"""A device's settings, clock and memory, as harness/worker/device.cpp has them."""

import contextlib
import mmap
import re
import time
from collections.abc import Callable
from pathlib import Path

import torch

from torchgauge.modeling.model import device_of
from torchgauge.protocol import Message


def prepare(request: Message) -> torch.device:
    torch.set_num_threads(request["threads"])
    device = device_of(request)
    if device.type != "cpu":
        torch.backends.cuda.matmul.allow_tf32 = False
        torch.backends.cudnn.allow_tf32 = False
        torch.empty(1, device=device)  # Starts the device, which is no part of loading a model.
    return device


def synchronize(device: torch.device) -> None:
    if device.type != "cpu":
        torch.accelerator.synchronize(device)


def settle(model: torch.nn.Module, device: torch.device) -> None:
    """Makes the load pay for reading the mapped weights, and not the first run."""
    if device.type == "cpu":
        for weight in model.parameters():
            weight.view(-1)[:: mmap.PAGESIZE // weight.itemsize].sum()
    synchronize(device)


class Moment:
    """A point in a device's work. On a GPU it is a queued event, and nothing waits for it."""

    def __init__(self, device: torch.device) -> None:
        self.event = None if device.type == "cpu" else torch.Event(device, enable_timing=True)
        if self.event is not None:
            self.event.record()
        self.time = time.perf_counter()

    def milliseconds_since(self, earlier: "Moment") -> float:
        if self.event is None or earlier.event is None:
            return 1000 * (self.time - earlier.time)
        self.event.synchronize()
        return earlier.event.elapsed_time(self.event)


def peaks(device: torch.device, work: Callable[[], object]) -> Message:
    """The highest memory use during `work`."""
    host_was_reset = False
    with contextlib.suppress(OSError):
        host_was_reset = Path("/proc/self/clear_refs").write_text("5") > 0
    on_gpu = device.type != "cpu"
    if on_gpu:
        torch.accelerator.reset_peak_memory_stats(device)
    work()
    kibibytes = re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())
    return {
        "peak_host_bytes": 1024 * int(kibibytes[1]) if host_was_reset and kibibytes else None,
        "peak_device_bytes": torch.accelerator.max_memory_allocated(device) if on_gpu else None,
    }
