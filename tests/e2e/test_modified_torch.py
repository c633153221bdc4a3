"""A run on a modified PyTorch stays out of main's history."""

import base64
import hashlib
import importlib
import os
import subprocess
from pathlib import Path

import pytest

from program import ROOT


@pytest.fixture
def modified(monkeypatch, tmp_path):
    monkeypatch.syspath_prepend(ROOT / "python")
    tool = importlib.import_module("torchgauge.modified")
    return lambda folder: tool.modified_files(folder, tmp_path / "memos")


def install(site, installer="pip"):
    files = {"torch/__init__.py": b"a = 1\n", "torch/lib/libtorch.so": b"code"}
    rows = ""
    for name, content in files.items():
        (site / name).parent.mkdir(parents=True, exist_ok=True)
        (site / name).write_bytes(content)
        digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).decode().rstrip("=")
        rows += f"{name},sha256={digest},{len(content)}\n"
    info = site / "torch-2.13.0.dist-info"
    info.mkdir()
    (info / "INSTALLER").write_text(installer + "\n")
    (info / "RECORD").write_text(rows + "torch-2.13.0.dist-info/RECORD,,\n")
    os.utime(info / "RECORD", (1, 1))
    return site / "torch"


def test_a_wheel_is_modified_only_if_its_content_is(modified, tmp_path):
    folder = install(tmp_path)
    assert modified(folder) == modified(folder) == []
    (folder / "__init__.py").write_text("a = 2\n")
    os.utime(folder / "__init__.py", (9, 9))
    assert modified(folder) == modified(folder) == ["torch/__init__.py"]
    (folder / "__init__.py").write_text("a = 1\n")
    (folder / "lib/libtorch.so").write_text("longer code")
    assert modified(folder) == ["torch/lib/libtorch.so"]
    (folder / "lib/libtorch.so").unlink()
    assert modified(folder) == []


def test_condas_own_patches_to_libraries_are_no_modification(modified, tmp_path):
    folder = install(tmp_path, "conda")
    (folder / "lib/libtorch.so").write_text("relocated")
    assert modified(folder) == []


def test_a_checkout_is_modified_by_what_is_not_committed(modified, tmp_path):
    def git(*words):
        identity = ["-c", "user.name=a", "-c", "user.email=a@example.org"]
        subprocess.run(["git", *identity, *words], cwd=tmp_path, check=True, capture_output=True)

    for name in ("torch/__init__.py", "aten/op.cpp"):
        (tmp_path / name).parent.mkdir()
        (tmp_path / name).write_text("first")
    assert modified(tmp_path / "torch") == []
    for words in (["init"], ["add", "."], ["commit", "-m", "first"]):
        git(*words)
    (tmp_path / "venv/torch").mkdir(parents=True)
    (tmp_path / "venv/torch/__init__.py").write_text("not tracked")
    assert modified(tmp_path / "torch") == []
    (tmp_path / "aten/op.cpp").write_text("second")
    assert modified(tmp_path / "torch") == ["aten/op.cpp"]
    assert modified(tmp_path / "venv/torch") == []


def test_a_run_on_it_goes_to_the_branch_local_unless_one_is_named(gauge):
    def run(**settings):
        document = gauge.run(model="./absent", code=1, **settings)
        return document["branch"], document["versions"].get("torch_modified")

    assert run(run_id="clean") == ("main", None)
    # The real torch, beside a record that says otherwise of one file.
    site = gauge.folder / "site"
    (site / "torch-0.dist-info").mkdir(parents=True)
    (site / "torch-0.dist-info/RECORD").write_text("torch/version.py,sha256=other,1\n")
    (site / "torch").symlink_to(Path(importlib.import_module("torch").__file__).parent)
    gauge.env["PYTHONPATH"] = str(site)
    assert run() == ("local", "torch/version.py")
    assert run(branch="main") == ("main", "torch/version.py")
    assert "torch modified in" in gauge("run", resume="clean", code=2)[1]
