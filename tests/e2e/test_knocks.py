"""What a shared machine does to a run: kills, full disks, damaged stores, neighbours, odd paths."""

import json
import os
import random
import resource
import shutil
import signal
import sqlite3
import struct
import subprocess
import time
from contextlib import closing, suppress
from pathlib import Path

import pytest

from documents import nights, store
from program import PROGRAM, QUICK, flags, statuses

SMALL = QUICK | {"backend": "eager", "mode": "generate", "prompt_tokens": 4, "new_tokens": 2}


def is_sound(path):
    with closing(sqlite3.connect(path)) as database:
        return database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]


def marked_processes(mark):
    """Those with it in their environment. A zombie has none."""
    found = []
    for file in Path("/proc").glob("[0-9]*/environ"):
        with suppress(OSError):
            found += [file.parent.name] if mark.encode() in file.read_bytes() else []
    return found


@pytest.mark.parametrize("kills", [1, pytest.param(200, marks=pytest.mark.slow)])
def test_a_killed_runner_loses_only_its_unfinished_case(gauge, plain, kills):
    # With two sides, one worker is mostly suspended.
    case = SMALL | {"model": plain, "backend": "aot_inductor", "batch_size": 1, "new_tokens": "2,3"}
    gauge.run(db="compiling.db", **case)
    started = time.monotonic()
    gauge.run(db="timing.db", **case)
    seconds, moments = time.monotonic() - started, random.Random(kills)
    gauge.env["KNOCK"] = str(gauge.folder)

    number, finished, cut_short = 0, [], 0
    for kill in range(kills):
        name = f"run-{number}"
        known = gauge("report", name, code=None)[0] != ""
        words = {"resume": name} if known else case | {"run_id": name}
        with gauge.start("run", **words) as runner:
            if kill == 0:
                next(line for line in runner.stderr if "sample 1" in line)
            else:
                time.sleep(moments.uniform(0, 0.7 * seconds))
            runner.kill()
        deadline = time.monotonic() + 60
        while marked_processes(f"KNOCK={gauge.folder}"):
            assert time.monotonic() < deadline, "a worker has outlived the runner"
            time.sleep(0.01)
        out, error = gauge("report", name, format="json", code=None)
        if not out:
            assert not known, error  # It was killed before it had stored its plan.
            continue
        run = json.loads(out)
        assert is_sound(gauge.folder / "torchgauge.db")
        assert run["results"][: len(finished)] == finished
        finished = run["results"]
        assert len(finished) + len(run["missing"]) == 2
        assert all(one["status"] == "pass" and one["samples"] and one["ledger"] for one in finished)
        cut_short += bool(run["missing"])
        if not run["missing"]:
            number, finished = number + 1, []
    assert cut_short > 0
    if gauge("report", f"run-{number}", code=None)[0]:
        assert statuses(gauge.json("run", resume=f"run-{number}")["results"]) == ["pass"] * 2


def test_a_killed_runner_leaves_no_compiler_running(gauge, plain):
    # One stays in the tool's process group, as Inductor's does, and one leaves it, as Ninja's do.
    (gauge.folder / "sitecustomize.py").write_text(
        "import subprocess, sys\n"
        "if sys.argv[-1] == 'compile':\n"
        "    subprocess.Popen(['sleep', '120'], start_new_session=True)\n"
        "    subprocess.run('touch compiling; sleep 120', shell=True)"
    )
    gauge.env |= {"PYTHONPATH": str(gauge.folder), "KNOCK": str(gauge.folder)}
    case = SMALL | {"model": plain, "backend": "aot_inductor", "mode": "forward", "cold": True}
    command = [PROGRAM, "run", *flags(**case)]
    with subprocess.Popen(
        command, cwd=gauge.folder, env=gauge.env, start_new_session=True
    ) as runner:
        while not (gauge.folder / "compiling").exists():
            assert runner.poll() is None
            time.sleep(0.05)
        os.killpg(runner.pid, signal.SIGKILL)  # As `timeout` and CI systems do.
    deadline = time.monotonic() + 60
    while marked_processes(f"KNOCK={gauge.folder}"):
        assert time.monotonic() < deadline, "a compiler has outlived the runner"
        time.sleep(0.01)


@pytest.fixture
def small_disk(tmp_path):
    folder = tmp_path / "disk"
    folder.mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", "size=1m", "tmpfs", folder]
    if subprocess.run(mount, capture_output=True, check=False).returncode:
        pytest.skip("cannot mount a small disk")
    yield folder
    subprocess.run(["umount", folder], check=True)


def fill(disk):
    with suppress(OSError):
        (disk / "ballast").write_bytes(bytes(2 << 20))


def test_a_full_disk_is_named_and_costs_nothing_stored(gauge, plain, small_disk):
    database = small_disk / "runs.db"
    store(gauge, nights({"m": [100] * 3}), db=database)
    before = gauge.json("report", db=database)
    fill(small_disk)
    for words in (["report"], ["run", *flags(model=plain, **SMALL)]):
        assert f"{database}: its disk is full" in gauge(*words, db=database, code=3)[1]

    gauge.env["TORCHGAUGE_CACHE"] = str(small_disk / "cache")
    (result,) = gauge.results(model=plain, weights="random", code=1, **SMALL)
    assert "of disk, and 0 MiB are free" in result["message"]

    (small_disk / "ballast").unlink()
    assert is_sound(database)
    assert gauge.json("report", db=database) == before


def test_a_damaged_store_is_named_and_left_as_it_is(gauge, plain):
    store(gauge, nights({"m": [100] * 30}))
    database = gauge.folder / "torchgauge.db"
    whole = database.read_bytes()
    for damaged in (whole[: len(whole) // 2], whole[:4096] + b"\xff" * (len(whole) - 4096)):
        database.write_bytes(damaged)
        for words in (["report"], ["regressions"], ["run", *flags(model=plain, **SMALL)]):
            with gauge.start(*words) as process:
                error = process.communicate()[1]
            assert process.returncode in (2, 3)
            assert "torchgauge.db" in error
            assert "malformed" in error
        assert database.read_bytes() == damaged


@pytest.mark.parametrize("backend", ["eager", pytest.param("aot_inductor", marks=pytest.mark.slow)])
def test_two_runs_share_a_new_store_and_an_empty_cache(gauge, plain, backend):
    gauge.env["TORCHGAUGE_CACHE"] = str(gauge.folder / "cache")
    case = SMALL | {"model": plain, "weights": "random", "backend": backend}
    for runner in [gauge.start("run", run_id=name, **case) for name in ("one", "two")]:
        with runner:
            out, error = runner.communicate()
        assert runner.returncode == 0, out + error
    for name in ("one", "two"):
        assert statuses(gauge.json("report", name)["results"]) == ["pass"]
    files = sorted(file.name for file in gauge.folder.glob("cache/weights/*/*"))
    assert files == ["config.json", "model.safetensors"]


def test_input_past_a_limit_is_refused_in_little_memory_and_time(gauge):
    aliases = "".join(
        f"      k{n}: &k{n} [{', '.join([f'*k{n - 1}'] * 9)}]\n" for n in range(1, 12)
    )
    counts = list(range(1, 101))
    matrix = dict.fromkeys(("batch_size", "prompt_tokens", "new_tokens"), counts)
    for name, content, command, words in [
        ("bomb.yaml", f"models:\n  - config:\n      k0: &k0 [1]\n{aliases}", "run", "aliases"),
        ("many.yaml", json.dumps({"defaults": matrix, "models": ["m"]}), "run", "10000"),
        ("deep.yaml", "models: " + "[" * 200_000, "run", "deep.yaml:"),
        ("deep.json", '{"id":' * 200_000, "import", "32"),
    ]:
        (gauge.folder / name).write_text(content)

        def cap():
            resource.setrlimit(resource.RLIMIT_DATA, (256 << 20, 256 << 20))
            resource.setrlimit(resource.RLIMIT_CPU, (20, 20))

        device = ["--device=cpu"] if command == "run" else []
        done = subprocess.run(
            [PROGRAM, command, name, *device],
            cwd=gauge.folder,
            capture_output=True,
            text=True,
            preexec_fn=cap,
            check=False,
        )
        assert (done.returncode, name in done.stderr, words in done.stderr) == (2, True, True), done


def test_a_huge_safetensors_header_is_refused_unread(gauge, plain):
    model = shutil.copytree(plain, gauge.folder / "huge")
    with (model / "model.safetensors").open("wb") as file:
        file.write(struct.pack("<Q", 1 << 34))
        file.truncate(8 + (1 << 34))  # Sparse.
    (result,) = gauge.results(model=model, code=1, **SMALL)
    assert result["status"] == "model_fail_to_load"
    assert "limit" in result["message"]


@pytest.mark.skipif(not Path("/usr/share/i18n/locales/de_DE").exists(), reason="needs `locales`")
def test_odd_paths_and_a_locale_with_decimal_commas_change_nothing(gauge, plain):
    home = gauge.folder / "mes modèles & essais"
    model = shutil.copytree(plain, home / "petit modèle")
    subprocess.run(["localedef", "-i", "de_DE", "-f", "UTF-8", home / "de_DE.UTF-8"], check=True)
    gauge.env |= {"LOCPATH": str(home), "LC_ALL": "de_DE.UTF-8"}
    assert subprocess.check_output(["printf", "%.1f", "1"], env=gauge.env) == b"1,0"
    gauge.env["TORCHGAUGE_CACHE"] = str(home / "caché")
    case = SMALL | {"dtype": "bfloat16", "precision": 2.5, "db": home / "résultats.db"}
    (result,) = gauge.results(model=model, save_outputs=home / "sortie été", **case)
    assert "--precision 2.5 " in result["command"]
    assert Path(result["outputs"]).exists()
    # The narrow table may have no fraction, since it shows 100 ms and more as a whole number.
    table = gauge("report", db=case["db"], format="wide")[0]
    row = next(line for line in table.splitlines() if "  pass" in line)
    assert ("." in row, "," in row) == (True, False)
