"""A process's memory, read from outside. It is not torchgauge's count."""

import contextlib
import re
from pathlib import Path


def status_bytes(pid: int, field: str) -> int:
    """0 once it has ended."""
    with contextlib.suppress(OSError, IndexError):
        status = Path(f"/proc/{pid}/status").read_text()
        return 1024 * int(re.findall(rf"{field}:\s*(\d+)", status)[0])
    return 0


def tree_bytes(pid: int) -> int:
    """Resident in it and all below it, with shared pages counted in each."""
    with contextlib.suppress(OSError):
        children = " ".join(one.read_text() for one in Path(f"/proc/{pid}").glob("task/*/children"))
        return status_bytes(pid, "VmRSS") + sum(map(tree_bytes, map(int, children.split())))
    return 0
