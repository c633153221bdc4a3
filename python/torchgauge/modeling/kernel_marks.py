"""Has Inductor write, around each call of a kernel, which operators and modules that came from.

In Python code a mark is a comment, which a profile turns into a call. In a package it calls the
worker, which returns at once unless it is profiling. harness/operators/trace.hpp has the labels.
"""

import hashlib
import re
import weakref
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch

from torchgauge.modeling import private_api
from torchgauge.modeling.module_scopes import module_scopes

MARK = "torchgauge_kernel"
DECLARATIONS = f"""
extern "C" __attribute__((weak, visibility("default"))) void {MARK}(const char*) noexcept;
__attribute__((noinline)) static void {MARK}_mark(const char* label) noexcept {{
    if ({MARK}) {MARK}(label);
}}
"""
# These move no data, and come and go with the layout.
VIEWS = re.compile(r"\w*view|t|transpose|permute|expand|(un)?squeeze|alias|detach|slice|select")

kernel_code: dict[str, str] = {}  # Of the kernels that this process has generated, by their ids.


@contextmanager
def naming_modules(model: torch.nn.Module) -> Iterator[None]:
    """For export, which knows no module of a model whose weights are its inputs."""
    with (
        torch.fx.traceback.preserve_node_meta(),
        module_scopes(model, lambda path: torch.fx.traceback.annotate({"module": path})),
    ):
        yield


def _module_of(node: torch.fx.Node) -> str:
    if annotated := node.meta.get("custom", {}).get("module"):
        return str(annotated)
    stack = node.meta.get("nn_module_stack") or node.meta.get("fwd_nn_module_stack") or {}
    source = next((str(path) for path, _ in reversed(stack.values())), "")
    # Dynamo gives an expression, such as L['self'].layers[slice(None, 2, None)][0].mlp.
    plain = re.sub(r"getattr\(|L\['\w+'\](\[\d+\])?|\[slice\(.*?\)\]|\._\w+(?=\[)", "", source)
    return ".".join(re.findall(r"\w+", plain))


def _operator_of(node: torch.fx.Node) -> str:
    operator: Any = node.meta.get("original_aten") or node.target
    name = getattr(getattr(operator, "overloadpacket", operator), "__name__", "")
    return re.sub(r"\W", "", name)


def _computing(nodes: Any) -> list[torch.fx.Node]:
    """In the graph's order."""
    calls = sorted(node for node in nodes if node.op == "call_function")
    return [one for one in calls if not VIEWS.fullmatch(_operator_of(one))] or calls


def _generated_label(buffers: list[Any], externs: set[Any], code_id: str) -> str:
    """The kernel's module is the one with the most operators, of those whose results it stores."""
    # An input that is stored for an extern call counts that call among its origins.
    origins = [_computing(set(buffer.origins) - externs or buffer.origins) for buffer in buffers]
    sources = {(_module_of(node), _operator_of(node)) for nodes in origins for node in nodes}
    sizes = Counter(module for module, _ in sources)
    results = sorted((nodes[-1] for nodes in origins if nodes), reverse=True)
    owner = max(map(_module_of, results), key=sizes.__getitem__, default="")
    inside = f"{owner}." if owner else None
    own = {name for at, name in sources if at == owner or (inside and at.startswith(inside))}
    others = ",".join(sorted(sizes.keys() - {owner}))
    return f"torchgauge|kernel|{'+'.join(sorted(own))}|{owner}|{others}|{code_id}"


def _extern_label(call: Any) -> str | None:
    kind = type(call).__name__
    nodes = _computing([call.fx_node] if getattr(call, "fx_node", None) else call.origins)
    if kind == "MultiOutput" or not nodes:  # That only unpacks another call's results.
        return None
    role = "fallback" if "Fallback" in kind else "extern"
    return f"torchgauge|{role}|{_operator_of(nodes[-1])}|{_module_of(nodes[-1])}||"


class _Marker:
    def __init__(self) -> None:
        self.is_open = False
        self.declared_in: weakref.WeakSet[Any] = weakref.WeakSet()

    def write(self, label: str | None) -> None:
        """With no label it ends the last one."""
        graph = private_api.inductor_state.get().graph
        wrapper, was_open, self.is_open = graph.wrapper_code, self.is_open, label is not None
        if not (label or was_open):
            return
        if wrapper.comment == "#":
            wrapper.make_comment(f"#{MARK}({label!r})")
        elif graph.aot_mode:
            if wrapper not in self.declared_in:
                self.declared_in.add(wrapper)
                wrapper.header.splice(DECLARATIONS)
            argument = f'"{label}"' if label else "nullptr"
            wrapper.writeline(f"{MARK}_mark({argument});")

    def before_kernel(self, comment: Any, scheduling: Any, nodes: Any, *name: Any) -> None:
        comment(scheduling, nodes, *name)
        graph = private_api.inductor_state.get().graph
        known = graph.wrapper_code.src_to_kernel
        code_id, source = "", next((code for code, one in known.items() if (one,) == name), None)
        if source:
            code_id = f"{name[0]}-{hashlib.sha256(source.encode()).hexdigest()[:8]}"
            kernel_code[code_id] = source
        buffers = [one.node for one in nodes if getattr(one, "node", None)]
        externs = {getattr(one, "fx_node", None) for one in graph.operations}
        self.write(_generated_label(buffers, externs, code_id))

    def before_template(self, generate: Any, scheduling: Any, template: Any, *rest: Any) -> Any:
        self.write(_generated_label([template.node], set(), ""))
        return generate(scheduling, template, *rest)

    def around_call(self, write_call: Any, *arguments: Any, **options: Any) -> None:
        write_call(*arguments, **options)
        self.write(None)

    def around_extern(self, write_call: Any, scheduler: Any, node: Any) -> None:
        self.write(_extern_label(node.node) if node.node else None)
        self.around_call(write_call, scheduler, node)


def mark_kernels(device: torch.device) -> None:
    """Does nothing if Inductor lacks one of the hooks, since a case can do without marks."""
    marker = _Marker()
    on_cpu = device.type == "cpu"
    comment = private_api.cpp_kernel_comment if on_cpu else private_api.triton_kernel_comment
    hooks = {
        comment: marker.before_kernel,
        private_api.write_kernel_call: marker.around_call,
        private_api.codegen_extern_call: marker.around_extern,
    }
    if all(one.exists() for one in (*hooks, private_api.make_comment, private_api.inductor_state)):
        for name, hook in hooks.items():
            name.patch(hook)  # type: ignore[arg-type]
        # A GPU's templates, such as FlexAttention's, get the same comment as its other kernels.
        if on_cpu and private_api.cpp_template.exists():
            private_api.cpp_template.patch(marker.before_template)
