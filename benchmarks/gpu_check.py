"""Checks torchgauge on this machine's GPU, with no network: it installs nothing and uses random
weights. The active Python needs torch, transformers, pytest and pytest-xdist, and CMake must find
the C++ libraries (set CMAKE_PREFIX_PATH if need be). Name the stages to run, or none for all.

  build      build into build-gpu/, without the dashboard
  tests      the GPU tests, and the accuracy, fault and measuring tests on the GPU
  compile    fill the caches for the benchmark; beside the tests, if both are named
  benchmark  configs/gpu-check.yaml, against its targets

A stage fails if it nears 10 minutes, or the whole 20. Each adds to build-gpu/gpu-check.json.
"""

import argparse
import json
import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

ROOT = Path(__file__).parents[1]
BUILD = ROOT / "build-gpu"
PROGRAM = BUILD / "bin/torchgauge"
REPORT = BUILD / "gpu-check.json"
STAGE_SECONDS = 580
DEADLINE = time.monotonic() + 1170
MIN_BANDWIDTH_PERCENT = 70

Facts = dict[str, Any]


class Stage:
    """Its commands share one deadline. What they find out goes into `facts`."""

    def __init__(self, device: str) -> None:
        self.device = device
        self.started = time.monotonic()
        self.facts: Facts = {"passed": True}
        self.run_document: Facts = {}

    def seconds(self) -> float:
        return time.monotonic() - self.started

    def call(self, *words: object, capture: bool = False, **variables: object) -> Any:
        """Returns the JSON that it printed, if asked to and there is any."""
        left = max(1, min(STAGE_SECONDS - self.seconds(), DEADLINE - time.monotonic()))
        done = subprocess.run(
            ["timeout", "--signal=INT", "--kill-after=10", f"{left:.0f}", *map(str, words)],
            cwd=ROOT,
            env=os.environ | {name: str(value) for name, value in variables.items()},
            stdout=subprocess.PIPE if capture else None,
        )
        if done.returncode != 0:
            self.facts["passed"] = False
        return json.loads(done.stdout) if done.stdout else None

    def run_suite(self, *flags: str) -> Facts:
        flags += (f"--device={self.device}", f"--db={BUILD}/gpu-check.db", "--format=json")
        return self.call(PROGRAM, "run", "configs/gpu-check.yaml", *flags, capture=True) or {}


def build(stage: Stage) -> None:
    options = ["-DTORCHGAUGE_DASHBOARD=OFF", "-DTORCHGAUGE_TESTS=ON", "--log-level=WARNING"]
    stage.call(
        "cmake", "--preset=default", "-B", BUILD, f"-DPython_EXECUTABLE={sys.executable}", *options
    )
    stage.call(
        "cmake", "--build", BUILD, "--target", "torchgauge", "torchgauge-worker", "stand-ins"
    )
    stage.facts["doctor"] = stage.call(
        PROGRAM, "doctor", f"--device={stage.device}", "--format=json", capture=True
    )


def outcomes(junit: Path) -> dict[str, str]:
    """A test that was cut short is not listed."""
    found = {}
    for test in ElementTree.parse(junit).iterfind(".//testcase[@name]"):
        ends = [end.tag for end in test if end.tag in ("failure", "error", "skipped")]
        found[test.attrib["name"]] = ends[0] if ends else "passed"
    return found


def tests(stage: Stage) -> None:
    junit = BUILD / "gpu-tests.xml"
    junit.unlink(missing_ok=True)
    chosen = [
        "test_gpu.py",
        "test_measuring.py::test_metrics_follow_from_the_raw_samples",
        "test_against_transformers.py::test_half_precision_passes_with_an_error_of_its_own_size",
        "test_planted_faults.py::test_a_wrong_rope_base_in_eager_fails_its_self_check",
        "test_failures.py::test_a_dying_worker_costs_only_its_own_cases",
    ]
    workers = max(2, len(os.sched_getaffinity(0)) * 3 // 4)
    stage.call(
        *(
            sys.executable,
            "-m",
            "pytest",
            f"-n{workers}",
            "--maxschedchunk=1",
            f"--junitxml={junit}",
        ),
        # pytest-benchmark, where it is installed, objects to workers.
        *("-p", "no:benchmark", *(f"tests/e2e/{name}" for name in chosen)),
        TORCHGAUGE_BUILD=BUILD,
        TORCHGAUGE_TEST_DEVICE=stage.device,
    )
    stage.facts["tests"] = outcomes(junit) if junit.exists() else {}


def compile_both(stage: Stage) -> None:
    def alone(backend: str) -> list[Facts]:
        results = stage.run_suite(f"--backend={backend}", f"--baseline={backend}").get(
            "results", []
        )
        kept = ("backend", "status", "message", "compile_cache")
        return [
            {name: one[name] for name in kept}
            | {name: value for name, value in one["metrics"].items() if name.startswith("compile_")}
            for one in results
        ]

    with ThreadPoolExecutor() as pool:
        found = pool.map(alone, ["aot_inductor", "inductor"])
        stage.facts["cases"] = [case for cases in found for case in cases]


def targets(results: list[Facts]) -> list[Facts]:
    """One that could not be measured, or was measured on a shared card, is not met."""
    own = next((one for one in results if one["backend"] == "aot_inductor"), {})
    valid = own.get("status") == "pass" and not (own["telemetry"] or {}).get("other_processes")
    found = []
    for metric, least in {"bandwidth_percent": MIN_BANDWIDTH_PERCENT, "speedup": 1}.items():
        estimate = own.get("metrics", {}).get(metric)
        met = bool(valid and estimate and estimate["value"] >= least)
        found.append({"metric": metric, "least": least, "measured": estimate, "met": met})
    return found


def benchmark(stage: Stage) -> None:
    # The other stages may have measured the limits beside each other.
    for remembered in Path(os.environ["TORCHGAUGE_CACHE"]).glob("limits/*.json"):
        remembered.unlink()
    stage.run_document = stage.run_suite()
    stage.facts["targets"] = targets(stage.run_document.get("results", []))
    stage.facts["passed"] &= all(target["met"] for target in stage.facts["targets"])


STAGES = {"build": build, "tests": tests, "compile": compile_both, "benchmark": benchmark}
ORDER = [["build"], ["tests", "compile"], ["benchmark"]]


def perform(name: str, device: str) -> Stage:
    stage = Stage(device)
    STAGES[name](stage)
    stage.facts["seconds"] = round(stage.seconds())
    return stage


def add_to_report(name: str, stage: Stage) -> None:
    """The report is the benchmark's run, with each stage's facts. A build begins a new one."""
    report = json.loads(REPORT.read_text()) if name != "build" and REPORT.exists() else {}
    stages = report.get("stages", dict.fromkeys(STAGES)) | {name: stage.facts}
    if name == "benchmark":
        report = stage.run_document
    BUILD.mkdir(exist_ok=True)
    REPORT.write_text(json.dumps(report | {"stages": stages}, indent=1) + "\n")
    outcome = "passed" if stage.facts["passed"] else "FAILED"
    print(f"gpu-check: {name} {outcome} in {stage.facts['seconds']} s; see {REPORT}", flush=True)


def find_device() -> str:
    # In a process of its own, since this one must not stay on the card.
    ask = (
        "import torch; torch.cuda.is_available() and print('rocm' if torch.version.hip else 'cuda')"
    )
    found = subprocess.run([sys.executable, "-c", ask], stdout=subprocess.PIPE, text=True)
    return found.stdout.strip() or sys.exit(
        f"gpu-check: {sys.executable} has no torch that sees a GPU"
    )


def main() -> bool:
    parser = argparse.ArgumentParser(
        "gpu-check", description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("stages", nargs="*", metavar="STAGE")
    wanted = parser.parse_args().stages or list(STAGES)
    if unknown := set(wanted) - STAGES.keys():
        parser.error(f"there is no stage {min(unknown)}; choose from {', '.join(STAGES)}")
    device = find_device()
    os.environ.setdefault("HF_HUB_OFFLINE", "1")
    os.environ["TORCHGAUGE_CACHE"] = str(BUILD / "cache")

    passed = True
    for group in ORDER:
        with ThreadPoolExecutor() as pool:
            running = {name: pool.submit(perform, name, device) for name in group if name in wanted}
        for name, future in running.items():
            add_to_report(name, future.result())
            passed &= future.result().facts["passed"]
        if "build" in running and not passed:
            break
    return passed


if __name__ == "__main__":
    sys.exit(not main())
