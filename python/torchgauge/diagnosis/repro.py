"""Runs one module of a model as it was found to be wrong, and exits 1 while it is.

torchgauge copies this file beside the module's weights and inputs, and fills in CASE. It needs
torch and transformers alone.
"""

import contextlib
import copy
import importlib
import runpy
import sys
import tempfile
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

import torch

CASE: dict[str, Any] = {}

Inputs = tuple[tuple[Any, ...], dict[str, Any]]
Tensors = dict[str, torch.Tensor]
SAMPLED_ELEMENTS = 4096


def tensors_in(nest: Any) -> Iterator[torch.Tensor]:
    """In lists, dicts and transformers' caches."""
    if torch.is_tensor(nest):
        yield nest
    elif isinstance(nest, list | tuple | Mapping):
        for part in nest.values() if isinstance(nest, Mapping) else nest:
            yield from tensors_in(part)
    elif "cache_utils" in type(nest).__module__:
        yield from tensors_in(vars(nest))


def with_tensors(nest: Any, change: Callable[[torch.Tensor], torch.Tensor]) -> Any:
    return copy.deepcopy(nest, {id(one): change(one) for one in tensors_in(nest)})


class WithFlatInputs(torch.nn.Module):
    """Export takes no cache, and no argument that is unlike a tensor."""

    def __init__(self, module: torch.nn.Module, inputs: Inputs, autocast: Any) -> None:
        super().__init__()
        self.module, self.autocast = module, autocast
        self.places = list({id(one): one for one in tensors_in(inputs)})
        self.fill: Callable[[dict[int, torch.Tensor]], Any] = lambda tensors: copy.deepcopy(
            inputs, tensors
        )

    def forward(self, *tensors: torch.Tensor) -> list[torch.Tensor]:
        arguments, options = self.fill(dict(zip(self.places, tensors, strict=True)))
        with self.autocast():
            return list(tensors_in(self.module(*arguments, **options)))


def exported(module: torch.nn.Module, inputs: Inputs, stage: str, case: dict[str, Any]) -> Any:
    flat = WithFlatInputs(module, inputs, lambda: autocast(case))
    tensors = tuple({id(one): one for one in tensors_in(inputs)}.values())
    sizes = torch.export.Dim.AUTO if case["dynamic"] else torch.export.Dim.STATIC
    shapes = tuple(dict.fromkeys(range(one.dim()), sizes) for one in tensors)
    examples = tuple(one.clone() for one in tensors)
    program = torch.export.export(flat, examples, dynamic_shapes=(shapes,), strict=False)
    if stage != "inductor":
        return (program if stage == "export" else program.run_decompositions({})).module()(*tensors)
    with tempfile.TemporaryDirectory() as folder:
        package = torch._inductor.aoti_compile_and_package(
            program, package_path=f"{folder}/module.pt2", inductor_configs=dict(case["options"])
        )
        return torch._inductor.aoti_load_package(package)(*tensors)


def autocast(case: dict[str, Any]) -> Any:
    if not case["autocast"]:
        return contextlib.nullcontext()
    return torch.autocast(case["device"], getattr(torch, case["autocast"]))


def call(module: torch.nn.Module, inputs: Inputs, stage: str, case: dict[str, Any]) -> Any:
    if stage != "eager" and case["exports"]:
        return exported(module, inputs, stage, case)
    function: Any = module
    if stage != "eager":
        torch.compiler.reset()
        function = torch.compile(
            lambda *arguments, **options: module(*arguments, **options),
            backend={"dynamo": "eager", "aot_autograd": "aot_eager"}.get(stage, stage),
            dynamic=case["dynamic"] or None,
            # The cache would not see a patch to Inductor.
            options=case["options"] | {"fx_graph_cache": False} if stage == "inductor" else None,
        )
    with autocast(case):
        return function(*inputs[0], **inputs[1])


def run(module: torch.nn.Module, inputs: Inputs, stage: str, case: dict[str, Any]) -> Tensors:
    """The outputs, what became of the inputs, and in training the gradients."""
    trains = case["trains"]
    inputs = with_tensors(
        inputs, lambda one: one.detach().clone().requires_grad_(trains and one.is_floating_point())
    )
    sources = {f"input {index}": one for index, one in enumerate(tensors_in(inputs))}
    torch.manual_seed(0)
    with torch.set_grad_enabled(trains):
        # A module may write to its input, which a leaf does not allow.
        given = with_tensors(inputs, torch.clone) if trains else inputs
        outputs = list(tensors_in(call(module, given, stage, case)))
        found = {f"output {index}": one for index, one in enumerate(outputs)} | sources
        sources |= dict(module.named_parameters())
        sources = {name: one for name, one in sources.items() if one.requires_grad}
        if (outputs := [one for one in outputs if one.requires_grad]) and trains and sources:
            seeded = torch.Generator().manual_seed(0)
            pulls = [torch.randn(one.shape, generator=seeded).to(one) for one in outputs]
            gradients = torch.autograd.grad(
                outputs, [*sources.values()], pulls, materialize_grads=True
            )
            found |= {
                f"gradient of {name}": one for name, one in zip(sources, gradients, strict=True)
            }
    return {name: one.detach().to_dense() for name, one in found.items() if one.numel()}


def size_of(tensor: torch.Tensor) -> float:
    """The root mean square of its worst row, so that a fault at one position shows."""
    rows = torch.atleast_2d(tensor.double()).flatten(0, -2)
    return float(rows.square().mean(-1).sqrt().nan_to_num(torch.inf).max())


def error_of(tensor: torch.Tensor, golden: torch.Tensor) -> float:
    if tensor.shape != golden.shape:
        return torch.inf
    # A mask holds infinities, or the least number of its dtype.
    own, right = (one.double().cpu().clamp(-6e4, 6e4) for one in (tensor, golden))
    return size_of(own - right)


def limit_of(rounding_error: float, size: float, case: dict[str, Any]) -> float:
    epsilon = torch.finfo(getattr(torch, case["compute_dtype"])).eps
    return 4 * rounding_error + max(epsilon, 1e-3 if case["tf32"] else 2e-5) * size


def sample_of(tensor: torch.Tensor) -> torch.Tensor:
    step = (tensor.numel() // SAMPLED_ELEMENTS) | 1
    return tensor.detach().flatten()[::step].double().cpu().clamp(-6e4, 6e4)


def in_float64(module: torch.nn.Module, inputs: Inputs, case: dict[str, Any]) -> Tensors:
    def run_in(dtype: torch.dtype) -> Tensors:
        wide = with_tensors(inputs, lambda one: one.to(dtype) if one.is_floating_point() else one)
        return run(copy.deepcopy(module).to(dtype), wide, "eager", case | {"autocast": None})

    try:
        return run_in(torch.float64)
    except RuntimeError:  # The experts' grouped product has no float64.
        return run_in(torch.float32)


def fault_in(
    module: torch.nn.Module, inputs: Inputs, stage: str, case: dict[str, Any]
) -> str | None:
    """Describes the first tensor that is much further from float64 than the uncompiled one is."""
    golden, eager = in_float64(module, inputs, case), run(module, inputs, "eager", case)
    compiled = run(module, inputs, stage, case)
    sizes = {name: error_of(one, torch.zeros_like(one)) for name, one in golden.items()}
    largest = max((size for name, size in sizes.items() if "gradient" in name), default=0)
    for name, right in golden.items():
        # Some gradients are zero but for rounding, and all have more of that than the outputs.
        size = 10 * max(sizes[name], largest / 100) if "gradient" in name else sizes[name]
        if case["compute_dtype"] != "float32":
            size = max(sizes[name], size / 10)
        rounding = error_of(eager[name], right)
        error = error_of(compiled[name], right) if name in compiled else torch.inf
        if error > limit_of(rounding, size, case):
            return f"{name} is {error:.2g} from float64, where uncompiled it is {rounding:.2g}"
    return None


def build(case: dict[str, Any], state: Tensors) -> torch.nn.Module:
    model: torch.nn.Module
    if case["function"]:
        file, _, name = case["function"].rpartition(":")
        sys.path.insert(0, str(Path(file).parent))
        model = runpy.run_path(file)[name]()[0]
    else:
        kind = getattr(importlib.import_module(case["source"]), case["class"])
        config = kind.config_class.from_dict(case["config"], attn_implementation=case["attention"])
        with torch.device("meta"):
            model = kind(config)
    module: torch.nn.Module = model.get_submodule(case["module"]).train(case["trains"])
    for name, tensor in state.items():
        owner, _, attribute = name.rpartition(".")
        setattr(module.get_submodule(owner), attribute, tensor)
    return module


def main() -> int:
    # It was written with this script, and may hold a KV cache, which is no plain tensor.
    saved = torch.load(Path(__file__).with_suffix(".pt"), weights_only=False)
    torch.set_float32_matmul_precision("high" if CASE["tf32"] else "highest")
    module = build(CASE, saved["state"])
    if CASE["stage"] == "eager":
        output = run(module, saved["inputs"], "eager", CASE)["output 0"]
        error = error_of(sample_of(output), saved["golden"])
        fault = f"its output is {error:.2g} from float64" if error > saved["limit"] else None
    else:
        fault = fault_in(module, saved["inputs"], CASE["stage"], CASE)
    print(f"WRONG: {fault}" if fault else "right")
    return 1 if fault else 0


if __name__ == "__main__":
    sys.exit(main())
