"""One stage of gpu_check.py: commands that share a deadline, and the files of their findings."""

import json
import os
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any

ROOT = Path(__file__).parents[1]
# A kit has the programs at its top, and a checkout in its build.
BUILD = ROOT if (ROOT / "bin").is_dir() else ROOT / "build"
CACHE = BUILD / "gpu-check-cache"
# What a command gets between being interrupted and being killed, to print what it has.
GRACE_S = 10
TIMED_OUT = (124, 137, -9)
SMALL = {"vocab_size": 512, "hidden_size": 128, "num_hidden_layers": 1}
SMALL |= {"intermediate_size": 256, "num_attention_heads": 4}
SMALL_LLAMA = SMALL | {"model_type": "llama", "num_key_value_heads": 2}

Facts = dict[str, Any]


def summary_of(result: Facts) -> Facts:
    kept = ("backend", "variant", "mode", "status", "message", "warnings", "accuracy", "log")
    compiling = {name: one for name, one in result["metrics"].items() if "compile" in name and one}
    return {name: result[name] for name in kept} | compiling


class Stage:
    """On a CPU it is a rehearsal: the models are small, and no target is held to."""

    def __init__(self, name: str, device: str, output: Path, seconds: float) -> None:
        self.name, self.device, self.output = name, device, output
        self.rehearsal = device == "cpu"
        self.started = time.monotonic()
        self.deadline = self.started + seconds - 2 * GRACE_S
        self.steps: dict[str, Facts] = {}
        self.finished = False
        self.lock = threading.Lock()
        self.pool = ThreadPoolExecutor(max(2, len(os.sched_getaffinity(0))))
        self.log = output / f"{name}.log"

    def __enter__(self) -> "Stage":
        self.output.mkdir(parents=True, exist_ok=True)
        for earlier in self.output.glob(f"{self.name}[.-]*"):
            earlier.unlink()
        return self

    def __exit__(self, kind: object, *_error: object) -> None:
        self.pool.shutdown()
        self.finished = kind is None
        self.save()
        print(f"gpu-check: {self.name} {'passed' if self.passed() else 'FAILED'}", flush=True)

    def passed(self) -> bool:
        outcomes = {step["outcome"] for step in self.steps.values()}
        return self.finished and outcomes <= {"passed", "no time left", "rehearsed"}

    def save(self) -> None:
        report = {"device": self.device, "finished": self.finished, "passed": self.passed()}
        report |= {"seconds": round(time.monotonic() - self.started), "steps": self.steps}
        (self.output / f"{self.name}.json").write_text(json.dumps(report, indent=1) + "\n")

    def note(self, step: str, outcome: str, **facts: Any) -> None:
        seconds = round(time.monotonic() - self.started)
        with self.lock:
            self.steps[step] = {"outcome": outcome, "at_s": seconds, **facts}
            self.save()
            print(f"gpu-check: {seconds:4} s  {self.name}, {step}: {outcome}", flush=True)

    def call(self, *words: object, **variables: object) -> tuple[str, str]:
        """Its outcome and its standard output."""
        left = self.deadline - time.monotonic()
        if left < 1:
            return "cut short", ""
        limit = ["timeout", "--signal=INT", f"--kill-after={GRACE_S}", f"{left:.0f}"]
        variables = {"TORCHGAUGE_CACHE": CACHE, **variables}
        with self.log.open("a") as log:
            done = subprocess.run(
                [*limit, *map(str, words)],
                cwd=ROOT,
                env=os.environ | {name: str(value) for name, value in variables.items()},
                stdout=subprocess.PIPE,
                stderr=log,
                text=True,
            )
        if done.returncode in TIMED_OUT:
            return "cut short", done.stdout
        return "failed" if done.returncode else "passed", done.stdout

    def torchgauge(self, *words: object, **variables: object) -> tuple[str, Facts]:
        flags = (f"--device={self.device}", "--format=json")
        outcome, printed = self.call(BUILD / "bin/torchgauge", *words, *flags, **variables)
        return outcome, json.loads(printed) if printed.rstrip().endswith("}") else {}

    def doctor(self) -> bool:
        outcome, document = self.torchgauge("doctor")
        self.note("doctor", outcome, **document)
        return outcome == "passed"

    def run(
        self, step: str, *flags: str, keep: bool = False, optional: bool = False
    ) -> list[Facts]:
        """Gives the results. `keep` saves the run document, and an `optional` run may lack time."""
        config = SMALL if "configs/pytorch.yaml" in flags else SMALL_LLAMA
        small = [f"--config={json.dumps(config)}"] if self.rehearsal else []
        # Runs whose verdicts alone count go side by side: they take no turns and retake nothing.
        crowded = ["--max-disturbance=100"] if self.rehearsal or not keep else []
        with tempfile.TemporaryDirectory() as folder:
            words = (*flags, *small, *crowded, f"--db={folder}/run.db")
            turns = {"TORCHGAUGE_LOCKS": folder} if crowded else {}
            outcome, document = self.torchgauge("run", *words, **turns)
        results: list[Facts] = document.get("results", [])
        # A CPU skips the cases with cudagraphs, and a GPU must run them all.
        allowed = {"pass", "pass_due_to_skip"} if self.rehearsal else {"pass"}
        if any(result["status"] not in allowed for result in results):
            outcome = "failed"
        if keep and results:
            file = self.output / f"{self.name}-{step.replace(' ', '-')}.json"
            file.write_text(json.dumps(document) + "\n")
        if optional and outcome == "cut short":
            outcome = "no time left"
        self.note(step, outcome, cases=list(map(summary_of, results)))
        return results

    def in_background(self, work: Callable[..., object], *arguments: str) -> Future[object]:
        return self.pool.submit(work, *arguments)

    def side_by_side(self, runs: dict[str, tuple[str, ...]]) -> None:
        for run in [self.in_background(self.run, name, *flags) for name, flags in runs.items()]:
            run.result()

    def test(self, *tests: str) -> None:
        """Each test's outcome goes into STAGE-tests.jsonl as it ends."""
        reports = self.output / f"{self.name}-tests.jsonl"
        workers = max(2, len(os.sched_getaffinity(0)) * 3 // 4)
        # pytest-benchmark, where it is installed, objects to workers.
        options = (f"-n{workers}", "--maxschedchunk=1", "-p", "no:benchmark", "--tb=short")
        paths = [f"tests/e2e/{name}" for name in tests]
        outcome, printed = self.call(
            sys.executable, "-m", "pytest", *options, *paths, TORCHGAUGE_TEST_REPORTS=reports
        )
        with self.log.open("a") as log:
            log.write(printed)
        lines = reports.read_text().splitlines() if reports.exists() else []
        outcomes = {report["test"]: report["outcome"] for report in map(json.loads, lines)}
        if outcome == "passed" and "passed" not in outcomes.values():
            outcome = "failed"
        self.note("tests", outcome, tests=outcomes)

    def forget_limits(self) -> None:
        """They may have been measured beside another step."""
        for remembered in CACHE.glob("limits/*.json"):
            remembered.unlink()

    def hold_to(self, target: Facts) -> None:
        outcome = "passed" if target["met"] else "failed"
        if self.rehearsal and target["measured"]:
            outcome = "rehearsed"
        self.note(f"target for {target['metric']}", outcome, **target)
