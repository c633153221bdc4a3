"""`bisect`, on real repositories whose commits change what a backend does."""

import sys
import time
from pathlib import Path

import pytest
import torch

from documents import nights, store
from program import BUILD, QUICK
from repositories import repository
from test_ab import layered_environment

CASE = QUICK | {"mode": "forward", "backend": "own", "prompt_tokens": 8, "max_time": 6}
CASE |= {"min_change": 40}
# A backend of the user's own: it passes each request to the worker, and does what `level` says.
BACKEND = f"""
import json, subprocess, sys, time
import level
worker = subprocess.Popen([{str(BUILD / "bin/torchgauge-worker")!r}], stdin=subprocess.PIPE,
                          stdout=subprocess.PIPE, text=True)
for line in sys.stdin:
    request = json.loads(line)
    if request["op"] == "load":
        request["backend"] = "eager"
        ballast = bytearray(b"x") * (level.MEGABYTES << 20)
        if level.CRASHES:
            sys.exit("it crashed")
    print(json.dumps(request), file=worker.stdin, flush=True)
    reply = json.loads(worker.stdout.readline())
    if request["op"] == "sample":
        time.sleep(level.MS * request["iterations"] / 1000)
        reply["result"]["latency_ms"] = level.MS
    if request["op"] == "memory":
        reply["result"]["peak_host_bytes"] = len(ballast)
    print(json.dumps(reply), flush=True)
"""


def level(ms=20, megabytes=10, crashes=False):
    return f"MS, MEGABYTES, CRASHES = {ms}, {megabytes}, {crashes}\n"


@pytest.fixture
def case(gauge, plain):
    (gauge.folder / "backend.py").write_text(BACKEND)
    own = {"own": [sys.executable, str(gauge.folder / "backend.py")]}
    return CASE | {"model": plain, "executables": own}


def in_range(commits):
    return {"repo": "repo", "good": commits[0], "bad": "HEAD"}


def files_of(folder):
    return {path: path.stat().st_mtime_ns for path in folder.rglob("*")}


def test_two_steps_are_found_past_a_broken_commit_and_a_kill(gauge, case):
    texts = [level()] * 2 + [level(40), "broken(\n", level(40), level(40), level(80)]
    commits = repository(gauge.folder / "repo", texts)
    (gauge.folder / "repo/src/level.py").write_text("# Work in progress.")
    before = files_of(gauge.folder / "repo")
    build = f'git rev-parse HEAD >> {gauge.folder}/built && "$TORCHGAUGE_PYTHON" src/level.py'
    flags = case | in_range(commits) | {"build": build}

    with gauge.start("bisect", **flags) as search:
        while "skipped" not in search.stderr.readline():
            assert search.poll() is None
        search.kill()
    time.sleep(0.5)
    (gauge.folder / "built").unlink()
    found = gauge.json("bisect", **flags)

    culprits = sorted(found["culprits"], key=lambda one: one["title"])
    assert [(one["commit"], one["base"]) for one in culprits] == [
        (commits[2], commits[1]),
        (commits[6], commits[5]),
    ]
    assert [one["speedup"]["value"] for one in culprits] == pytest.approx([0.5, 0.5])
    assert (found["steps"][1]["commit"], found["steps"][1]["verdict"]) == (commits[3], "skipped")
    assert commits[3] not in (gauge.folder / "built").read_text()
    assert files_of(gauge.folder / "repo") == before
    assert not (gauge.folder / "torchgauge.db").exists()


def test_a_bad_end_that_fails_turns_the_search_to_its_status(gauge, case):
    commits = repository(gauge.folder / "repo", [level()] + [level(crashes=True)] * 2)
    out, _ = gauge("bisect", **case | in_range(commits))
    assert f"{commits[1][:10]} Change 1\nAgainst {commits[0][:10]}: fail_to_run" in out
    error = gauge("bisect", metric="latency_ms", code=3, **case | in_range(commits))[1]
    assert "--metric status" in error


@pytest.mark.slow
def test_a_change_gives_its_case_its_metric_and_its_range(gauge, case):
    commits = repository(gauge.folder / "repo", [level(), level(), level(megabytes=30)])
    own = {name: case[name] for name in case.keys() - {"min_change"}}
    gauge.env["PYTHONPATH"] = str(gauge.folder / "repo/src")
    (real,) = gauge.results(baseline="own", steps="time", db="real.db", **own)
    del gauge.env["PYTHONPATH"]
    history = nights({"m": [1e7] * 10 + [3e7] * 5}, metric="peak_host_bytes", noise=0.001)
    history[9]["commit"], history[10]["commit"] = commits[0], commits[2]
    history[10]["results"][0]["command"] = real["command"]
    store(gauge, history)
    (change,) = gauge.json("regressions", code=1)["changes"]

    assert "executables can run code" in gauge("bisect", change["id"], repo="repo", code=2)[1]
    found = gauge.json("bisect", change["id"], repo="repo", executables=case["executables"])
    (culprit,) = found["culprits"]
    assert (found["metric"], culprit["commit"]) == ("peak_host_bytes", commits[2])
    assert culprit["ratio"]["value"] == pytest.approx(3)


def test_equal_ends_have_no_culprit_and_a_wrong_range_is_refused(gauge, case):
    commits = repository(gauge.folder / "repo", [level()] * 3)
    flags = case | in_range(commits)
    found = gauge.json("bisect", code=1, **flags)
    assert (found["culprits"], [one["verdict"] for one in found["steps"]]) == ([], ["same"])
    for change, words in [
        ({"good": "HEAD", "bad": "HEAD~1"}, "must be the older one"),
        ({"good": "--output=x"}, 'has no commit "--output=x"'),
        ({"repo": "."}, "--repo"),
        ({"path": "../elsewhere"}, "inside the repository"),
        ({"mode": "forward,generate"}, "takes one case"),
        ({"metric": "latncy_ms"}, 'did you mean "latency_ms"'),
    ]:
        assert words in gauge("bisect", code=2, **flags | change)[1]
    assert "imports nothing" in gauge("bisect", path="docs", code=3, **flags)[1]


SLOW_MODULE = """
import time, torch
class Head(torch.nn.Module):
    def forward(self, x):
        time.sleep({seconds})
        return x.tanh()
"""
BENCH = """
import torch, layers
def build():
    return torch.nn.Sequential(torch.nn.Linear(8, 8), layers.Head()), torch.ones(2, 8)
"""


@pytest.mark.slow
def test_a_module_in_the_repository_runs_at_each_commit_and_is_explained(gauge):
    texts = [SLOW_MODULE.format(seconds=one) for one in (0.002, 0.009, 0.009)]
    commits = repository(gauge.folder / "repo", texts, "layers.py")
    (gauge.folder / "repo/bench.py").write_text(BENCH)
    flags = {"model": "repo/bench.py:build", "mode": "forward", "backend": "transformers"}
    found = gauge.json("bisect", device="cpu", min_change=40, **flags | in_range(commits))
    (culprit,) = found["culprits"]
    top = culprit["explanation"]["operators"][0]
    assert (culprit["commit"], top["kind"], top["is_cause"]) == (commits[1], "host", True)


def test_another_torch_with_the_same_headers_needs_no_new_worker(gauge, plain):
    """It differs in its commit alone, and its libraries are the ones that are loaded."""
    own, other = Path(torch.__file__).parent, layered_environment(gauge.folder / "b") / "torch"
    other.mkdir()
    for part in own.iterdir():
        if part.name not in ("version.py", "__pycache__"):
            (other / part.name).symlink_to(part)
    (other / "version.py").write_text((own / "version.py").read_text() + "git_version = 'f' * 40\n")
    wrapper, worker = gauge.folder / "worker", BUILD / "bin/torchgauge-worker"
    wrapper.write_text(f"#!/bin/sh\nldd {worker} >> loaded\nexec {worker}\n")
    wrapper.chmod(0o755)
    gauge.env["TORCHGAUGE_WORKER"] = str(wrapper)
    flags = QUICK | {"model": plain, "backend": "eager", "mode": "forward", "min_change": 100}
    out, log = gauge("bisect", environments=f"{sys.executable},./b", code=1, **flags)
    assert "do not clearly differ" in out
    assert "building a worker" not in log
    assert f"{other}/lib/libtorch_cpu.so" in (gauge.folder / "loaded").read_text()
