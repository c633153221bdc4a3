"""Finds installed packages without importing them, which for torch would take seconds."""

import importlib.util
import os
import platform
import runpy
import shutil
import sys
from pathlib import Path

from torchgauge import importable
from torchgauge.messages import Device, Locate, LocateReply


def _folder_of(package: str) -> Path | None:
    spec = importlib.util.find_spec(package)
    if spec and spec.origin:
        return Path(spec.origin).parent
    # ExecuTorch and torch-mlir have no __init__.py, but nor has a clone, or an uninstall's remains.
    folders = [Path(one) for one in (spec and spec.submodule_search_locations) or ()]
    return next((one for one in folders if any(one.parent.glob(f"{package}-*.dist-info"))), None)


def _install_of(compiler: str) -> Path | None:
    found = shutil.which(compiler)
    return Path(found).resolve().parents[1] if found else None


def _toolkit(gpu_kind: str) -> str | None:
    """The first place that torch.utils.cpp_extension would look in, if there is such a folder."""
    variable = os.environ.get
    if gpu_kind == "cuda":
        named = variable("CUDA_HOME") or variable("CUDA_PATH")
        folder = named or _install_of("nvcc") or "/usr/local/cuda"
    else:
        named = variable("ROCM_HOME") or variable("ROCM_PATH")
        from_pip = _folder_of("_rocm_sdk_devel") or _folder_of("_rocm_sdk_core")
        folder = named or from_pip or _install_of("hipcc") or "/opt/rocm"
    return str(folder) if Path(folder).is_dir() else None


def _library_folders(torch: Path, gpu_kind: str) -> list[str]:
    """Where pip put the vendor's libraries. `import torch` loads those that no RPATH leads to."""
    patterns = {
        "cuda": ["nvidia/*/lib"],
        "rocm": ["_rocm_sdk_core*/lib", "_rocm_sdk_core*/lib/*/lib", "_rocm_sdk_libraries*/lib"],
    }[gpu_kind]
    # An environment may stand on another, so they need not lie beside torch.
    packages = dict.fromkeys([torch.parent, *map(Path, filter(None, sys.path))])
    return [str(one) for root in packages for name in patterns for one in sorted(root.glob(name))]


def handle(request: Locate) -> LocateReply:
    folders: dict[str, str] = {}
    versions = {"python": platform.python_version()}
    for name in request["packages"]:
        if folder := _folder_of(name):
            folders[name] = str(folder)
            for metadata in folder.parent.glob(f"{name}*.dist-info"):
                distribution, _, version = metadata.stem.partition("-")
                if distribution in (name, f"{name}_rocm"):
                    versions[name] = version

    gpu_kind: Device | None = None
    if "torch" in folders:
        build = runpy.run_path(str(Path(folders["torch"], "version.py")))
        versions |= {"torch": build["__version__"], "torch_git": build["git_version"]}
        if runtime := build["hip"] or build["cuda"]:
            gpu_kind = "rocm" if build["hip"] else "cuda"
            versions[gpu_kind] = runtime
    toolkit = _toolkit(gpu_kind) if gpu_kind else None
    modules, loose_modules = importable.find_modules()
    return {
        "executable": sys.executable,
        "folders": folders,
        "versions": versions,
        "gpu_kind": gpu_kind,
        "toolkit": toolkit,
        "library_folders": _library_folders(Path(folders["torch"]), gpu_kind) if gpu_kind else [],
        "modules": modules,
        "loose_modules": loose_modules,
        "start_up_lines": importable.start_up_lines(),
    }
