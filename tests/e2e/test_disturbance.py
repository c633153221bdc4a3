"""Other work, a suspended runner and a second run, each beside a real measurement."""

import contextlib
import itertools
import json
import os
import signal
import subprocess
import sys
import time

import pytest

from program import DEVICE, QUICK

pytestmark = pytest.mark.skipif(DEVICE != "cpu", reason="it is about the CPU")

CORE = min(os.sched_getaffinity(0))
CASE = QUICK | {"backend": "eager", "mode": "forward", "threads": 1, "max_disturbance": None}


@contextlib.contextmanager
def on_one_core():
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {CORE})
    try:
        yield
    finally:
        os.sched_setaffinity(0, allowed)


@contextlib.contextmanager
def other_work():
    with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as busy:
        try:
            yield
        finally:
            busy.kill()


def await_line(run, words):
    return next(line for line in run.stderr if words in line)


def test_beside_other_work_a_result_keeps_its_verdict_and_enters_no_cache(gauge, plain):
    gauge.env["TORCHGAUGE_CACHE"] = str(gauge.folder / "cache")
    with on_one_core(), other_work():
        (result,) = gauge.results(model=plain, **CASE | {"prompt_tokens": 400})
    assert (result["status"], result["limits"]) == ("pass", None)
    assert "of the time" in result["disturbed"]
    assert result["sampling"]["retaken"] >= 2
    assert not list(gauge.folder.glob("cache/limits/*"))
    assert "pass [disturbed, self-check]" in gauge("report")[0]
    (entry,) = json.loads(gauge("report", format="google-benchmark")[0])["benchmarks"]
    assert "disturbed" in entry["skip_message"]


@pytest.mark.slow
def test_plan_gives_no_times_by_a_disturbed_bandwidth(gauge, plain):
    gauge.env["TORCHGAUGE_CACHE"] = str(gauge.folder / "cache")
    case = {"model": plain, "device": "cpu", "mode": "forward", "threads": 1}
    with on_one_core(), other_work():
        assert "or raise --max-disturbance" in gauge("plan", code=3, **case)[1]
    gauge("plan", max_disturbance=100, **case)


def test_more_threads_than_cores_give_no_verdict(gauge, plain):
    with on_one_core():
        case = CASE | {"threads": None, "a_set": "threads=1", "b_set": "threads=2"}
        (result,) = gauge.json("ab", model=plain, **case)["results"]
    assert result["disturbed"] == "its 2 threads had 1 core; use --threads 1 or fewer"
    assert (result["status"], result["ab"]["verdict"]) == ("pass", "inconclusive")


def test_a_suspended_run_goes_on_unharmed_and_holds_up_no_other(gauge, plain):
    gauge.plant("slow", "eager")
    case = CASE | {"model": plain, "mode": "generate", "new_tokens": 12, "max_disturbance": 99}
    started = time.monotonic()
    gauge.results(**case)
    timeout = max(8, round(1.5 * (time.monotonic() - started)))
    with gauge.start("run", format="json", timeout=timeout, **case) as run:
        await_line(run, "launch 1")
        run.send_signal(signal.SIGSTOP)
        started = time.monotonic()
        assert "waiting" not in gauge("run", db="other.db", **case)[1]
        time.sleep(max(0, started + timeout + 1 - time.monotonic()))
        run.send_signal(signal.SIGCONT)
        out, _ = run.communicate()
    (result,) = json.loads(out)["results"]
    assert (result["status"], result["disturbed"]) == ("pass", None)


def test_two_runs_take_turns_to_time(gauge, plain):
    gauge.plant("watch", "eager")
    case = CASE | {"model": plain, "max_disturbance": 100, "min_launches": 6}
    with gauge.start("run", **case) as first:
        await_line(first, "sampling")
        _, log = gauge("run", db="other.db", **case)
        first.communicate()
    assert f"waiting for another run, process {first.pid}, to leave the CPU" in log
    workers = [line.split()[1] for line in (gauge.folder / "fault").read_text().splitlines()]
    assert len(list(itertools.groupby(workers))) == len(set(workers)) >= 12


def test_a_run_that_cannot_take_turns_says_where_it_could(gauge, plain):
    gauge.env["TORCHGAUGE_LOCKS"] = str(gauge.folder / "locks")
    case = CASE | {"model": plain, "max_disturbance": 100}
    assert "name a folder that all can write in TORCHGAUGE_LOCKS" in gauge("run", **case)[1]
    (gauge.folder / "locks").mkdir()
    assert "TORCHGAUGE_LOCKS" not in gauge("run", **case)[1]
