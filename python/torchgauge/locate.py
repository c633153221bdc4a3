"""Finds installed packages without importing them, which for torch would take seconds."""

import importlib.util
import platform
import runpy
from pathlib import Path

from torchgauge.protocol import Message


def handle(request: Message) -> Message:
    folders: dict[str, str] = {}
    versions = {"python": platform.python_version()}
    for name in request["packages"]:
        spec = importlib.util.find_spec(name)
        if spec is None or spec.origin is None:
            continue
        folder = Path(spec.origin).parent
        folders[name] = str(folder)
        for metadata in folder.parent.glob(f"{name}-*.dist-info"):
            versions[name] = metadata.stem.removeprefix(f"{name}-")

    gpu_kind = None
    if "torch" in folders:
        build = runpy.run_path(str(Path(folders["torch"], "version.py")))
        versions |= {"torch": build["__version__"], "torch_git": build["git_version"]}
        gpu_kind = "rocm" if build["hip"] else "cuda" if build["cuda"] else None
    return {"folders": folders, "versions": versions, "gpu_kind": gpu_kind}
