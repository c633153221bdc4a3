"""However a worker ends, its case gets a row with the cause, and the other cases run."""

import json
import os
import signal
import subprocess
import time
from pathlib import Path

import pytest

from program import PROGRAM, QUICK, flags, statuses


def wait_until(condition):
    deadline = time.monotonic() + 600
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def children_of(pid):
    listed = subprocess.run(
        ["ps", "-o", "pid=", "--ppid", str(pid)], capture_output=True, text=True
    )
    return [int(child) for child in listed.stdout.split()]


def is_gone(pid):
    try:
        return "State:\tZ" in Path(f"/proc/{pid}/status").read_text()
    except (FileNotFoundError, ProcessLookupError):
        return True


@pytest.mark.parametrize(
    ("fault", "status", "words"),
    [
        ("killed", "fail_to_run", 'killed by signal 9 (Killed) during "sample"'),
        ("out_of_memory", "OOM", "allocate"),
    ],
)
def test_a_dying_worker_costs_only_its_own_cases(gauge, llama3, fault, status, words):
    gauge.plant(fault, "aot_inductor")
    run = gauge.run(model=llama3, code=1)
    assert statuses(run["results"]) == ["pass", status] * 2
    assert words in run["results"][1]["message"]
    assert run["results"][1]["metrics"]["latency_ms"] is None
    assert (run["summary"]["passed"], run["summary"]["newly_failing"]) == (2, 2)


def test_a_hanging_worker_times_out(gauge, llama3):
    gauge.results(model=llama3, mode="forward")  # So that the limit is not spent on compiling.
    gauge.plant("hangs", "aot_inductor")
    results = gauge.results(model=llama3, mode="forward", timeout=15, code=1)
    assert statuses(results) == ["pass", "timeout"]
    assert 'limit of 15 s during "sample"' in results[1]["message"]


def test_a_baseline_with_no_row_of_its_own_cannot_fail_unseen(gauge, llama3):
    gauge.plant("killed", "eager")
    (result,) = gauge.results(model=llama3, mode="forward", backend="aot_inductor", code=1)
    assert result["status"] == "eager_fail_to_run"
    assert "signal 9" in result["message"]


def test_sides_that_do_not_fit_together_alternate_whole_launches(gauge, llama3):
    gauge.plant("crowded", "all")
    results = gauge.results(model=llama3, mode="forward")
    assert statuses(results) == ["pass", "pass"]
    assert results[1]["sampling"]["method"] == "whole_launches"
    assert results[1]["metrics"]["speedup"] is not None
    assert "did not fit" in results[1]["warnings"][0]


def test_a_failed_compile_keeps_its_log(gauge, llama3):
    gauge.env["CXX"] = "no-such-compiler"
    results = gauge.results(model=llama3, mode="forward", code=1)
    assert statuses(results) == ["pass", "fail_to_run"]
    assert "no-such-compiler" in results[1]["message"]
    assert "Traceback" in results[1]["log"]


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_ending_the_runner_keeps_finished_results_and_leaves_no_worker(gauge, llama3, ending):
    (gauge.folder / "suite.yaml").write_text(
        f"models: [{{model: {llama3}, name: first, backend: eager}}, {llama3}]"
    )
    gauge.plant("hangs", "aot_inductor")
    with gauge.start("run", "suite.yaml", mode="forward", **QUICK) as runner:
        wait_until((gauge.folder / "fault").exists)
        workers = children_of(runner.pid)
        assert len(workers) == 2  # One is busy, and one suspended.
        runner.send_signal(ending)
        out, _ = runner.communicate()
    wait_until(lambda: all(map(is_gone, workers)))

    run = json.loads(gauge("report", format="json")[0])
    assert [(result["model"], result["status"]) for result in run["results"]] == [("first", "pass")]
    assert [case["backend"] for case in run["missing"]] == ["eager", "aot_inductor"]
    if ending != signal.SIGKILL:
        assert (runner.returncode, run["state"]) == (128 + ending, "interrupted")
        assert "1 passed, 0 known failing, 0 newly failing, 0 skipped, 2 missing" in out
    assert "MISSING" in gauge("check", expected="expected", update=True, code=1)[0]


@pytest.fixture
def memory_cap():
    """A control group of 700 MiB inside this process's own; gives the file to join it by."""
    groups = dict(
        line.split(":")[1:] for line in Path("/proc/self/cgroup").read_text().splitlines()
    )
    version_1 = "memory" in groups
    parent = (
        f"/sys/fs/cgroup/memory{groups['memory']}" if version_1 else f"/sys/fs/cgroup{groups['']}"
    )
    group = Path(parent, f"torchgauge-test-{os.getpid()}")
    try:
        group.mkdir()
    except OSError as error:
        pytest.skip(f"cannot make a control group: {error}")
    try:
        limit = group / ("memory.limit_in_bytes" if version_1 else "memory.max")
        if not limit.exists():
            pytest.skip("the control group has no memory controller")
        limit.write_text(str(700 << 20))
        yield group / "cgroup.procs"
    finally:
        group.rmdir()


@pytest.mark.slow
def test_a_worker_that_the_kernel_kills_for_memory_is_oom(gauge, llama3, memory_cap):
    gauge.results(model=llama3, mode="forward")
    gauge.plant("hoard", "aot_inductor")
    done = subprocess.run(
        [PROGRAM, "run", *flags(model=llama3, mode="forward", format="json", **QUICK)],
        cwd=gauge.folder,
        env=gauge.env,
        stdout=subprocess.PIPE,
        preexec_fn=lambda: memory_cap.write_text("0"),
    )
    results = json.loads(done.stdout)["results"]
    assert statuses(results) == ["pass", "OOM"]
    assert "the kernel killed the worker" in results[1]["message"]
