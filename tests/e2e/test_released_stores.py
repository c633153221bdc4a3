import json
import os
import shutil
import sqlite3
import subprocess
import tempfile
from contextlib import closing
from pathlib import Path

import pytest

from documents import night
from program import PROGRAM, ROOT

# The id that each store's own release gave its accepted change.
ACCEPTED = {2: "e7edef9024", 3: "e8201d7cbd"}


def with_fields_of(old, new):
    """`new` without the fields that were added after `old`."""
    if isinstance(old, dict):
        return {name: with_fields_of(old[name], new[name]) for name in old}
    if isinstance(old, list):
        return [with_fields_of(*pair) for pair in zip(old, new, strict=True)]
    return new


def restore(version, file):
    stored = ROOT / f"tests/data/store-v{version}.sql"
    with closing(sqlite3.connect(file)) as store:
        store.executescript(stored.read_text() + "PRAGMA journal_mode = WAL;")
    return stored


@pytest.fixture
def open_folder():
    """One that another user can reach, with the program in it."""
    with tempfile.TemporaryDirectory(suffix=" é?%41#") as name:
        shutil.copy(PROGRAM, name)
        yield Path(name)


@pytest.mark.parametrize("version", [1, 2, 3])
@pytest.mark.parametrize(
    ("file_mode", "folder_mode"), [(0o444, 0o777), (0o666, 0o555), (0o444, 0o555)]
)
def test_a_read_only_store_is_read_and_left_as_it_is(open_folder, version, file_mode, folder_mode):
    database = open_folder / "torchgauge.db"
    stored = restore(version, database)
    (open_folder / "run.json").write_text(json.dumps(night(1, [])))
    database.chmod(file_mode)
    open_folder.chmod(folder_mode)
    before = database.read_bytes(), sorted(open_folder.iterdir())

    def as_a_reader(*words):
        user = "nobody" if os.geteuid() == 0 else None  # Root may write to anything.
        settings = {"cwd": open_folder, "env": {}, "capture_output": True, "text": True}
        settings["timeout"] = 60
        return subprocess.run(["./torchgauge", *words], user=user, check=False, **settings)

    report = as_a_reader("report", "--format=json")
    assert report.returncode == 0, report.stderr
    released = json.loads(stored.with_suffix(".json").read_text())
    assert with_fields_of(released, json.loads(report.stdout)) == released
    obstacle = "it" if file_mode == 0o444 else open_folder
    for words in (
        ["import", "run.json"],
        ["serve", "--port=0", "--webhook=http://127.0.0.1:0"],
        ["db", "prune", "--older-than=2999-01-01"],
        ["ab", "--model=m", "--device=cpu", "--b-set=threads=1", "--db=torchgauge.db"],
    ):
        done = as_a_reader(*words)
        assert done.returncode == 3, done
        assert f"{database}: is read-only, since this user may not write {obstacle};" in done.stderr
    assert (database.read_bytes(), sorted(open_folder.iterdir())) == before


@pytest.mark.parametrize("version", [1, 2, 3])
def test_a_released_store_opens_whole(gauge, version):
    stored = restore(version, gauge.folder / "torchgauge.db")
    released = json.loads(stored.with_suffix(".json").read_text())
    assert with_fields_of(released, json.loads(gauge("report", format="json")[0])) == released
    if version >= 2:
        (change,) = gauge.json("regressions", branch="generated")["changes"]
        assert (change["id"], change["accepted"]["reason"]) == (ACCEPTED[version], "intended")
    if version >= 3:
        run = gauge.json("report", "sharded")
        assert (run["results"][0]["disturbed"], run["replaced"][0]["status"]) == ("busy", "OOM")
