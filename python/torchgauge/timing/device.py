"""A device's memory, as harness/worker/device.cpp reads it."""

import contextlib
import re
from collections.abc import Callable
from pathlib import Path

import torch

from torchgauge.messages import Footprint, MeasureMemoryReply


def synchronize(device: torch.device) -> None:
    if device.type != "cpu":
        torch.accelerator.synchronize(device)


def _status_bytes(name: str) -> int:
    found = re.search(rf"{name}:\s*(\d+)", Path("/proc/self/status").read_text())
    return 1024 * int(found[1]) if found else 0


def host_footprint() -> Footprint:
    return {
        "anonymous_bytes": _status_bytes("RssAnon"),
        "file_bytes": _status_bytes("RssFile") + _status_bytes("RssShmem"),
    }


def peaks(device: torch.device, work: Callable[[], object]) -> MeasureMemoryReply:
    """The highest memory use during `work`."""
    host_was_reset = False
    with contextlib.suppress(OSError):
        host_was_reset = Path("/proc/self/clear_refs").write_text("5") > 0
    if device.type != "cpu":
        torch.accelerator.empty_cache()  # Or what warm-up reserved would stand as the peak.
        torch.accelerator.reset_peak_memory_stats(device)
    work()
    host: MeasureMemoryReply = {
        "peak_host_bytes": (_status_bytes("VmHWM") or None) if host_was_reset else None
    }
    if device.type == "cpu":
        return host
    free, total = torch.accelerator.get_memory_info(device)
    reserved = torch.accelerator.max_memory_reserved(device)
    return host | {
        "peak_device_bytes": torch.accelerator.max_memory_allocated(device),
        "peak_reserved_bytes": reserved,
        "peak_card_bytes": total - free + reserved - torch.accelerator.memory_reserved(device),
    }
