"""Compiles a graph's regions into one AOTInductor package, which has a model for each."""

import contextlib
import ctypes
import functools
import gc
import multiprocessing
import os
import tempfile
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from typing import Any

import torch
from torch.export import ExportedProgram

from torchgauge.compile.regions import Regions
from torchgauge.modeling import kernel_marks, private_api
from torchgauge.protocol import stage

MOST_AT_ONCE = 4

_programs: dict[str, ExportedProgram] = {}  # A fork inherits them, and they cannot be pickled.


def _compile(folder: str, name: str) -> tuple[Any, dict[str, str]]:
    stage("lower")
    # Inductor would give one path to two regions that differ only in their constants' values.
    options = {"aot_inductor.package": True, "aot_inductor.output_path": f"{folder}/{name}"}
    program = _programs[name]
    module = program.module(check_guards=False)
    files = private_api.aot_compile(module, *program.example_inputs, options=options)
    return files, kernel_marks.kernel_code


def _times_kernels() -> bool:
    settings = private_api.inductor_settings()
    return any(map(settings.get, ("max_autotune", "max_autotune_gemm", "max_autotune_pointwise")))


def _end_openmp_threads() -> bool:
    """A fork would wait for them in its first parallel operator. They start again on need."""
    pause, soft = getattr(ctypes.CDLL(None), "omp_pause_resource_all", None), 1
    return pause is not None and pause(soft) == 0


def _compile_all(folder: str, device: torch.device) -> list[tuple[Any, dict[str, str]]]:
    compile_one, cores = functools.partial(_compile, folder), len(os.sched_getaffinity(0))
    # Most of the time goes to the C++ compiler, on one core.
    if device.type == "cpu" and cores > 1 and not _times_kernels() and _end_openmp_threads():
        stage("lower")
        private_api.pick_vec_isa()  # Or each fork would probe the CPU.
        gc.freeze()  # Or each would copy the pages of all the objects that it collects.
        pool = ProcessPoolExecutor(
            min(cores + 1, MOST_AT_ONCE), multiprocessing.get_context("fork")
        )
        # A fork may be killed for lack of memory. If that recurs here, the runner sees the cause.
        with contextlib.suppress(BrokenExecutor), pool:
            return list(pool.map(compile_one, _programs))
    return list(map(compile_one, _programs))


def compile_regions(regions: Regions, package: str, device: torch.device) -> None:
    _programs.update(regions.programs)
    with tempfile.TemporaryDirectory() as folder:
        files, codes = zip(*_compile_all(folder, device), strict=True)
        private_api.package_aoti(package, dict(zip(_programs, files, strict=True)))
    for code in codes:
        kernel_marks.kernel_code.update(code)
