"""An AOTInductor package."""

import hashlib
import re
import zipfile
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import torch
from torch.export import ExportedProgram

from torchgauge.compile import signature
from torchgauge.compile.export import blueprint_of, export_whole
from torchgauge.compile.region_package import compile_regions
from torchgauge.compile.regions import Regions, export_regions
from torchgauge.messages import Compile, CompileReply, Graph, ModelFiles
from torchgauge.modeling import inductor, kernel_marks, private_api
from torchgauge.modeling import model as modeling
from torchgauge.protocol import stage

private_api.is_same_tensor.exists()  # This imports Inductor, which is no part of a compile's time.


def _announced(build: Any, *arguments: Any, **options: Any) -> Any:
    """Inductor goes from its own passes to the C++ compiler within one call."""
    stage("build")
    return build(*arguments, **options)


def _leave_constants_out() -> None:
    """Keeps Inductor from reading a constant: to pack it, inline it, or find its twin."""
    inductor.configure(
        {"aot_inductor.package_constants_in_so": False, "always_keep_tensor_constants": True}
    )
    private_api.is_same_tensor.patch(lambda _, one, other: one is other)


def _with_fake_weights(files: ModelFiles, device: torch.device) -> Any:
    model = modeling.skeleton(files, device)
    with private_api.FakeTensorMode(allow_non_fake_inputs=True), device:
        return modeling.with_weights(model, lambda _, old: torch.empty(old.shape, dtype=old.dtype))


def _share_one_fake_mode(program: ExportedProgram) -> None:
    """Export has traced on fake tensors of its own, and Inductor takes no mixture."""
    traced = {node.name: node.meta.get("val") for node in program.graph.nodes}
    inputs = program.graph_signature
    for node, name in {**inputs.inputs_to_parameters, **inputs.inputs_to_buffers}.items():
        if name in program.state_dict:
            program.state_dict[name] = torch.nn.Parameter(traced[node], requires_grad=False)


def _program_in(source: bytes) -> bytes:
    """Its code and the flags that built it, without the paths, which differ in each environment."""
    # Inductor adds a comment with its commands each time that it builds this same source.
    code, *commands = source.split(b"\n// Compile cmd")
    text = b"".join([code, *commands[-1:]])
    return re.sub(rb"(?m)^// .*", lambda line: re.sub(rb"\s\S*/\w\S*", b"", line[0]), text)


def _code_digest(package: str) -> str:
    """Of the generated sources and their compiler flags, and of the GPU's kernels."""
    parts = []
    with zipfile.ZipFile(package) as archive:
        for name in archive.namelist():
            if name.endswith(".cpp"):
                parts.append(_program_in(archive.read(name)))
            elif name.endswith((".cubin", ".hsaco")):
                parts.append(archive.read(name))
    return hashlib.sha256(b"".join(sorted(parts))).hexdigest()


def _keep_generated_code(package: str, folder: Path) -> None:
    folder.mkdir(exist_ok=True)
    with zipfile.ZipFile(package) as archive:
        for name in archive.namelist():
            if name.endswith(".cpp"):
                (folder / Path(name).name).write_bytes(archive.read(name))


def write(request: Compile, graph: Graph, device: torch.device) -> CompileReply:
    if device.type != "cpu" and request["model"]["checkpoint"]:
        # Or the package would take its weights past the allocator, whose count is what is reported.
        inductor.configure({"aot_inductor.weight_use_caching_allocator": True})
    inductor.configure(request["inductor_configs"])
    if private_api.aoti_build.exists():  # Or the build counts as a part of lowering.
        private_api.aoti_build.patch(_announced)
    files = request["model"]
    if request["offload_to_cpu"]:
        _leave_constants_out()
        model = _with_fake_weights(files, device)
    else:
        model = (modeling.load if files["checkpoint"] else modeling.as_stored)(files, device)
    private_api.allow_grouped_experts(model)
    autocast = modeling.compute_dtype(files) if files["autocast"] else None
    marks = request["marks_kernels"]
    if marks:
        kernel_marks.mark_kernels(device)
    with kernel_marks.naming_modules(model) if marks else nullcontext():
        whole = blueprint_of(model, graph, device, "updated", request["returns_experts"], autocast)
        exported = export_regions(whole) if request["regional"] else export_whole(model, whole)
    if isinstance(exported, Regions):
        reply = signature.describe_regions(whole, exported.results, files)
        reply["calls"] = exported.calls
        compile_regions(exported, request["output"], device)
    else:
        reply = signature.describe(exported, files)
        if request["offload_to_cpu"]:
            reply["constants"] = signature.constants(exported.program, model)
            _share_one_fake_mode(exported.program)
        stage("lower")
        private_api.aoti_compile_and_package(exported.program, package_path=request["output"])
    if request["code_folder"]:
        _keep_generated_code(request["output"], Path(request["code_folder"]))
    return reply | {
        "code_digest": _code_digest(request["output"]),
        "kernel_code": kernel_marks.kernel_code,
    }
