"""Python workers, as forks of a process that has imported torch."""

import signal

import pytest

from program import QUICK, value
from test_failures import is_gone, wait_until

CASE = {"backend": "transformers", "mode": "forward", "steps": "time,memory", "min_launches": 3}
NOTES = """
import os, threading, time
def note(name):
    with open(name, "a") as file:
        print(os.getpid(), file=file)
note("started")
if os.environ.get("LEAVES_A_THREAD"):
    threading.Thread(target=time.sleep, args=[3600], daemon=True).start()
from transformers.models.llama.modeling_llama import LlamaModel
forward = LlamaModel.forward
def noted(*arguments, **options):
    note("ran")
    time.sleep(float(os.environ.get("HANGS_FOR", 0)))
    return forward(*arguments, **options)
LlamaModel.forward = noted
"""


def take_processes(file):
    processes = set(map(int, file.read_text().split()))
    file.unlink()
    return processes


def test_a_launch_is_a_fork_where_that_is_safe_and_weighs_as_much_as_a_new_process(gauge, plain):
    gauge.patch_python_workers(NOTES)
    (forked,) = gauge.results(model=plain, **CASE)
    started, ran = (take_processes(gauge.folder / name) for name in ("started", "ran"))
    assert (len(started), len(ran), started & ran) == (1, 3, set())

    gauge.env["LEAVES_A_THREAD"] = "1"
    (fresh,) = gauge.results(model=plain, **CASE)
    started, ran = (take_processes(gauge.folder / name) for name in ("started", "ran"))
    assert (len(ran), ran - started) == (3, set())
    peaks = [value(result, "peak_host_bytes") for result in (forked, fresh)]
    assert peaks[0] == pytest.approx(peaks[1], rel=0.02)


def test_a_killed_runner_leaves_no_fork_and_no_server(gauge, plain):
    gauge.patch_python_workers(NOTES)
    gauge.env["HANGS_FOR"] = "3600"
    ran = gauge.folder / "ran"
    with gauge.start("run", model=plain, **QUICK | CASE) as runner:
        wait_until(lambda: ran.exists() and ran.read_text())
        runner.send_signal(signal.SIGKILL)
    processes = take_processes(ran) | take_processes(gauge.folder / "started")
    assert len(processes) == 2
    wait_until(lambda: all(map(is_gone, processes)))
