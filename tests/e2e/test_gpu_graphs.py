"""What the Python side hands to a GPU's compilers, as far as a CPU shows it."""

import json
import os
import subprocess
import sys

import pytest
import torch
from safetensors.torch import load_file

from architectures import WINDOW, WITH_CPP_MODEL
from checkpoints import greedy_logits, load_oracle
from program import ROOT
from python_tools import ask, model_files

# As a compiler, it says what Inductor and SDPA would choose for the exported graph.
PROBE = """
import types, torch
from torch._inductor.sizevars import SizeVarAllocator
from torch._inductor.utils import expr_fits_within_32bit
from torch._inductor.virtualized import V
from torchgauge.compile import export
from torchgauge.modeling import private_api
from torchgauge.modeling.model import skeleton

def write(request, graph, device):
    model = skeleton(request["model"], device)
    private_api.allow_grouped_experts(model)
    program = export.export(model, graph, device, "updated").program
    values = [node.meta.get("val") for node in program.graph.nodes]
    sizes = [one.numel().node for one in values
             if isinstance(one, torch.Tensor) and isinstance(one.numel(), torch.SymInt)]
    lowering = types.SimpleNamespace(sizevars=SizeVarAllocator(sizes[0].shape_env))
    with V.set_graph_handler(lowering), V.set_aot_compilation(True):
        narrow = [one.expr for one in sizes if expr_fits_within_32bit(one.expr)]
    longest = {symbol: request["longest"] for one in sizes for symbol in one.expr.free_symbols}
    return {"most_in_32_bits": max(int(one.subs(longest)) for one in narrow),
            "most": max(int(one.expr.subs(longest)) for one in sizes),
            "cudnn": torch.backends.cuda.cudnn_sdp_enabled()}
"""
WITH_PROBE = f"""
import sys, types
exec({PROBE!r}, vars(probe := types.ModuleType("probe")))
sys.modules["torchgauge.compile.to_probe"] = probe
"""


def test_a_dynamic_graph_indexes_large_tensors_with_64_bits_and_keeps_cudnn_out():
    longest = 131_072
    config = WITH_CPP_MODEL["gpt_oss"] | {
        "max_position_embeddings": longest,
        "num_hidden_layers": 1,
    }
    graph = {"batch_size": 1, "tokens": None, "capacity": None, "max_tokens": None}
    jobs = [
        {"target": "probe", "graph": graph | {"role": role}, "longest": longest}
        | {"model": model_files(config)}
        for role in ("forward", "step")
    ]
    for found in ask("compile", jobs, WITH_PROBE):
        assert found["most_in_32_bits"] < 2**31 < found["most"]
        assert not found["cudnn"]


def test_under_cudagraphs_every_decode_step_of_a_sliding_model_is_the_same_call(tiny, tmp_path):
    model, prompt = tiny("gemma3_text"), [[3, 1, 4]]
    load = {"op": "load", "mode": "generate", "input_ids": prompt, "new_tokens": 2 * WINDOW}
    load |= {"features": None, "compiler": "eager", "inductor_configs": {}, "cudagraphs": True}
    capture = {"op": "capture", "output": str(tmp_path / "out"), "experts": None}
    load["model"] = model_files(WITH_CPP_MODEL["gemma3_text"], model)
    _, evidence = ask("worker", [load, capture])
    # A count on the host would have Dynamo compile again, and then take it as an input.
    assert evidence["tracing"]["counts"]["graphs"] == 2
    with torch.no_grad():
        expected = greedy_logits(
            load_oracle(model), {"input_ids": torch.tensor(prompt)}, 2 * WINDOW
        )
    torch.testing.assert_close(load_file(tmp_path / "out")["logits"], expected, atol=2e-4, rtol=0)


@pytest.mark.parametrize(
    ("version", "folders"),
    [
        ("cuda, hip = '13.0', None", ["nvidia/cu13/lib"]),
        (
            "cuda, hip = None, '7.1'",
            [
                "_rocm_sdk_core/lib",
                "_rocm_sdk_core/lib/host-math/lib",
                "_rocm_sdk_libraries_gfx94X/lib",
            ],
        ),
    ],
)
def test_the_vendors_packages_are_on_the_workers_library_path(tmp_path, version, folders):
    for folder in ["torch", *folders]:
        (tmp_path / folder).mkdir(parents=True)
    (tmp_path / "torch/__init__.py").touch()
    (tmp_path / "torch/version.py").write_text(f"__version__ = git_version = '2.11'\n{version}")
    done = subprocess.run(
        [sys.executable, ROOT / "python/run_tool.py", "locate"],
        input='{"packages": ["torch"]}\n',
        env=os.environ | {"PYTHONPATH": str(tmp_path)},
        capture_output=True,
        text=True,
    )
    found = json.loads(done.stdout)["result"]["library_folders"]
    assert found[: len(folders)] == [str(tmp_path / folder) for folder in folders]


def test_a_toolkit_in_usr_adds_no_include_path_that_would_hide_libcs(tmp_path):
    (tmp_path / "usr/include/hip").mkdir(parents=True)
    (tmp_path / "usr/include/hip/hip_runtime.h").touch()
    (tmp_path / "vendor.cpp").touch()
    (tmp_path / "CMakeLists.txt").write_text(f"""
        cmake_minimum_required(VERSION 3.25)
        project(probe CXX)
        include("{ROOT}/cmake/GpuGraphs.cmake")
        set(LibTorch_FLAVOUR rocm)
        set(LibTorch_ROOT_DIR /torch)
        set(LibTorch_TOOLKIT "{tmp_path}/usr")
        add_library(probe STATIC vendor.cpp)
        allow_gpu_graphs(probe vendor.cpp)
        get_source_file_property(options vendor.cpp COMPILE_OPTIONS)
        message(NOTICE "options: [${{options}}]")
    """)

    def options(name, **variables):
        command = ["cmake", "-S", tmp_path, "-B", tmp_path / name]
        return subprocess.run(
            command, env=os.environ | variables, capture_output=True, text=True
        ).stderr

    assert f"options: [-isystem{tmp_path}/usr/include]" in options("apart")
    assert "-isystem" not in options("built_in", CXXFLAGS=f"-idirafter {tmp_path}/usr/include")
