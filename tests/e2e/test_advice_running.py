"""The advice of errors about runs and their files works when it is followed."""

import json
import shlex
import shutil
import signal
import time
from pathlib import Path

import pytest

from advice import EAGER, advice_in, failed, passes, paste, refused, write
from program import PROGRAM, flags, statuses

ANOTHER_ID = r"already has a run .*; choose another (--[\w-]+)"


@pytest.fixture
def interrupted(gauge, plain):
    """Stops the run "it's 1" in the folder "start" before its one case ends. Gives its advice."""
    gauge.folder = gauge.folder / "start"
    gauge.folder.mkdir()
    gauge.env["TORCHGAUGE_DB"] = str(gauge.folder.parent / "my runs.db")
    sound = dict(gauge.env)
    hanging = gauge.folder.parent / "hanging"
    gauge.plant("hangs", "eager", hanging)
    with gauge.start("run", model=plain, run_id="it's 1", threads=1, **EAGER) as process:
        while not hanging.exists():
            assert process.poll() is None
            time.sleep(0.05)
        process.send_signal(signal.SIGINT)
        gauge.env = sound
        return advice_in(process.communicate()[1], r"To finish it:\n  (.+)")


def assert_finished(gauge, name, **settings):
    run = gauge.json("report", name, **settings)
    assert (run["state"], run["missing"], set(statuses(run["results"]))) == (
        "finished",
        [],
        {"pass"},
    )


def test_the_printed_command_finishes_a_run_where_it_began(gauge, interrupted):
    refused(gauge, "resume it there", "run", resume="it's 1", threads=2)
    refused(gauge, "resume it where it began", "run", "--slurm", resume="it's 1")
    db = gauge.env.pop("TORCHGAUGE_DB")
    paste(gauge, interrupted)
    assert_finished(gauge, "it's 1", db=db)


@pytest.mark.usefixtures("interrupted")
def test_a_run_whose_folder_is_gone_is_resumed_with_its_flags(gauge, plain):
    gauge.folder.rmdir()
    gauge.folder = gauge.folder.parent
    refused(gauge, "is gone; give its suite and flags beside --resume", "run", resume="it's 1")
    passes(gauge, model=plain, threads=1, resume="it's 1")
    assert_finished(gauge, "it's 1")


def test_shards_are_merged_and_finished_as_advised(gauge, plain):
    settings = EAGER | {"model": plain, "batch_size": "1,2", "shard": "1/2", "run_id": "n"}
    first = gauge.json("run", **settings)
    gauge("import", write(gauge, "first.json", first), db="other.db")
    refused(gauge, "give its suite and flags beside --resume", "run", resume="n", db="other.db")
    gauge("run", resume="n", db="other.db", **settings | {"shard": "2/2"})
    assert_finished(gauge, "n", db="other.db")


def test_a_run_id_that_is_taken_is_resumed_or_changed(gauge, plain):
    passes(gauge, model=plain, run_id="n")
    settings = EAGER | {"model": plain, "db": "torchgauge.db"}
    flag = refused(gauge, r"already has a run .*, or (--\w+) it", "run", run_id="n", **settings)
    assert gauge.json("run", flag, "n", run_id="n", **settings)["id"] == "n"
    for command in ("run", "ab"):
        flag = refused(gauge, ANOTHER_ID, command, run_id="n", **settings)
        gauge(command, flag, command, **settings)
        assert_finished(gauge, command)


@pytest.mark.slow
def test_slurm_shards_of_an_earlier_run_are_imported_removed_or_left(gauge, plain):
    scripts = {"sbatch": 'for last; do :; done; SLURM_ARRAY_TASK_ID=1 bash "$last"; echo 7'}
    for name, script in (scripts | {"squeue": ""}).items():
        (gauge.folder / write(gauge, name, f"#!/bin/sh\n{script}\n")).chmod(0o755)
    gauge.env["PATH"] = f"{gauge.folder}:{gauge.env['PATH']}"
    words = ("run", "--slurm", *flags(model=plain, **EAGER))
    gauge(*words, run_id="n")
    flag = refused(gauge, f"{ANOTHER_ID}, or --resume it", *words, run_id="n")
    gauge(*words, run_id="n", resume="n")

    pattern = r"(\S+): has the shards .*; import them, remove them, or choose another --run-id"
    folder = Path(refused(gauge, pattern, *words, run_id="n", db="new.db"))
    gauge(*words, flag, "other", db="new.db")
    gauge("import", *folder.glob("*.json"), db="imported.db")
    shutil.rmtree(folder)
    gauge(*words, run_id="n", db="new.db")
    for name, db in [("other", "new.db"), ("n", "imported.db"), ("n", "new.db")]:
        assert_finished(gauge, name, db=db)


def test_a_dry_run_prints_the_command_that_adds_its_rows(gauge, plain):
    (gauge.folder / "e").mkdir()
    settings = EAGER | {"model": plain, "expected": "e", "db": "my runs.db"}
    command = advice_in(gauge("run", "--dry-run", **settings)[1], r"add their rows with:\n  (.+)")
    gauge("run", code=1, **settings)
    paste(gauge, command)
    assert "MISSING_EXPECTED" not in gauge("run", "--dry-run", **settings)[1]


def test_pytorchs_csv_is_named_as_advised(gauge, plain):
    settings = EAGER | {"model": plain, "baseline": "eager"}
    kind = refused(gauge, r"add (--\w+) or --performance", "run", output="a.json", **settings)
    name = refused(gauge, r"name a file such as (\S+)", "run", kind, output="a.json", **settings)
    command = shlex.join([str(PROGRAM), "run", kind, *flags(**settings)])
    paste(gauge, f"! {command} --output {name} >{name} 2>error")
    advice_in((gauge.folder / "error").read_text(), "standard output goes; choose another name")
    paste(gauge, f"{command} --output other.csv >{name}")
    assert f"{plain},1,pass" in (gauge.folder / "other.csv").read_text()


def test_one_dtype_is_chosen_for_pytorchs_csv(gauge, plain):
    # Beside --accuracy, -k matches models alone, and so cannot choose a dtype.
    settings = EAGER | {"model": plain, "baseline": "eager", "output": "a.csv"}
    pattern = "give each flag a single value"
    refused(gauge, pattern, "run", "--accuracy", dtype="float32,bfloat16", **settings)
    gauge("run", "--accuracy", dtype="float32", **settings)
    assert len((gauge.folder / "a.csv").read_text().splitlines()) == 2


@pytest.mark.slow
def test_pytorchs_speedups_are_measured_against_the_baseline_that_is_advised(gauge, plain):
    settings = EAGER | {"model": plain, "format": "pytorch-performance"}
    words = refused(gauge, "run it with (.+)", "run", **settings).split()
    assert f"cpu,{plain},1," in gauge("run", *words, **settings)[0]


def test_ab_offers_another_format_in_place_of_pytorchs_speedups(gauge, plain):
    settings = EAGER | {"model": plain, "b_set": "threads=1"}
    words = refused(gauge, r"; use (--format \w+)", "ab", format="pytorch-performance", **settings)
    assert str(plain) in gauge("ab", *words.split(), **settings)[0]


def test_a_case_gets_more_time(gauge, plain):
    flag = failed(gauge, r"(--\w+) raises it", model=plain, timeout=0.1)
    passes(gauge, flag, "600", model=plain)


@pytest.mark.slow
@pytest.mark.parametrize("command", ["run", "ab"])
def test_a_longer_warm_up_ends_the_drift(gauge, plain, command):
    gauge.plant("warms_slowly", "eager")
    settings = EAGER | {"model": plain, "min_launches": 6}
    if command == "ab":
        settings |= {"backend": None, "a_set": "backend=aot_inductor", "b_set": "backend=eager"}

    def warnings(*words):
        return " ".join(gauge.json(command, *words, **settings)["results"][0]["warnings"])

    flag = advice_in(warnings(), r"(--\S+) SECONDS " + ("waits" if command == "ab" else "makes"))
    assert flag not in warnings(flag, "1")


@pytest.mark.slow
def test_limits_from_a_busy_machine_are_measured_again(gauge, plain):
    gauge.env["TORCHGAUGE_CACHE"] = str(gauge.folder / "cache")
    passes(gauge, model=plain)
    (file,) = gauge.folder.glob("cache/limits/*.json")
    stored = json.loads(file.read_text())
    stored["limits"]["flops_per_s"] = 1e3
    write(gauge, file, stored)
    flag = advice_in(" ".join(passes(gauge, model=plain)["warnings"]), r"(--\w+) measures it again")
    for words in ([flag], []):
        assert flag not in " ".join(passes(gauge, *words, model=plain)["warnings"])
