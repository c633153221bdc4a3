"""Starts a worker as a copy of this process, which has already imported torch."""

import contextlib
import ctypes
import functools
import gc
import mmap
import os
import socket
import sys
from pathlib import Path

from torchgauge import protocol
from torchgauge.messages import ForkReply

GPU_FILES = ("/dev/nvidia", "/dev/kfd", "/dev/dri", "/dev/dxg")
PRESENT = 1 << 63  # In an entry of /proc/PID/pagemap.


def _open_files() -> list[str]:
    targets = []
    for descriptor in Path("/proc/self/fd").iterdir():
        with contextlib.suppress(FileNotFoundError):  # That of the listing itself.
            targets.append(str(descriptor.readlink()))
    return targets


def is_safe() -> bool:
    """A copy has none of this process's threads, such as OpenMP's, and cannot use its GPU."""
    if any(target.startswith(GPU_FILES) for target in _open_files()):
        return False
    # OpenBLAS ends its threads when it sees a fork, and starts them again on need.
    if (trial := os.fork()) == 0:
        os._exit(0)
    os.waitpid(trial, 0)
    return len(list(Path("/proc/self/task").iterdir())) == 1


def _resident_file_pages() -> list[int]:
    """Their addresses. A fork starts without them, and would seem to need less memory."""
    pages: list[int] = []
    with Path("/proc/self/pagemap").open("rb", buffering=0) as table:
        for mapping in Path("/proc/self/maps").read_bytes().splitlines():
            span, permissions, _, _, inode = mapping.split()[:5]
            if inode == b"0" or not permissions.startswith(b"r"):
                continue
            first, end = (int(one, 16) // mmap.PAGESIZE for one in span.split(b"-"))
            entries = memoryview(os.pread(table.fileno(), 8 * (end - first), 8 * first)).cast("Q")
            pages += (page for page, entry in enumerate(entries, first) if entry & PRESENT)
    return [page * mmap.PAGESIZE for page in pages]


def _orphan() -> int:
    """Forks twice, so that the runner adopts the copy. Gives its id, or 0 within it."""
    reading, writing = os.pipe()
    if (middle := os.fork()) == 0:
        copy = -1
        try:
            if copy := os.fork():
                os.setpgid(copy, copy)
                os.write(writing, str(copy).encode())
        finally:
            if copy:
                os._exit(0)
    os.close(writing)
    with os.fdopen(reading, "rb") as pipe:
        if middle == 0:
            return 0
        os.waitpid(middle, 0)
        return int(pipe.read())


@functools.cache
def _age_objects() -> None:
    """Or each copy would collect those of the imports, and so copy all their pages."""
    gc.collect()


def fork() -> ForkReply:
    if not (os.access("/proc/self/pagemap", os.R_OK) and is_safe()):
        return {}
    _age_objects()
    pages = _resident_file_pages()
    sys.stdout.flush()
    runners_end, own_end = socket.socketpair()
    with runners_end, own_end, os.fdopen(os.memfd_create("log"), "wb") as log:
        if copy := _orphan():
            protocol.pass_on([runners_end.fileno(), log.fileno()])
            return {"process": copy}
        protocol.move_to(own_end.fileno(), log.fileno())
    for page in pages:
        ctypes.string_at(page, 1)
    raise protocol.NoReply
