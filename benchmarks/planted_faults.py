"""Faults that a start-up hook plants in torch and transformers, as a bad commit would."""

import subprocess
import sys
import sysconfig
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch

aten = torch.ops.aten
_libraries: list[Any] = []


def hook_for(call: str) -> str:
    """The text of a sitecustomize.py that makes this call of a function below."""
    return (
        "import sys\nif sys.argv[-1].endswith(('worker', 'compile', 'repro.py')):\n"
        f"    exec({Path(__file__).read_text()!r} + {call!r}, globals())\n"
    )


def environment_with(call: str, folder: Path) -> Path:
    """A Python that has this one's packages, and the fault."""
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder], check=True)
    (site,) = folder.glob("lib/*/site-packages")
    (site / "rest.pth").write_text(sysconfig.get_path("purelib"))
    (site / "sitecustomize.py").write_text(hook_for(call))
    return folder / "bin/python"


def _spin(ms: float) -> None:
    until = time.perf_counter() + ms / 1000
    while time.perf_counter() < until:
        pass


def _around(kind: str, change: Callable[..., Any]) -> None:
    """`change(module, output)` follows each forward of that class of Llama's."""
    from transformers.models.llama import modeling_llama

    cls = getattr(modeling_llama, f"Llama{kind}")
    forward = cls.forward

    def changed(self: Any, *arguments: Any, **options: Any) -> Any:
        return change(self, forward(self, *arguments, **options))

    cls.forward = changed


def _lowering(name: str, change: Callable[[Any, Any], Any]) -> None:
    """`change(lowerings, result)` follows Inductor's lowering of that operator."""
    from torch._inductor import lowering

    for overload in getattr(aten, name).overloads():
        if plain := lowering.lowerings.get(operator := getattr(getattr(aten, name), overload)):
            lowering.lowerings[operator] = lambda *arguments, plain=plain, **options: change(
                lowering, plain(*arguments, **options)
            )


def slower_operator(name: str, ms: float) -> None:
    def slowly(x: torch.Tensor) -> Any:
        _spin(ms)
        return getattr(aten, name).out(x, out=torch.empty_like(x))

    _libraries.append(torch.library.Library("aten", "IMPL"))
    _libraries[-1].impl(name, slowly, "CPU")


def more_work(kind: str, passes: int) -> None:
    def flip_twice(_: Any, output: torch.Tensor) -> torch.Tensor:
        for _ in range(2 * passes):
            output = output.flip(-1)
        return output

    _around(kind, flip_twice)


def host_overhead(kind: str, ms: float) -> None:
    def wait(_: Any, output: Any) -> Any:
        _spin(ms)
        return output

    _around(kind, wait)


def wrapper_overhead(ms: float) -> None:
    """In the code that Inductor writes around its kernels."""
    from torch._inductor.codegen.cpp_wrapper_cpu import CppWrapperCpu
    from torch._inductor.codegen.wrapper import PythonWrapperCodegen

    now = "std::chrono::steady_clock::now()"
    lines: dict[Any, list[str]] = {
        CppWrapperCpu: [
            f"for (auto end = {now} + std::chrono::microseconds({ms * 1000:.0f}); {now} < end;);"
        ],
        PythonWrapperCodegen: [
            f"import time; end = time.perf_counter() + {ms / 1000}",
            "while time.perf_counter() < end: pass",
        ],
    }
    for cls, own in lines.items():

        def slowly(
            self: Any, outputs: Any, own: Any = own, plain: Any = cls.generate_return
        ) -> None:
            self.wrapper_call.writelines(own)
            plain(self, outputs)

        cls.generate_return = slowly


def slower_kernel(name: str, steps: int) -> None:
    """The lowering computes too much, with the same result."""

    def with_waste(lowering: Any, result: Any) -> Any:
        waste = result
        for _ in range(steps):
            waste = lowering.lowerings[aten.atan.default](waste)
        return lowering.add(result, lowering.mul(waste, 1e-30))

    _lowering(name, with_waste)


def lost_fusion(*names: str) -> None:
    """Each result of these operators is stored, and read again by a loop of its own."""
    from torch._inductor import config

    def stored(_: Any, result: Any) -> Any:
        result.realize()
        return result

    config.max_fusion_size, config.inplace_buffers = 1, False
    for name in names:
        _lowering(name, stored)


def fallback(*names: str) -> None:
    from torch._inductor import lowering

    for name in names:
        operator = getattr(getattr(aten, name), "Tensor", None) or getattr(aten, name).default
        lowering.lowerings[operator] = lowering.fallback_handler(operator)


def graph_break(kind: str) -> None:
    def leave(_: Any, output: Any) -> Any:
        torch._dynamo.graph_break()
        return output

    _around(kind, leave)


def wrong_lowering(name: str) -> None:
    _lowering(name, lambda lowering, result: lowering.mul(result, 1.05))


def wrong_in_layer(layer: int, child: str, when: str) -> None:
    """`when` is "always", or the name of a function of torch.compiler."""
    from transformers.models.llama.modeling_llama import LlamaDecoderLayer

    cls: Any = LlamaDecoderLayer
    build = cls.__init__

    def marked(self: Any, config: Any, layer_idx: int) -> None:
        build(self, config, layer_idx)
        getattr(self, child).is_faulty = layer_idx == layer

    def scaled(module: Any, output: Any) -> Any:
        if getattr(module, "is_faulty", False) and (
            when == "always" or getattr(torch.compiler, when)()
        ):
            return (output[0] * 1.05, *output[1:]) if isinstance(output, tuple) else output * 1.05
        return output

    cls.__init__ = marked
    _around({"mlp": "MLP", "self_attn": "Attention"}.get(child, "RMSNorm"), scaled)


def wrong_functionalization(name: str) -> None:
    from torch._subclasses.functional_tensor import FunctionalTensorMode

    mode: Any = FunctionalTensorMode
    plain = mode.__torch_dispatch__

    def scaled(self: Any, operator: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        result = plain(self, operator, types, args, kwargs)
        is_wrong = operator is getattr(aten, name).default
        return plain(self, aten.mul.Tensor, types, (result, 1.05), {}) if is_wrong else result

    mode.__torch_dispatch__ = scaled


def wrong_pass(columns: int, least_products: int = 1) -> None:
    """Scales the products with so many columns, in a graph that has enough of those."""
    from torch._inductor import config

    def scale(graph: torch.fx.Graph) -> None:
        products = graph.find_nodes(op="call_function", target=aten.mm.default)
        products = [one for one in products if one.meta["val"].shape[-1] == columns]
        for node in products if len(products) >= least_products else ():
            with graph.inserting_after(node):
                scaled = graph.call_function(aten.mul.Tensor, (node, 1.05))
            node.replace_all_uses_with(scaled)
            scaled.args, scaled.meta["val"] = (node, 1.05), node.meta["val"]

    config.post_grad_custom_post_pass = scale
