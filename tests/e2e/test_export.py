"""`export`, a compile's stages and memory, and the optional backends where they are absent."""

import importlib.util
import json
import re
import shlex
import sys
import textwrap

import pytest
import torch
from safetensors.torch import load_file

from architectures import WITH_CPP_MODEL
from checkpoints import assert_matches, load_oracle
from program import BUILD, DEVICE, statuses, value

MIB = 2**20

# Loaded by the compile tool, in place of the module that writes a package.
GREEDY_COMPILER = """
    import subprocess, sys, time, types

    # Eight forks share 400 MiB, and each has 25 of its own. Some have just their parents' sizes.
    CHILD = '''
    import os, time
    held = bytearray(b"x") * (400 << 20)
    os.fork(), os.fork(), os.fork()
    own = bytearray(b"y") * (25 << 20)
    os.write(1, b".")
    time.sleep(600)
    '''

    def write(request, graph, device):
        from torchgauge.protocol import stage
        stage("lower")
        time.sleep(0.5)
        stage("build")
        time.sleep(2)  # For the runner to hear of it first.
        subprocess.Popen([sys.executable, "-S", "-c", CHILD], stdout=subprocess.PIPE).stdout.read(8)
        time.sleep(1)
        if graph["tokens"] == 1:
            raise RuntimeError("no decode today")
        open(request["output"], "w").write("new")
        return {}

    sys.modules["torchgauge.compile.to_aoti"] = types.SimpleNamespace(write=write)
"""


def with_site(gauge, name, source):
    (gauge.folder / "site" / name).parent.mkdir(exist_ok=True, parents=True)
    (gauge.folder / "site" / name).write_text(textwrap.dedent(source))
    gauge.env["PYTHONPATH"] = str(gauge.folder / "site")


def test_a_stage_has_the_time_and_the_memory_of_its_whole_process_tree(gauge, plain):
    with_site(gauge, "sitecustomize.py", GREEDY_COMPILER)
    case = {"model": plain, "to": "aoti", "output": "out", "device": "cpu"}
    out, progress = gauge("export", format="json", **case)
    manifest = (gauge.folder / "out/manifest.json").read_text()
    assert json.loads(out) == json.loads(manifest)
    stages = {one["stage"]: one for one in json.loads(out)["modules"][0]["stages"]}
    assert list(stages) == ["start", "export", "lower", "build"]
    assert stages["build"]["seconds"] > 1
    more = stages["build"]["peak_host_bytes"] - stages["lower"]["peak_host_bytes"]
    assert more == pytest.approx(600 * MIB, abs=40 * MIB)
    assert re.search(r"step\.pt2: build took [\d.]+ s and [\d.]+ [MG]iB", progress)

    # The prefill is written and the decode fails, which must leave the last export as it was.
    assert "no decode today" in gauge("export", shapes="static", code=1, **case)[1]
    assert sorted(path.name for path in gauge.folder.glob("out/*")) == ["manifest.json", "step.pt2"]
    assert (gauge.folder / "out/manifest.json").read_text() == manifest


def test_a_package_from_a_config_alone_runs_by_its_manifest(gauge, plain):
    (gauge.folder / "bare").mkdir()
    (gauge.folder / "bare/config.json").write_bytes((plain / "config.json").read_bytes())
    case = {"model": "bare", "mode": "forward", "device": "cpu", "threads": 2}
    (module,) = gauge.json("export", to="aoti", output="my out", **case)["modules"]
    assert module["arguments"][0] == {"name": "input_ids", "shape": [1, None], "dtype": "int64"}
    stored = load_file(plain / "model.safetensors")
    weights = [stored[one["tensor"]] for one in module["arguments"][1:]]
    package = torch._inductor.aoti_load_package(str(gauge.folder / "my out" / module["file"]))
    input_ids = torch.arange(9)[None]
    (logits,) = package.loader.run([input_ids, *weights])
    torch.testing.assert_close(logits, load_oracle(plain)(input_ids).logits, atol=1e-4, rtol=0)


def test_export_refuses_what_it_cannot_write(gauge, plain):
    for flags, words in [
        ({"to": "onnx"}, "--to"),
        ({"batch_size": "1,2"}, "export takes one"),
        ({"backend": "eager"}, "export takes --to"),
        ({"to": "executorch", "device": "cuda"}, "executorch runs on cpu alone"),
        ({"output": plain / "config.json"}, "--output"),
    ]:
        case = {"model": plain, "to": "aoti", "output": "out"} | flags
        assert words in gauge("export", code=2, **case)[1]
    assert "config.json" in gauge("export", model="./absent", to="aoti", output="out", code=1)[1]


@pytest.mark.parametrize(
    ("backend", "module", "device", "package"),
    [
        ("stablehlo", "torch_mlir", "cpu", "torch-mlir"),
        ("executorch", "executorch", "cpu", "executorch==1."),
        ("tensorrt", "torch_tensorrt", "cuda", "torch-tensorrt==2."),
    ],
)
def test_a_missing_extra_prints_its_install_command(gauge, plain, backend, module, device, package):
    if importlib.util.find_spec(module):
        pytest.skip(f"{module} is installed")
    with_site(gauge, f"{module}/left_behind.py", "")
    errors = [gauge("run", model=plain, backend=backend, device=device, code=3)[1]]
    if device == "cpu":
        errors.append(gauge("export", model=plain, to=backend, output="out", code=3)[1])
    for error in errors:
        command = shlex.split(error.partition("run: ")[2])
        assert command[:4] == [sys.executable, "-m", "pip", "install"]
        assert command[4].startswith(package)
        assert command[-1] == f"torch=={torch.__version__.partition('+')[0]}"


def test_a_suite_may_keep_an_extras_name_for_a_backend_of_its_own(gauge, plain):
    own = {"executorch": [str(BUILD / "bin/torchgauge-worker")]}
    case = {"model": plain, "mode": "forward", "backend": "executorch,tensorrt", "device": "cpu"}
    results = gauge.results(executables=own, code=1, **case)
    assert statuses(results) == ["fail_to_run", "pass_due_to_skip"]
    assert 'no backend "executorch"' in results[0]["message"]


def test_offloading_is_refused_with_freezing_and_is_no_variant_without_weights(gauge, plain):
    case = {"model": plain, "mode": "forward", "backend": "aot_inductor", "offload_to_cpu": True}
    assert gauge.json("run", dry_run=True, **case)["cases"][0]["variant"] == "default"
    (result,) = gauge.results(freezing=True, code=1, **case)
    assert "offload_to_cpu cannot keep them off" in result["message"]


@pytest.mark.slow
def test_offloading_compiles_constants_without_the_weights(gauge):
    wide = WITH_CPP_MODEL["qwen2"] | {"vocab_size": 200_000, "hidden_size": 1024}
    case = {"name": "wide", "config": wide, "weights": "random", "weights_as": "constants"}
    case |= {"backend": "aot_inductor", "mode": "generate", "new_tokens": 4, "cold": True}
    _, offloaded = results = gauge.results(variants={"off": {"offload_to_cpu": True}}, **case)
    assert offloaded["options"]["offload_to_cpu"] == "true"
    memory = "host" if DEVICE == "cpu" else "device"
    usual, less = (value(result, f"compile_peak_{memory}_ratio") for result in results)
    assert less < usual - 0.5
    for result in results:
        stages = sum(value(result, f"compile_{name}_s") for name in ("export", "lower", "build"))
        assert stages == pytest.approx(value(result, "compile_s"), rel=0.02)
        peak = value(result, "compile_peak_host_ratio") * result["demand"]["weight_bytes"]
        assert peak == pytest.approx(value(result, "compile_peak_host_bytes"))


@pytest.mark.slow
@pytest.mark.parametrize("name", ["gpt2", "whisper"])
def test_an_offloaded_package_gets_its_constants_from_the_checkpoint(gauge, tiny, name):
    case = {"backend": "aot_inductor", "weights_as": "constants", "offload_to_cpu": True}
    (result,) = gauge.results(model=tiny(name), mode="generate", save_outputs="out", **case)
    assert_matches(load_oracle(tiny(name)), result)
