"""Compiles a graph's regions into one AOTInductor package, which has a model for each."""

import multiprocessing
import os
from concurrent.futures import ProcessPoolExecutor
from typing import Any

import torch
from torch.export import ExportedProgram

from torchgauge import forks
from torchgauge.compile.regions import Regions
from torchgauge.modeling import kernel_marks, private_api
from torchgauge.protocol import stage

MOST_AT_ONCE = 4

_programs: dict[str, ExportedProgram] = {}  # A fork inherits them, and they cannot be pickled.


def _compile(name: str) -> tuple[Any, dict[str, str]]:
    stage("lower")
    program, options = _programs[name], {"aot_inductor.package": True}
    module = program.module(check_guards=False)
    files = private_api.aot_compile(module, *program.example_inputs, options=options)
    return files, kernel_marks.kernel_code


def _times_kernels() -> bool:
    settings = private_api.inductor_settings()
    return any(settings.get(f"max_autotune{part}") for part in ("", "_gemm", "_pointwise"))


def compile_regions(regions: Regions, package: str, device: torch.device) -> None:
    _programs.update(regions.programs)
    cores = len(os.sched_getaffinity(0))
    # Most of the time goes to the C++ compiler, on one core.
    if device.type != "cpu" or cores == 1 or _times_kernels() or not forks.is_safe():
        compiled = list(map(_compile, _programs))
    else:
        stage("lower")
        private_api.pick_vec_isa()  # Or each fork would probe the CPU.
        context = multiprocessing.get_context("fork")
        with ProcessPoolExecutor(min(cores + 1, MOST_AT_ONCE), context) as pool:
            compiled = list(pool.map(_compile, _programs))
    files, codes = zip(*compiled, strict=True)
    for code in codes:
        kernel_marks.kernel_code.update(code)
    private_api.package_aoti(package, dict(zip(_programs, files, strict=True)))
