"""The advice of errors about devices and the set-up works, as far as a test can follow it."""

import importlib.util
import os
import re
import shlex
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest
import torch
from packaging.requirements import Requirement

from advice import EAGER, advice_in, passes, refused, write
from program import ROOT, statuses


def test_a_device_that_torch_cannot_drive_gives_way_to_one_that_it_can(gauge, plain):
    absent = {"model": plain, "device": "cuda" if torch.version.hip else "rocm"}
    device = refused(gauge, r"or use --device (\w+)", "run", code=3, **EAGER | absent)
    assert passes(gauge, model=plain, device=device)["device"] == device


def test_a_gpu_is_chosen_from_those_that_are_there(gauge, plain):
    gauge.stand_in_gpu("cuda")
    settings = EAGER | {"model": plain, "device": "cuda:2"}
    device = refused(gauge, r"choose from cuda:0 to (\S+)", "run", code=3, **settings)
    assert passes(gauge, model=plain, device=device)["device_name"] == "Stand-in 1"


@pytest.mark.slow
def test_the_telemetry_library_is_put_on_the_path(gauge, plain):
    gauge.stand_in_gpu("rocm")
    stand_ins = Path(gauge.env.pop("LD_LIBRARY_PATH").split(":")[0])
    warnings = " ".join(passes(gauge, model=plain, device="rocm")["warnings"])
    library = advice_in(warnings, r"put the (\S+) that matches the driver on LD_LIBRARY_PATH")
    shutil.copy(stand_ins / library, gauge.folder)
    gauge.env["LD_LIBRARY_PATH"] = str(gauge.folder)
    assert passes(gauge, model=plain, device="rocm")["telemetry"]["driver"] == "stand-in"


@pytest.mark.parametrize(
    ("variable", "pattern", "mended", "code"),
    [
        ("TORCHGAUGE_CACHE", r"name another folder in (\w+)", "cache", 3),
        ("CXX", r"name one in (\w+)", "c++", 0),
    ],
)
def test_doctors_finding_goes_once_its_variable_is_set(gauge, variable, pattern, mended, code):
    gauge.env[variable] = "/dev/null/absent"
    gauge.env[advice_in(gauge("doctor", code=code)[0], pattern)] = mended
    findings = gauge.json("doctor")["findings"]
    topic = "compilers" if variable == "CXX" else "caches"
    assert next(one for one in findings if one["topic"] == topic)["level"] == "ok"


def test_a_python_with_no_torch_is_given_one(gauge, plain):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", gauge.folder / "b"], check=True)
    settings = EAGER | {"model": plain, "b": "./b"}
    refused(gauge, "has no torch; install it", "ab", code=3, **settings)
    (packages,) = gauge.folder.glob("b/lib/*/site-packages")
    write(gauge, packages / "installed.pth", sysconfig.get_path("purelib"))
    assert statuses(gauge.json("ab", **settings)["results"]) == ["pass"]


def test_the_command_that_rebuilds_the_worker_names_files_that_exist(gauge):
    write(gauge, "torch/__init__.py", "")
    write(gauge, "torch/version.py", "__version__='2.12.9'\ngit_version='f00'\ncuda=hip=None")
    gauge.env["PYTHONPATH"] = str(gauge.folder)
    command = refused(gauge, "rebuild it with (.+)", "run", model="./m", code=3)
    script, flag, python = shlex.split(command)
    assert Path(script).samefile(ROOT / "scripts/setup")
    assert flag in Path(script).read_text()
    assert Path(python).samefile(sys.executable)


@pytest.mark.parametrize(
    ("backend", "module"),
    [("stablehlo", "torch_mlir"), ("executorch", "executorch"), ("tensorrt", "torch_tensorrt")],
)
def test_the_command_that_installs_an_extra_parses_and_keeps_torch(gauge, backend, module):
    if importlib.util.find_spec(module):
        pytest.skip("it is installed")
    device = "cuda" if backend == "tensorrt" else "cpu"
    settings = {"model": "./m", "backend": backend, "device": device}
    python, *words = shlex.split(refused(gauge, "; run: (.+)", "run", code=3, **settings))
    assert Path(python).samefile(sys.executable)
    assert words[:3] == ["-m", "pip", "install"]
    wanted = {one.name: one.specifier for one in map(Requirement, words[3:])}
    assert module.replace("_", "-") in wanted
    assert wanted["torch"].contains(torch.__version__, prereleases=True)


@pytest.mark.slow
def test_warnings_about_a_card_go_with_their_causes(gauge, plain):
    gauge.stand_in_gpu("cuda")
    sound = gauge.env

    def warnings(*words, **faults):
        gauge.env = sound | faults
        result = passes(gauge, *words, model=plain, device=None if words else "cuda")
        return "\n".join(result["warnings"])

    advice_in(warnings(CARD_HIDES_PROCESSES="1"), "run on a whole card")
    crowded = warnings(CARD_EVENTS="0x4", CARD_OTHERS="1")
    advice_in(crowded, "check its cooling")
    flag = advice_in(crowded, r"end them, or choose another with (\S+)")
    assert not re.search("throttled|shared", warnings(flag, "cuda:1"))


@pytest.mark.slow
def test_graphs_are_recorded_once_the_worker_is_built_with_a_toolkit(gauge, plain):
    gauge.stand_in_gpu("cuda", STAND_IN_NO_GRAPHS="1")
    settings = EAGER | {"model": plain, "device": "cuda", "cudagraphs": True}
    script = refused(gauge, r"CUDA_HOME, and run (\S+) again", "run", code=3, **settings)
    assert os.access(ROOT / script, os.X_OK)
    del gauge.env["STAND_IN_NO_GRAPHS"]
    passes(gauge, **settings)


@pytest.mark.parametrize("worker", ["/no/such/worker", "/bin/false"])
def test_a_bad_worker_of_the_users_own_is_unset(gauge, worker):
    gauge.env["TORCHGAUGE_WORKER"] = worker  # No build would mend it.
    del gauge.env[advice_in(gauge("doctor", code=3)[0], r"unset (TORCHGAUGE_\w+)")]
    assert gauge.json("doctor")["usable"]
