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


def test_a_setting_that_acts_on_nothing_and_one_program_on_both_sides_are_named(gauge, plain):
    (result,) = ab(gauge, model=plain, mode="forward", b_set="max_autotune=true")
    assert result["ab"]["same_program"]
    assert "same program" in result["caveats"]
    assert any("--b-set max_autotune acts on nothing" in one for one in result["warnings"])
    flags = {"model": plain, "device": "cpu", "dry_run": True, "b_set": "max_autotune=true"}
    assert "nothing" not in gauge("ab", **flags)[1]
    flags |= {"a_set": "new_tokens=8", "b_set": "new_tokens=64"}  # B's is the default.
    assert "nothing" not in gauge("ab", **flags)[1]


def layered_environment(folder, hook=""):
    """A virtual environment over this one, with a start-up hook of its own."""
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder], check=True)
    (site,) = folder.glob("lib/*/site-packages")
    (site / "rest.pth").write_text(sysconfig.get_path("purelib"))
    if hook:
        (site / "sitecustomize.py").write_text(hook)
    return site


WRONG_EVERYWHERE = """
import sys
if sys.argv[-1] == "worker":
    import torch
    rsqrt = torch.rsqrt
    torch.rsqrt = lambda x: 1.1 * rsqrt(x)
"""

WRONG_IN_INDUCTOR = """
import sys
if sys.argv[-1] in ("compile", "worker"):
    from torch._inductor.lowering import aten, lowerings, mul
    rsqrt = lowerings[aten.rsqrt.default]
    lowerings[aten.rsqrt.default] = lambda x: mul(rsqrt(x), 1.1)
"""


def test_both_sides_are_judged_by_the_reference_of_a(gauge, plain):
    layered_environment(gauge.folder / "b", WRONG_EVERYWHERE)
    case = {"backend": "transformers", "reference": "transformers", "mode": "forward"}
    (result,) = ab(gauge, model=plain, b="./b", min_launches=2, code=1, **case)
    assert (result["status"], result["message"][:3]) == ("fail_accuracy", "B: ")
    assert not result["accuracy"]["self_check"]


@pytest.mark.parametrize(
    "backend", ["aot_inductor", pytest.param("inductor", marks=pytest.mark.slow)]
)
def test_a_start_up_hook_that_breaks_inductor_is_compiled_and_caught(gauge, plain, backend):
    case = {"model": plain, "backend": backend, "mode": "forward", "min_launches": 2}
    layered_environment(gauge.folder / "b", WRONG_IN_INDUCTOR)
    (result,) = ab(gauge, b="./b", code=1, **case)
    assert (result["status"], result["message"][:3]) == ("fail_accuracy", "B: "), result["message"]
    assert not result["ab"]["same_program"]


@pytest.mark.slow
def test_ab_says_when_a_patch_left_the_generated_code_as_it_was(gauge, llama3):
    case = {"model": llama3, "backend": "aot_inductor", "mode": "forward", "min_launches": 2}
    layered_environment(gauge.folder / "b", f"# {gauge.folder}")
    (result,) = ab(gauge, b="./b", **case)
    assert (result["compile_cache"], result["ab"]["same_program"]) == ("miss", True)


def environment_with(folder, file, addition):
    """A virtual environment whose torch is this one, with text added to one file."""
    site = layered_environment(folder)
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
