import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest
import torch

from program import QUICK, value


def ab(gauge, *words, code=0, **settings):
    return gauge.json(
        "ab",
        *words,
        code=code,
        **QUICK | {"backend": "eager", "mode": "generate", "min_launches": 4} | settings,
    )["results"]


def test_more_work_is_slower_and_the_intervals_allow_for_the_cases(gauge, plain):
    results = ab(gauge, model=plain, batch_size="1,2", a_set="new_tokens=8", b_set="new_tokens=128")
    assert [one["ab"]["verdict"] for one in results] == ["slower"] * 2
    assert [one["ab"]["confidence"] for one in results] == [0.975] * 2
    assert value(results[0], "speedup") < 0.3
    assert (results[0]["ab"]["a_series"]["new_tokens"], results[0]["new_tokens"]) == (8, 128)
    assert not (gauge.folder / "torchgauge.db").exists()


def test_a_side_that_fails_is_named_and_gets_no_verdict(gauge, plain):
    (result,) = ab(gauge, model=plain, a_set="model=./absent", code=1)
    assert (result["status"], result["message"][:3]) == ("model_fail_to_load", "A: ")
    assert (result["metrics"]["speedup"], result["ab"]["verdict"]) == (None, "inconclusive")
    assert "KEY=VALUE" in gauge("ab", model=plain, b_set="freezing", code=2)[1]
    assert "does not run" in gauge("ab", model=plain, device="cpu", b="./no-python", code=3)[1]


def test_unfinished_warm_up_is_reported(gauge, plain):
    gauge.plant("warms_slowly", "eager")
    (result,) = gauge.results(model=plain, backend="eager", mode="forward", min_launches=6)
    assert any("warm-up is unfinished" in warning for warning in result["warnings"])


def environment_with(folder, file, addition):
    """A virtual environment whose torch is this one, with text added to one file."""
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder], check=True)
    (site,) = folder.glob("lib/*/site-packages")
    (site / "rest.pth").write_text(sysconfig.get_path("purelib"))
    shutil.copytree(Path(torch.__file__).parent, site / "torch")
    with (site / "torch" / file).open("a") as source:
        source.write(addition)
    return folder


SLOW_KERNELS = """
_plain_def = CppWrapperCpu.generate_return
def _slow_def(self, *arguments):
    self.wrapper_call.writeline("for (volatile long i = 0; i < 20000000; i = i + 1);")
    _plain_def(self, *arguments)
CppWrapperCpu.generate_return = _slow_def
"""


@pytest.mark.slow
def test_ab_recompiles_and_sees_a_patch_to_inductor(gauge, plain):
    case = {"model": plain, "backend": "aot_inductor", "mode": "forward", "min_launches": 6}
    ab(gauge, **case)
    patch = f"{SLOW_KERNELS}# {gauge.folder}\n"
    patched = environment_with(gauge.folder / "b", "_inductor/codegen/cpp_wrapper_cpu.py", patch)
    (result,) = ab(gauge, b=patched, **case)
    print(result["metrics"]["speedup"])
    assert (result["ab"]["a_compile_cache"], result["compile_cache"]) == ("hit", "miss")
    assert result["ab"]["verdict"] == "slower"
    assert value(result, "speedup") < 0.5


@pytest.mark.slow
def test_ab_builds_a_worker_for_another_torch_once(gauge, plain):
    other = environment_with(gauge.folder / "b", "include/ATen/ATen.h", "// another build\n")
    gauge.env["TORCHGAUGE_CACHE"] = str(gauge.folder / "cache")
    logs = [
        gauge("ab", model=plain, b=other, backend="eager", mode="forward", **QUICK)[1]
        for _ in range(2)
    ]
    assert ["building a worker" in log for log in logs] == [True, False]
    (worker,) = gauge.folder.glob("cache/workers/*/torchgauge-worker")
    assert str(other) in subprocess.check_output(["ldd", worker], text=True)


def test_a_format_that_cannot_hold_the_results_is_refused_before_any_work(gauge, plain):
    flags = QUICK | {"model": plain, "backend": "eager", "b_set": "new_tokens=8", "db": "ab.db"}
    error = gauge("ab", format="pytorch-performance", code=2, **flags)[1]
    assert "launch" not in error
