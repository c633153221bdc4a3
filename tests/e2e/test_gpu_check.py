"""scripts/gpu-check, as far as it goes with no GPU."""

import json
import os
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

from program import ROOT

SCRIPT = runpy.run_path(ROOT / "benchmarks/gpu_check.py")


def test_with_no_gpu_its_tests_are_skipped_and_it_refuses_to_start(tmp_path):
    hidden = os.environ | {"CUDA_VISIBLE_DEVICES": "", "HIP_VISIBLE_DEVICES": "-1"}
    hidden["PATH"] = f"{Path(sys.executable).parent}:{hidden['PATH']}"
    junit = tmp_path / "tests.xml"
    pytest_words = [sys.executable, "-m", "pytest", "tests/e2e/test_gpu.py", f"--junitxml={junit}"]
    subprocess.run(pytest_words, cwd=ROOT, env=hidden, check=True, capture_output=True)
    assert set(SCRIPT["outcomes"](junit).values()) == {"skipped"}
    refused = subprocess.run(ROOT / "scripts/gpu-check", env=hidden, capture_output=True, text=True)
    assert (refused.returncode, "no torch that sees a GPU" in refused.stderr) == (1, True)


def test_its_suite_compares_the_two_compilers_with_graphs(gauge):
    suite = ROOT / "configs/gpu-check.yaml"
    cases = json.loads(gauge("run", suite, dry_run=True, device="rocm", format="json")[0])["cases"]
    assert [(case["backend"], case["baseline"], case["variant"]) for case in cases] == [
        ("aot_inductor", "inductor", "static+cudagraphs"),
        ("inductor", "inductor", "cudagraphs"),
    ]


@pytest.mark.parametrize(
    ("change", "met"),
    [
        ({}, [True, True]),
        ({"metrics": {"bandwidth_percent": {"value": 69.9}, "speedup": None}}, [False, False]),
        (
            {"metrics": {"bandwidth_percent": {"value": 70}, "speedup": {"value": 0.99}}},
            [True, False],
        ),
        ({"status": "fail_accuracy"}, [False, False]),
        ({"telemetry": {"other_processes": 1}}, [False, False]),
        ({"backend": "inductor"}, [False, False]),
    ],
)
def test_a_target_is_met_only_by_a_sound_figure(change, met):
    metrics = {"bandwidth_percent": {"value": 80}, "speedup": {"value": 1.1}}
    made_up = {"backend": "aot_inductor", "status": "pass", "telemetry": None, "metrics": metrics}
    assert [target["met"] for target in SCRIPT["targets"]([made_up | change])] == met
