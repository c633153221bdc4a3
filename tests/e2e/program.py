"""Runs the built program as a user would."""

import json
import os
import re
import subprocess
import textwrap
from pathlib import Path

import pytest
import torch

ROOT = Path(__file__).parents[2]
BUILD = Path(os.environ.get("TORCHGAUGE_BUILD", ROOT / "build"))
PROGRAM = BUILD / "bin/torchgauge"
TORCHAO = BUILD / "torchao"
PUBLIC_CONFIGS = ROOT.parent / "shared/data/hf-configs"
# Shared by the tests, so that each graph is compiled once.
CACHE = BUILD / "test-cache"
DEVICE = os.environ.get("TORCHGAUGE_TEST_DEVICE", "cpu")
GPU = ("rocm" if torch.version.hip else "cuda") if torch.cuda.is_available() else None
QUICK = {"device": DEVICE, "prompt_tokens": 24, "new_tokens": 32, "max_time": 0, "min_launches": 2}
# Tests run side by side, and disturb one another.
QUICK |= {"max_disturbance": 100}


def flags(**settings):
    words = []
    for name, value in settings.items():
        flag = "--" + name.replace("_", "-")
        text = json.dumps(value) if isinstance(value, dict) else value
        words += [flag] if value is True else [] if value is None else [f"{flag}={text}"]
    return words


class Torchgauge:
    def __init__(self, folder):
        self.folder = folder
        self.env = os.environ | {"TORCHGAUGE_CACHE": str(CACHE)}
        # Tests run side by side, and threads that spin would starve each other's.
        self.env["OMP_WAIT_POLICY"] = "passive"
        if not GPU:  # Optimising the code between the kernels is much of a tiny model's compile.
            self.env["AOT_INDUCTOR_COMPILE_WRAPPER_OPT_LEVEL"] = "O0"
        self.env.pop("TORCHGAUGE_DB", None)
        self.env.pop("TORCHGAUGE_WEBHOOK", None)

    def plant(self, fault, backend, file=None):
        self.env |= {
            "TORCHGAUGE_WORKER": str(BUILD / "bin/faulty-worker"),
            "FAULT": fault,
            "FAULT_BACKEND": backend,
            "FAULT_FILE": str(file or self.folder / "fault"),
        }

    def patch_python_workers(self, code):
        """Runs this in each Python worker, as it starts."""
        (site := self.folder / "site").mkdir()
        tools = str(BUILD / "share/torchgauge/python")
        body = textwrap.indent(f"sys.path.insert(0, {tools!r})\n{code}", "    ")
        (site / "sitecustomize.py").write_text(f"import sys\nif sys.argv[-1] == 'worker':\n{body}")
        self.env["PYTHONPATH"] = str(site)

    def with_torchao(self):
        """scripts/setup keeps it out of the environment."""
        paths = [*filter(None, [self.env.get("PYTHONPATH")]), str(TORCHAO)]
        self.env["PYTHONPATH"] = ":".join(paths)

    def stand_in_gpu(self, kind, **settings):
        libraries = [str(BUILD / "stand-ins"), *filter(None, [self.env.get("LD_LIBRARY_PATH")])]
        self.env |= settings | {
            "TORCHGAUGE_WORKER": str(ROOT / "tests/e2e/stand_in_gpu.py"),
            "STAND_IN_WORKER": str(BUILD / "bin/faulty-worker"),
            "STAND_IN_KIND": kind,
            "LD_LIBRARY_PATH": ":".join(libraries),
        }

    def start(self, *words, **settings):
        return subprocess.Popen(
            [PROGRAM, *words, *flags(**settings)],
            cwd=self.folder,
            env=self.env,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )

    def __call__(self, *words, code=0, **settings):
        """Returns standard output and standard error."""
        with self.start(*words, **settings) as process:
            out, err = process.communicate()
        causes = "\n".join(re.findall(r'"message": ?"(.*?)(?<!\\)"', out))
        assert code in (process.returncode, None), f"{err}\n{out[:2000]}\n{causes}"
        return out, err

    def json(self, *words, **settings):
        return json.loads(self(*words, format="json", **settings)[0])

    def run(self, *words, code=0, **settings):
        """Returns the run's document."""
        return self.json("run", *words, code=code, **QUICK | settings)

    def results(self, *words, **settings):
        return self.run(*words, **settings)["results"]


def slow(*values):
    """Parameters that only repeat a test, and so are left to scripts/check-full."""
    return pytest.param(*values, marks=pytest.mark.slow)


def statuses(results):
    return [result["status"] for result in results]


def value(result, metric):
    return result["metrics"][metric]["value"]


def share_of_limit(result):
    """How much of the allowed error a result used, at its worst or its typical position."""
    found = result["accuracy"]
    return max(found[f"{size}_error"] / found[f"{size}_limit"] for size in ("max", "median"))
