import json
import shutil

import pytest

from program import CACHE, value

CASE = {"mode": "forward", "backend": "aot_inductor"}


@pytest.fixture
def reuses(gauge, llama3):
    """Whether a run takes its package from a copy of the cache. Any compile fails at once."""
    gauge.results(model=llama3, **CASE)
    shutil.copytree(CACHE / "packages", gauge.folder / "cache/packages")
    site = gauge.folder / "site"
    site.mkdir()
    (site / "sitecustomize.py").write_text(
        "import os, sys\nif sys.argv[-1] == 'compile': os._exit(7)"
    )
    gauge.env |= {"TORCHGAUGE_CACHE": str(gauge.folder / "cache"), "PYTHONPATH": str(site)}

    def run(expected, **changes):
        (result,) = gauge.results(model=llama3, code=0 if expected else 1, **CASE | changes)
        if expected:
            assert (result["compile_cache"], result["metrics"]["compile_s"]) == ("hit", None)
        else:
            assert 'code 7 during "compile"' in result["message"]

    return run


def test_one_package_serves_other_lengths_and_other_weights(reuses):
    reuses(True, prompt_tokens=100, weights="random")


def test_whatever_changes_the_code_changes_the_key(gauge, reuses):
    for change in (
        {"config": {"rms_norm_eps": 0.001}},
        {"threads": 37},
        {"batch_size": 7},
        {"shapes": "static", "prompt_tokens": 5},
        {"cold": True},
    ):
        reuses(False, **change)
    gauge.env["TORCHINDUCTOR_MAX_AUTOTUNE"] = "1"
    reuses(False)


def test_the_key_holds_the_content_of_the_installed_compiler(gauge, reuses):
    newest = max(CACHE.glob("packages/*.json"), key=lambda path: path.stat().st_mtime)
    assert {"torch", "transformers"} <= json.loads(newest.read_text())["key"]["toolchain"][
        "code"
    ].keys()
    (gauge.folder / "site/transformers").mkdir()
    (gauge.folder / "site/transformers/__init__.py").write_text("# patched")
    reuses(False)


def test_a_damaged_package_is_never_run(gauge, reuses):
    for package in gauge.folder.glob("cache/packages/*.pt2"):
        package.write_bytes(package.read_bytes()[:-1] + b"\1")
    reuses(False)


@pytest.mark.slow
def test_compile_time_is_reported_for_a_miss_and_for_a_cold_run(gauge, llama3):
    gauge.env["TORCHGAUGE_CACHE"] = str(gauge.folder / "cache")
    gauge.env["TORCHINDUCTOR_CACHE_DIR"] = str(gauge.folder / "inductor")
    (cold,) = gauge.results(model=llama3, cold=True, **CASE)
    assert not (gauge.folder / "inductor").exists()
    (miss,) = gauge.results(model=llama3, **CASE)
    (hit,) = gauge.results(model=llama3, **CASE)
    assert [result["compile_cache"] for result in (cold, miss, hit)] == ["cold", "miss", "hit"]
    assert min(value(cold, "compile_s"), value(miss, "compile_s")) > 0
    assert hit["metrics"]["compile_s"] is None
