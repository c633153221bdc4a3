"""Starts one of torchgauge's Python tools: `python run_tool.py NAME`.

The runner starts this file by path. `python -m` would put the working folder on sys.path, and in a
PyTorch checkout that folder's `torch/` would hide the installed one.
"""

import importlib
import sys

from torchgauge import protocol

if __name__ == "__main__":
    protocol.serve(
        lambda request: importlib.import_module(f"torchgauge.{sys.argv[1]}").handle(request)
    )
