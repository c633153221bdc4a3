import json
import shutil
import subprocess

import pytest
import torch

from program import BUILD, GPU, PROGRAM


def examine(gauge, code=0, **flags):
    document = json.loads(gauge("doctor", format="json", code=code, **flags)[0])
    assert document["usable"] == (code == 0)
    for finding in document["findings"]:
        assert (finding["fix"] is None) == (finding["level"] == "ok"), finding
    return document["findings"]


def texts(findings, level):
    return "\n".join(f"{one['text']}; {one['fix']}" for one in findings if one["level"] == level)


def test_it_reports_each_topic_and_writes_nothing_here(gauge):
    findings = examine(gauge)
    topics = list(dict.fromkeys(finding["topic"] for finding in findings))
    assert topics == ["torch", "compilers", "devices", "caches", "noise"]
    assert f"torch {torch.__version__}" in texts(findings, "ok")
    assert f"ok       torch {torch.__version__}" in gauge("doctor")[0]
    assert list(gauge.folder.iterdir()) == []


@pytest.mark.parametrize(
    ("settings", "level", "words"),
    [
        ({"CXX": "/no/such/compiler"}, "warning", "install g++"),
        ({"CUDA_LAUNCH_BLOCKING": "1"}, "warning", "unset CUDA_LAUNCH_BLOCKING"),
        ({"TORCHGAUGE_CACHE": "/dev/null/cache"}, "problem", "name another folder"),
        ({"TORCHGAUGE_WORKER": "/no/such/worker"}, "problem", "scripts/setup builds it"),
        ({"TORCHGAUGE_WORKER": "/bin/false"}, "problem", "the worker does not start"),
    ],
)
def test_each_fault_comes_with_its_fix(gauge, settings, level, words):
    gauge.env |= settings
    assert words in texts(examine(gauge, code=3 if level == "problem" else 0), level)


def test_a_device_that_is_asked_for_and_not_here_exits_3(gauge):
    other = "cuda" if torch.version.hip else "rocm"
    assert f"not built for {other}" in texts(examine(gauge, code=3, device=other), "problem")
    assert "cuda:x" in gauge("doctor", device="cuda:x", code=2)[1]


@pytest.mark.skipif(not torch.version.cuda, reason="torch is not a CUDA build")
def test_a_cuda_build_with_its_gpus_hidden_and_no_toolkit(gauge):
    gauge.env |= {"CUDA_VISIBLE_DEVICES": "", "CUDA_HOME": "/nowhere"}
    warnings = texts(examine(gauge, device="cpu"), "warning")
    assert "install the CUDA Toolkit" in warnings
    absent = 'sees no cuda GPU under CUDA_VISIBLE_DEVICES=""'
    assert absent in warnings
    assert absent in gauge("run", model="./m", device="cuda", code=3)[1]


@pytest.mark.parametrize("kind", ["cuda", "rocm"])
def test_cards_are_listed_with_what_disturbs_them(gauge, kind):
    gauge.stand_in_gpu(kind, CARD_OTHERS="1", CARD_EVENTS="0x4")
    findings = examine(gauge, device=f"{kind}:1")
    listed = f"{kind}:1: Stand-in 1, 8.00 GiB, at 0001:b3:02.1, driver stand-in"
    assert listed in texts(findings, "ok")
    assert f"{kind}:0: the GPU was shared with 1 other process;" in texts(findings, "warning")
    assert f"{kind}:0: the GPU was throttled by power" in texts(findings, "warning")


def test_a_card_that_admits_one_process_is_named(gauge):
    gauge.stand_in_gpu("cuda", CARD_COMPUTE_MODE="3")
    assert "cuda:0: its compute mode admits one process" in texts(examine(gauge), "warning")


def test_amd_smi_is_found_under_its_version_alone(gauge):
    gauge.stand_in_gpu("rocm")
    shutil.copy(BUILD / "stand-ins/libamd_smi.so", gauge.folder / "libamd_smi.so.27")
    gauge.env["LD_LIBRARY_PATH"] = str(gauge.folder)
    assert "driver stand-in" in texts(examine(gauge), "ok")


@pytest.mark.skipif(not torch.version.cuda or GPU, reason="it needs a CUDA build and no GPU")
def test_auto_does_not_time_the_cpu_in_place_of_a_gpu_that_torch_cannot_use(gauge, plain):
    def with_a_card(*words):
        card = "/sys/bus/pci/devices/0000:17:00.0"
        script = f"mount -t tmpfs none /sys/bus && mkdir -p {card} && echo 0x10de >{card}/vendor"
        script += f' && echo 0x030200 >{card}/class && exec "$@"'
        command = [
            "unshare",
            "--map-root-user",
            "--mount",
            "sh",
            "-c",
            script,
            "-",
            PROGRAM,
            *words,
        ]
        return subprocess.run(
            command, cwd=gauge.folder, env=gauge.env, capture_output=True, text=True
        )

    case = ("run", f"--model={plain}", "--dry-run")
    assert " cpu " in gauge(*case)[0]
    refused = with_a_card(*case)
    assert refused.returncode == with_a_card("doctor").returncode == 3
    assert "this machine has a cuda GPU, but torch" in refused.stderr
    assert refused.stderr.endswith("or use --device cpu\n")
    assert with_a_card(*case, "--device=cpu").returncode == 0
