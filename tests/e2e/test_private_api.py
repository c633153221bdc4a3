"""Private names stay in one module, and a rename fails only the cases that need the name."""

import ast
import re

import pytest
import torch
import transformers

from architectures import WITH_CPP_MODEL, WITHOUT_CPP_MODEL
from program import ROOT
from python_tools import converse, model_files

PRIVATE = re.compile(r"(^|[.:])(_[a-zA-Z]|torchgen\b)")
# Python's own, and the folders in which pip installs ROCm.
NOT_OF_TORCH = re.compile(r"_exit$|_rocm_sdk")

# Export is real. Inductor is not, but it enters the hook that announces its build.
MOCK_INDUCTOR = """
import zipfile, torch._inductor
from torch._inductor import codecache
codecache.AotCodeCompiler.compile = lambda: None
def package(program, package_path):
    if hasattr(codecache, "AotCodeCompiler"):
        codecache.AotCodeCompiler.compile()
    zipfile.ZipFile(package_path, "w").close()
torch._inductor.aoti_compile_and_package = package
"""
BUILD_HOOK = "torch._inductor.codecache.AotCodeCompiler.compile"
CAN_GROUP = "transformers.integrations.moe._can_use_grouped_mm"
SHAPE_RULE = "torch._meta_registrations._meta_grouped_mm_common"


def private_names(source):
    nodes, found = list(ast.walk(ast.parse(source))), []
    in_f_strings = {one for node in nodes if isinstance(node, ast.JoinedStr) for one in node.values}
    for node in set(nodes) - in_f_strings:
        match node:
            case ast.Attribute(value=ast.Name(id="self")):
                pass
            case ast.Attribute(attr=name) | ast.alias(name=name) | ast.ImportFrom(module=name):
                found.append(name)
            case ast.keyword(arg=name):
                found.append(name)
            case ast.Constant(value=str(name)) if re.fullmatch(r"[\w.:]+", name):
                found.append(name)
    return [
        one for one in filter(None, found) if PRIVATE.search(one) and not NOT_OF_TORCH.match(one)
    ]


def test_no_other_module_has_a_private_name():
    sources = {path.relative_to(ROOT): path.read_text() for path in ROOT.glob("python/**/*.py")}
    found = {str(path): names for path, text in sources.items() if (names := private_names(text))}
    assert found.pop("python/torchgauge/modeling/private_api.py")
    # This script stands alone, and these two are AOTInductor's documented entries.
    standalone = found.pop("python/torchgauge/diagnosis/repro.py")
    assert (standalone, found) == (["_inductor"] * 2, {})


@pytest.mark.parametrize(
    "line",
    [
        "import torch._dynamo",
        "from torch._inductor import config",
        "from torch.distributed.tensor import _collective_utils",
        "from torchgen.aoti import fallback_ops",
        "self.model._from_config(config)",
        "vars(moe)['_can_use_grouped_mm']",
        "importlib.import_module('torch._inductor.lowering')",
        "EdgeCompileConfig(_check_ir_validity=False)",
    ],
)
def test_the_scan_sees_each_way_to_use_one(line):
    assert len(private_names(line)) == 1


def compile_job(config, output, dtype="float32"):
    graph = {"role": "forward", "batch_size": 1, "tokens": 4, "capacity": None, "max_tokens": None}
    job = {"op": "compile", "target": "aoti", "graph": graph, "output": str(output)}
    job |= {"inductor_configs": {}, "offload_to_cpu": False, "returns_experts": False}
    return job | {"model": model_files(config | {"num_hidden_layers": 1}, dtype=dtype)}


def test_a_compile_gets_only_the_patches_that_it_needs(tmp_path):
    jobs = [
        compile_job(WITH_CPP_MODEL["llama"], tmp_path / "dense"),
        compile_job(WITHOUT_CPP_MODEL["mixtral"], tmp_path / "bfloat16", "bfloat16"),
        compile_job(WITHOUT_CPP_MODEL["mixtral"], tmp_path / "float32"),
        compile_job(WITH_CPP_MODEL["llama"], tmp_path / "offloaded") | {"offload_to_cpu": True},
    ]
    lines, log = converse("compile", jobs, MOCK_INDUCTOR)
    fallback = {"torch.ops.aten._grouped_mm"} if torch.__version__ < "2.12" else set()
    # The jobs share a process, so each also lists the patches of those before it.
    assert [set(line["result"]["patches"]) for line in lines if "result" in line] == [
        {BUILD_HOOK},
        {BUILD_HOOK, CAN_GROUP} | fallback,
        {BUILD_HOOK, CAN_GROUP, SHAPE_RULE} | fallback,
        {BUILD_HOOK, CAN_GROUP, SHAPE_RULE, "torch._inductor.graph.is_same_tensor"} | fallback,
    ], log
    assert lines.count({"stage": "build"}) == len(jobs)


def test_a_rename_fails_only_the_compile_that_needs_the_name(tmp_path):
    renames = "import torch._inductor.graph\nfrom transformers.integrations import moe\n"
    renames += f"del moe._can_use_grouped_mm, codecache.AotCodeCompiler, {SHAPE_RULE}"
    jobs = [
        compile_job(one, tmp_path / "out")
        for one in (WITH_CPP_MODEL["llama"], WITHOUT_CPP_MODEL["mixtral"])
    ]
    lines, log = converse("compile", jobs, MOCK_INDUCTOR + renames)
    dense, experts = (line for line in lines if "stage" not in line)
    assert dense.get("result", {}).get("patches") == [], log
    assert {"stage": "build"} not in lines
    assert experts["error"] == {
        "kind": "failure",
        "message": f"torchgauge needs updating: it uses {CAN_GROUP}, which transformers "
        f"{transformers.__version__} does not have; this is no fault of transformers",
    }


def test_a_rename_is_not_blamed_on_the_model():
    rename = "import transformers\ndel transformers.PreTrainedModel._from_config"
    request = {"model": model_files(WITH_CPP_MODEL["llama"]), "keys": []}
    lines, _ = converse("worker", [request | {"op": op} for op in ("inspect", "try_keys")], rename)
    assert [line["error"]["kind"] for line in lines] == ["failure"] * 2
    assert all(line["error"]["message"].startswith("torchgauge needs updating") for line in lines)
