"""The advice of errors about stores, stored runs and servers works when it is followed."""

import json
import os
import shutil
import sqlite3
import subprocess
import tempfile
import threading
from contextlib import closing
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest

from advice import EAGER, MEANT, advice_in, paste, refused, write
from documents import case, night, nights, store
from program import PROGRAM, flags
from served import TOKEN, serving

ANOTHER_STORE = r"name another store with (--\w+)"


def test_a_store_that_is_absent_or_empty_is_named_or_made(gauge, plain):
    store(gauge, [night(1, [case()])], db="elsewhere.db")
    flag = refused(gauge, r"no such store; .* or name it with (--\w+)", "report")
    assert gauge.json("report", flag, "elsewhere.db")["id"] == "main-1"

    command = refused(gauge, "no such store; make one with `(.+)`", "report")
    gauge("import", write(gauge, "bad.json", "{}"), code=2)
    assert refused(gauge, "no run yet; make one with `(.+)`", "report") == command
    paste(gauge, " ".join([command, *flags(model=plain, **EAGER)]))
    assert gauge.json("report")["summary"]["passed"] == 1


def test_a_file_that_is_no_store_is_left_for_another(gauge):
    write(gauge, "notes.db", "These are notes, and no database. " * 9)
    with closing(sqlite3.connect(gauge.folder / "other.db")) as other:
        other.execute("CREATE TABLE things (name)")
    write(gauge, "run.json", night(1, [case()]))
    for name in ("notes.db", "other.db"):
        flag = refused(gauge, ANOTHER_STORE, "import", "run.json", db=name)
        assert "Added 1 result" in gauge("import", "run.json", flag, f"not-{name}")[0]


def test_a_read_only_store_is_left_for_another(gauge):
    store(gauge, [night(1, [case()])])
    with tempfile.TemporaryDirectory() as folder:
        for file in (PROGRAM, gauge.folder / "torchgauge.db", gauge.folder / "runs.jsonl"):
            Path(shutil.copy(file, folder)).chmod(0o555)
        Path(folder).chmod(0o777)
        user = "nobody" if os.geteuid() == 0 else None  # Root may write to anything.
        settings = {"cwd": folder, "env": {}, "user": user, "capture_output": True, "text": True}
        command = ["./torchgauge", "import", "runs.jsonl"]
        flag = advice_in(subprocess.run(command, **settings).stderr, f"read-only.*{ANOTHER_STORE}")
        assert "Added 1 result" in subprocess.run([*command, flag, "own.db"], **settings).stdout


def test_a_backup_takes_another_name(gauge):
    store(gauge, [night(1, [case()])])
    refused(gauge, "choose another name", "db", "backup", write(gauge, "copy.db", "kept"))
    gauge("db", "backup", "copy-2.db")
    assert gauge.json("report", db="copy-2.db")["id"] == "main-1"


def test_a_run_is_found_by_the_name_that_is_advised(gauge):
    store(gauge, [night(number, [case()], commit=f"abcd{number}0000") for number in (1, 2)])
    latest = refused(gauge, 'the latest is "(.+)"', "report", "zzz")
    assert gauge.json("report", latest)["id"] == "main-2"
    commit = refused(gauge, r"the commits (\w+) and \w+; give more of it", "report", "abcd")
    assert gauge.json("report", commit[:5])["commit"] == commit
    refused(gauge, "a report without it lists them", "report", "-k", "zzz")
    assert "aot_inductor" in gauge("report")[0]


@pytest.mark.parametrize(
    "second", [night(1, [case(latency_ms=2)]), night(1, [case("n")], commit="ffff")]
)
def test_a_run_that_clashes_is_imported_under_another_id(gauge, second):
    store(gauge, [night(1, [case(latency_ms=1)])])
    flag = refused(gauge, r"another (--\S+)", "import", write(gauge, "second.json", second))
    assert "Added 1 result" in gauge("import", "second.json", flag, "second")[0]


def test_a_regression_on_a_misspelt_branch_is_accepted_by_the_printed_command(gauge):
    store(gauge, nights({"m": [100] * 30 + [120] * 5}, branch="topic"), db="my runs.db")
    branch = refused(gauge, MEANT, "regressions", branch="topci", db="my runs.db")
    settings = {"branch": branch, "db": "my runs.db"}
    out, err = gauge("regressions", format="json", code=1, **settings)
    (change,) = json.loads(out)["changes"]
    paste(gauge, advice_in(err, r"If one is intended:\n  (.+)").replace("ID...", change["id"]))
    gauge("regressions", **settings)


def test_the_ids_that_can_be_accepted_are_listed_where_the_error_says(gauge):
    store(gauge, nights({"m": [100] * 30 + [120] * 5}))
    command = refused(gauge, "`torchgauge (.+)` lists them", "accept", "ffffff", reason="known")
    (change,) = gauge.json(command, code=1)["changes"]
    refused(gauge, "say why", "accept", change["id"], reason=" ")
    gauge("accept", change["id"], reason="known")
    gauge(command)


@pytest.mark.parametrize(
    ("format_", "difference", "kept"),
    [
        ("pytorch-accuracy", {"dtype": "float32"}, "float32"),
        ("pytorch-performance", {"new_tokens": 7}, r"\+7"),
    ],
)
def test_one_case_is_chosen_for_pytorchs_csv(gauge, format_, difference, kept):
    first = case(speedup=2) | {"baseline": "transformers"}
    store(gauge, [night(1, [first, first | difference])])
    write(gauge, "e.csv", "name,accuracy\nm,pass\n")
    flag = refused(gauge, "choose .*(-k)", "report", format=format_)
    chosen, _ = gauge("report", flag, kept, format=format_)
    assert len(chosen.splitlines()) == 2
    # `check` has no -k.
    command = refused(gauge, "choose .*`(.+ -k)`", "check", expected="e.csv", format=format_)
    assert paste(gauge, f"{command} '{kept}' --format {format_}") == chosen


def test_a_server_is_started_and_reached_as_advised(gauge):
    store(gauge, [night(1, [case()])])
    gauge.env["TORCHGAUGE_TOKEN"] = "two words"
    token = paste(gauge, refused(gauge, "`(.+)` makes one", "serve", port=0)).strip()
    gauge.env["TORCHGAUGE_TOKEN"] = token
    path = refused(gauge, r"a path such as (\S+)", "serve", port=0, base_path="a b")
    with serving(gauge, token=token, db="shared.db", base_path=path) as server:
        del gauge.env["TORCHGAUGE_TOKEN"]
        bare = server.url.removeprefix("http://")
        url = refused(gauge, r"such as (\w+://)host", "push", to=bare) + bare
        flag = refused(gauge, r"or name a (--\S+)", "push", to=url)
        assert "Added 1 result" in gauge("push", flag, write(gauge, "token", token), to=url)[0]
        gauge.env[refused(gauge, r"; set (\w+),", "push", to=url)] = token
        gauge("push", to=url)

        refused(gauge, "choose another --port", "serve", port=server.port, code=3)
        with serving(gauge, db="shared.db") as second:
            assert gauge.json("report", server=second.url)["id"] == "main-1"


def test_a_read_only_server_is_started_again_with_a_token(gauge):
    store(gauge, [night(1, [case()])])
    gauge.env.pop("TORCHGAUGE_TOKEN", None)
    with gauge.start("serve", port=0) as process:
        try:
            url = process.stdout.readline().split()[-1]
            refused(gauge, "start it with TORCHGAUGE_TOKEN or --token-file", "push", to=url)
        finally:
            process.kill()
    with serving(gauge, db="shared.db", token_file=write(gauge, "token", TOKEN)) as server:
        assert "Added 1 result" in gauge("push", to=server.url)[0]


def test_a_run_that_clashes_on_a_server_is_pushed_under_another_id(gauge):
    store(gauge, [night(1, [case(latency_ms=1)])], db="shared.db")
    store(gauge, [night(1, [case(latency_ms=2)])])
    with serving(gauge, db="shared.db") as server:
        flag = refused(gauge, r"another (--\S+)", "push", to=server.url)
        assert "Added 1 result" in gauge("push", flag, "second", to=server.url)[0]
        assert gauge.json("report", "second", server=server.url)["id"] == "second"


def test_a_server_that_has_moved_is_asked_at_its_new_url(gauge):
    class Moved(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(301)
            self.send_header("Location", server.url + self.path[1:])
            self.end_headers()

    store(gauge, [night(1, [case()])])
    with serving(gauge) as server, HTTPServer(("127.0.0.1", 0), Moved) as old:
        threading.Thread(target=old.handle_request, daemon=True).start()
        url = refused(
            gauge, r"moved to (\S+)", "report", server=f"http://127.0.0.1:{old.server_port}"
        )
        assert gauge.json("report", server=url)["id"] == "main-1"


@pytest.mark.slow
def test_a_run_too_large_to_push_is_imported_at_the_server(gauge):
    results = [case(f"m{index}", "fail_to_run") | {"log": "x" * (1 << 20)} for index in range(65)]
    store(gauge, [night(1, results)])
    with serving(gauge, db="shared.db") as server:
        command = refused(gauge, r"`(\w+)` it there", "push", to=server.url)
        gauge(command, write(gauge, "run.json", gauge.json("report")), db="shared.db")
        assert [run["id"] for run in server.get("runs")["runs"]] == ["main-1"]
