import json
import os
import pty
import re
import sqlite3
import subprocess
from contextlib import closing, suppress

import pytest
import torch

from checkpoints import PLAIN
from program import PROGRAM, QUICK, ROOT, flags, statuses

SUITE = f"""
defaults: {{backend: eager, mode: forward, weights: random}}
models:
  - {{name: "tiny, it's | <b>", config: {json.dumps(PLAIN)}}}
  - ./absent
  - {{model: lab/huge, skip: [{{backend: eager, reason: too big}}]}}
"""


@pytest.fixture
def suite(gauge):
    (gauge.folder / "suite.yaml").write_text(SUITE)
    return "suite.yaml"


def test_a_run_is_stored_whole_with_its_provenance(gauge, suite):
    run = gauge.run(suite, code=1, run_id="nightly 7", machine="ci-01", branch="topic")
    assert statuses(run["results"]) == ["pass", "model_fail_to_load", "pass_due_to_skip"]
    assert run["results"][2]["message"] == "too big"
    assert run["summary"] == {
        "passed": 1,
        "known_failing": 0,
        "newly_failing": 1,
        "skipped": 1,
        "missing": 0,
    }
    assert (run["schema"], run["machine"]["name"], run["branch"]) == (1, "ci-01", "topic")
    assert run["commit"] == run["versions"]["torch_git"] == torch.version.git_version
    assert run["versions"]["torch"] == torch.__version__
    assert run["results"][0]["threads"] == torch.get_num_threads()
    with closing(sqlite3.connect(gauge.folder / "torchgauge.db")) as store:
        assert store.execute("PRAGMA journal_mode").fetchone() == ("wal",)

    gauge.run(suite, "-k", "huge", "--branch", "", run_id="later", code=1)
    assert gauge.json("report")["branch"] == "main"
    assert json.loads(gauge("report", "nightly 7", format="json")[0]) == run
    assert "run later" in gauge("report")[0]
    assert "tiny, it's \\| \\<b\\>" in gauge("report", "nightly 7", format="markdown")[0]
    assert "already has a run" in gauge("run", suite, run_id="later", code=2)[1]


def test_a_results_command_repeats_its_case_from_anywhere(gauge, suite, plain):
    for words, case in (
        ([suite, "-k", "tiny"], {}),
        ([], {"model": plain, "backend": "eager", "mode": "generate"}),
    ):
        (first,) = gauge.results(*words, seed=5, **case)
        (gauge.folder / "elsewhere").mkdir(exist_ok=True)
        command = first["command"] + " --format json"
        out = subprocess.check_output(
            command, shell=True, cwd=gauge.folder / "elsewhere", env=gauge.env
        )
        (second,) = json.loads(out)["results"]
        assert second["ledger"]["planned"] == first["ledger"]["planned"]
        # Another test may measure the limits again meanwhile, and `predicted` follows from them.
        timed = ("metrics", "samples", "sampling", "operators", "token_times")
        for measured in (*timed, "ledger", "limits", "predicted"):
            del first[measured], second[measured]
        assert second == first


def test_the_gate_from_no_expectation_to_an_accepted_failure_to_its_repair(gauge, suite, plain):
    (gauge.folder / "expected").mkdir()
    out, err = gauge("run", suite, expected="expected", code=1, **QUICK)
    assert out.count("add a row to expected/eager.csv") == 3
    assert "--update --reason" in err

    assert "--reason" in gauge("check", expected="expected", update=True, code=2)[1]
    assert list((gauge.folder / "expected").iterdir()) == []
    gauge("check", expected="expected", update=True, reason="not uploaded yet")
    run = gauge.run(suite, expected="expected")
    assert [result["verdict"] for result in run["results"]] == ["PASS", "XFAIL", "XFAIL"]
    assert (run["summary"]["known_failing"], run["summary"]["skipped"]) == (1, 1)

    (gauge.folder / "absent").symlink_to(plain)
    gauge.run(suite, "-k", "absent", expected="expected", code=1)
    out, _ = gauge("check", expected="expected", code=1)
    assert out.startswith("IMPROVED")
    assert "accuracy=pass, expected=model_fail_to_load; edit expected/cpu/eager.csv:2" in out
    assert gauge("check", expected="expected", update=True)[0].startswith("PASS")


def test_a_fault_in_the_runners_own_folder_still_gives_every_case_a_row(gauge, llama3):
    # The first worker to start leaves a file where the scratch folders go.
    scratch = gauge.folder / "cache/scratch"
    worker = gauge.folder / "worker"
    worker.write_text(f"#!/bin/sh\nrm -rf '{scratch}'; touch '{scratch}'\nexec '{PROGRAM}-worker'")
    worker.chmod(0o755)
    gauge.env |= {"TORCHGAUGE_CACHE": str(scratch.parent), "TORCHGAUGE_WORKER": str(worker)}
    run = gauge.run(model=llama3, backend="eager", code=1)
    assert (statuses(run["results"]), run["state"]) == (["fail_to_run"] * 2, "finished")
    assert "cannot write here" in run["results"][1]["message"]


def test_google_benchmarks_variables_do_not_reach_the_samples(gauge, llama3):
    gauge.env |= {"BENCHMARK_OUT": "stray.json", "BENCHMARK_LIST_TESTS": "true"}
    assert statuses(gauge.results(model=llama3, backend="eager", mode="forward")) == ["pass"]
    assert not (gauge.folder / "stray.json").exists()


def test_dry_run_lists_the_quickstart_cases_and_they_all_have_expectations(gauge):
    out, _ = gauge("run", ROOT / "configs/quickstart.yaml", dry_run=True, device="cpu")
    model = "HuggingFaceTB/SmolLM2-135M-Instruct"
    assert out.splitlines() == [
        f"{model} eager forward cpu float32 1x64",
        f"{model} aot_inductor forward cpu float32 1x64",
        f"{model} eager generate cpu float32 1x64+32",
        f"{model} aot_inductor generate cpu float32 1x64+32",
    ]
    assert list(gauge.folder.iterdir()) == []
    for backend in ("eager", "aot_inductor"):
        assert f"{model},pass" in (ROOT / f"expected/{backend}.csv").read_text()


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("run", "give --model"),
        ("run absent.yaml", "absent.yaml: cannot read"),
        ("run --model a/b --new-token 4", 'did you mean "--new-tokens"?'),
        ("run --model a/b --dtype bf16", "--dtype: dtype: unknown value"),
        ("run --model a/b -k (", "not a regular expression"),
        ("run --model a/b -k zzz", "no case matches"),
        ("run --model a/b --format jsno", 'did you mean "json"?'),
        ("run --model a/b --expected absent", "absent: no such file or folder"),
        ("run --model a/b --save-outputs /dev/null", "--save-outputs: /dev/null"),
        ("report", "torchgauge.db: no such store"),
        ("reprot", 'did you mean "report"?'),
        ("check", "--expected is required"),
    ],
)
def test_bad_usage_exits_2_before_any_work(gauge, words, message):
    out, err = gauge(*words.split(), code=2)
    assert message in err
    assert (out, list(gauge.folder.iterdir())) == ("", [])


def test_a_device_that_torch_cannot_drive_exits_3(gauge):
    device = "cuda" if torch.version.hip else "rocm"
    assert f"not built for {device}" in gauge("run", model="./m", device=device, code=3)[1]


def test_another_torch_than_the_workers_exits_3_with_the_command_that_rebuilds(gauge):
    (gauge.folder / "torch").mkdir()
    (gauge.folder / "torch/__init__.py").touch()
    (gauge.folder / "torch/version.py").write_text(
        "__version__='2.12.9'\ngit_version='f00'\ncuda=hip=None"
    )
    # In the working folder, as in a PyTorch checkout, it is not picked up.
    gauge("run", model="./m", dry_run=True)
    gauge.env["PYTHONPATH"] = str(gauge.folder)
    _, err = gauge("run", model="./m", code=3)
    assert "has torch 2.12.9" in err
    assert "scripts/setup --python" in err


def test_a_terminal_gets_live_progress_and_rows_as_they_end(gauge, suite):
    screen, terminal = pty.openpty()
    with subprocess.Popen(
        [PROGRAM, "run", suite, *flags(**QUICK)],
        cwd=gauge.folder,
        env=gauge.env | {"TERM": "xterm"},
        stdout=terminal,
        stderr=terminal,
    ):
        os.close(terminal)
        shown = b""
        with suppress(OSError):  # Linux ends a terminal's output with an error.
            while block := os.read(screen, 4096):
                shown += block
    os.close(screen)
    assert shown.index(b"Latency ms") < shown.index(b"sampling") < shown.index(b"  pass [self")
    assert re.search(rb"\[[#-]{10}\] \d+ s left ", shown)
    assert b"\x1b" not in shown.replace(b"\x1b[K", b"")  # No colour, so NO_COLOR holds.
    # What stays on the screen is what follows the last erasure on each line.
    kept = [line.rpartition(b"\x1b[K")[2].decode() for line in shown.split(b"\r\n")]
    assert [line.split("  ")[-1] for line in kept[3:7]] == [
        "status",
        "pass [self-check]",
        "model_fail_to_load",
        "pass_due_to_skip",
    ]


def test_a_log_and_a_dry_run_say_how_long_from_the_store_once_it_has_times(gauge, plain):
    case = QUICK | {"model": plain, "backend": "eager", "mode": "generate"}
    guess = gauge.json("run", dry_run=True, **case)["estimate"]
    gauge.plant("slow", "eager")  # A run then takes 0.68 s, and each launch has two.
    assert re.search(r"about \d+ s left", gauge("run", **case)[1])
    known = gauge.json("run", dry_run=True, **case)["estimate"]
    assert (guess["cases"], guess["timed_cases"], known["timed_cases"]) == (1, 0, 1)
    assert 3600 * (known["hours"] - guess["hours"]) > 2.5
    assert "the store has times for 1 of 1 case" in gauge("run", dry_run=True, **case)[1]


def test_an_estimate_has_no_compile_of_what_this_torch_has_run(gauge, llama3):
    case = QUICK | {"model": llama3, "backend": "aot_inductor", "mode": "forward"}

    def compiles(**more):
        return gauge.json("run", dry_run=True, **case, **more)["estimate"]["compile_hours"] > 0

    assert compiles()
    gauge("run", **case)
    assert (compiles(), compiles(cold=True)) == (False, True)


def test_a_name_that_is_not_utf_8_is_refused_before_any_work(gauge):
    _, error = gauge("run", b"--commit=\xff", model="./m", device="cpu", code=2)
    assert "--commit: it is not UTF-8" in error
