"""Speaks the protocol to a Python tool, with no runner."""

import json
import subprocess
import sys

from program import ROOT

START = f"""
import runpy, sys
sys.path.insert(0, {str(ROOT / "python")!r})
exec(sys.argv.pop(), {{}})
runpy.run_path({str(ROOT / "python/run_tool.py")!r}, run_name="__main__")
"""
SHARED = {"device": "cpu", "threads": 1, "numerics": {"tf32": False, "deterministic": False}}
SHARED |= {
    "code_folder": None,
    "marks_kernels": False,
    "regional": False,
    "cache_tag": "",
    "steps_per_turn": None,
    "training": {"optimizer": "adam", "activation_checkpointing": False},
    "dynamo": {
        "mode": "default",
        "dynamic": "automatic",
        "fullgraph": False,
        "compiled_autograd": False,
        "regional": False,
    },
}


def model_files(config, checkpoint=None, dtype="float32"):
    files = {"config": config, "config_place": "", "suite_keys": [], "code": None, "dtype": dtype}
    files |= {
        "model_class": None,
        "autocast": None,
        "function": None,
        "quantize": None,
        "attention": None,
    }
    return files | {"checkpoint": checkpoint and str(checkpoint)}


def converse(tool, requests, first=""):
    """Every line that the tool answers with, and its log. The code in `first` runs before it."""
    done = subprocess.run(
        [sys.executable, "-c", START, tool, first],
        input="".join(json.dumps(SHARED | request) + "\n" for request in requests),
        capture_output=True,
        text=True,
    )
    return [json.loads(line) for line in done.stdout.splitlines()], done.stderr[-3000:]


def ask(tool, requests, first=""):
    """The result of each request."""
    lines, log = converse(tool, requests, first)
    results = [line["result"] for line in lines if "result" in line]
    assert len(results) == len(requests), log
    return results
