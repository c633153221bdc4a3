"""Starts one of torchgauge's Python tools: `python run_tool.py NAME`.

The runner starts this file by path. `python -m` would put the working folder on sys.path, and in a
PyTorch checkout that folder's `torch/` would hide the installed one.
"""

import functools
import gc
import importlib
import os
import sys
from types import ModuleType

from torchgauge import protocol


@functools.cache
def tool() -> ModuleType:
    # Importing torch makes millions of objects and little garbage, and every launch pays for it.
    gc.disable()
    module = importlib.import_module(f"torchgauge.{sys.argv[1]}")
    gc.enable()
    return module


if __name__ == "__main__":
    protocol.serve(lambda request: tool().handle(request))
    os._exit(0)  # Taking those objects apart would take seconds too.
