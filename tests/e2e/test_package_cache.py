import json
import os
import shutil

import pytest

from program import CACHE, DEVICE, QUICK, ROOT, statuses, value

CASE = {"mode": "forward", "backend": "aot_inductor"}


def use_the_stand_in_compiler(gauge):
    (site := gauge.folder / "site").mkdir()
    shutil.copy(ROOT / "tests/e2e/stand_in_compiler.py", site / "sitecustomize.py")
    gauge.env |= {"TORCHGAUGE_CACHE": str(gauge.folder / "cache"), "PYTHONPATH": str(site)}
    gauge.env["PACKAGES"] = str(CACHE / "packages")


@pytest.fixture
def reuses(gauge, llama3):
    """Whether a run takes its package from a cache that has one. Any compile fails at once."""
    gauge.results(model=llama3, **CASE)
    use_the_stand_in_compiler(gauge)
    gauge.results(model=llama3, **CASE)
    (gauge.folder / "no-compiles").touch()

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
    # Read by Inductor, by libtorch, by torch under no prefix of its own, and by the hook.
    for name in (
        "TORCHINDUCTOR_MAX_AUTOTUNE",
        "TORCH_CUDNN_V8_API_DISABLED",
        "TENSORIFY_PYTHON_SCALARS",
        "TOGETHER",
    ):
        gauge.env[name] = "1"
        reuses(False)
        del gauge.env[name]
    gauge.env |= {"SLURM_JOB_ID": "7", "READ_BY_NOBODY": "1"}
    reuses(True)


def test_the_key_holds_all_code_that_python_can_import_and_not_its_place(gauge, reuses):
    site = (gauge.folder / "site").rename(gauge.folder / "moved")
    gauge.env["PYTHONPATH"] = str(site)
    (site / "data").mkdir()
    (site / "data/notes.txt").touch()
    reuses(True)
    (site / "passes").mkdir()
    (site / "passes/fuse.py").touch()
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


@pytest.fixture
def compiles(gauge, llama3):
    """Gives the starts and ends so far of a stand-in's compiles, into an empty cache."""
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    if DEVICE != "cpu" or len(os.sched_getaffinity(0)) < 2 or memory < 8 << 30:
        pytest.skip("compiles overlap for the CPU, with 2 cores and 8 GiB")
    gauge.results(model=llama3, backend="aot_inductor")
    use_the_stand_in_compiler(gauge)
    return lambda: (gauge.folder / "compiles.txt").read_text().splitlines()


def test_compiles_overlap_with_one_another_and_never_with_timing(gauge, llama3, compiles):
    gauge.env["TOGETHER"] = "1"
    with gauge.start("run", model=llama3, backend="aot_inductor", timeout=100, **QUICK) as run:
        next(line for line in run.stderr if "launch 1" in line)
        before_timing = compiles()
        run.communicate()
    assert sorted(before_timing) == ["end forward", "end step", "start forward", "start step"]
    assert compiles() == before_timing
    results = gauge.json("report")["results"]
    costs = [(one["status"], one["compile_cache"], value(one, "compile_s")) for one in results]
    assert costs == [("pass", "miss", 11), ("pass", "miss", 22)]


def test_a_compile_that_fails_early_fails_its_own_case_alone(gauge, llama3, compiles):
    gauge.env["STEP_FAILS"] = "1"
    results = gauge.results(model=llama3, backend="aot_inductor", code=1)
    assert statuses(results) == ["pass", "fail_to_run"]
    assert results[1]["message"] == "no step today"


def test_cold_compiles_have_the_machine_to_themselves(gauge, llama3, compiles):
    gauge.results(model=llama3, backend="aot_inductor", cold=True)
    assert compiles() == ["start forward", "end forward", "start step", "end step"]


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
