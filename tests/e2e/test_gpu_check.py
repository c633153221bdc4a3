"""scripts/gpu-check, as far as it goes with no GPU. scripts/check-gpu-kit rehearses its stages."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from program import ROOT

sys.path.append(str(ROOT / "benchmarks"))
import gpu_check
import gpu_stage


def check(*words, **variables):
    env = os.environ | variables | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    return subprocess.run(
        [ROOT / "scripts/gpu-check", *words], env=env, capture_output=True, text=True
    )


def test_with_no_gpu_it_refuses_to_start():
    refused = check(CUDA_VISIBLE_DEVICES="", HIP_VISIBLE_DEVICES="-1")
    assert (refused.returncode, "no torch that sees a GPU" in refused.stderr) == (1, True)


def test_a_stage_that_runs_out_of_time_fails_and_keeps_its_findings(tmp_path):
    done = check("1", "--rehearse", "--minutes=0.5", f"--output={tmp_path}")
    report = json.loads((tmp_path / "backends.json").read_text())
    assert (done.returncode, report["passed"]) == (1, False)
    assert "cut short" in [step["outcome"] for step in report["steps"].values()]
    assert "doctor" in report["steps"]


@pytest.mark.slow
def test_tests_that_were_all_skipped_prove_nothing(tmp_path, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    monkeypatch.setenv("HIP_VISIBLE_DEVICES", "-1")
    monkeypatch.delenv("PYTEST_XDIST_WORKER", raising=False)
    with gpu_stage.Stage("some", "cuda", tmp_path, 600) as stage:
        stage.test("test_gpu.py")
    assert set(stage.steps["tests"]["tests"].values()) == {"skipped"}
    assert not stage.passed()


def test_its_stages_name_every_test_that_needs_a_gpu():
    named = re.findall(r"test_gpu.py::(\w+)", Path(gpu_check.__file__).read_text())
    defined = re.findall(r"def (test_\w+)", (ROOT / "tests/e2e/test_gpu.py").read_text())
    assert sorted(named) == sorted(defined)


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
        ({}, True),
        ({"metrics": {"bandwidth_percent": {"value": 69.9}}}, False),
        ({"metrics": {"bandwidth_percent": None}}, False),
        ({"status": "fail_accuracy"}, False),
        ({"telemetry": {"other_processes": 1}}, False),
        ({"backend": "inductor"}, False),
        ({"disturbed": "the GPU was throttled by heat"}, False),
    ],
)
def test_a_target_is_met_only_by_a_sound_figure(change, met):
    metrics = {"bandwidth_percent": {"value": 70}}
    made_up = {"backend": "aot_inductor", "status": "pass", "telemetry": None, "metrics": metrics}
    made_up["disturbed"] = None
    assert gpu_check.target([made_up | change], "bandwidth_percent", 70)["met"] == met
