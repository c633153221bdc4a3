"""Every private name of PyTorch and transformers that torchgauge uses, and every patch to them.

A name is looked up when it is used, so a rename fails only the cases that need that name.
"""

import importlib
import importlib.metadata
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass
from typing import Any
from unittest import mock

import torch

from torchgauge.protocol import PrivateApiError

patches: list[str] = []  # Those applied in this process, by dotted name.


@dataclass(frozen=True)
class Name:
    """An attribute of the module or class at `place`, or else of an `owner` of that class."""

    place: str  # As in "package.module:Class".
    name: str

    def __str__(self) -> str:
        return f"{self.place.replace(':', '.')}.{self.name}"

    def holder(self, owner: Any = None) -> Any:
        module, _, kind = self.place.partition(":")
        try:
            if owner is None:
                found = importlib.import_module(module)
                owner = getattr(found, kind, None) if kind else found
        except ModuleNotFoundError as error:
            if not f"{module}.".startswith(f"{error.name}."):
                raise  # The module is there, and broken.
        if not hasattr(owner, self.name):
            package = module.partition(".")[0]
            version = getattr(importlib.import_module(package), "__version__", None)
            raise PrivateApiError(
                f"torchgauge needs updating: it uses {self}, which {package} "
                f"{version or importlib.metadata.version(package)} does not have; this is no "
                f"fault of {package}"
            )
        return owner

    def exists(self) -> bool:
        try:
            return self.holder() is not None
        except PrivateApiError:
            return False

    def get(self, owner: Any = None) -> Any:
        return getattr(self.holder(owner), self.name)

    def set(self, value: Any, owner: Any = None) -> None:
        setattr(self.holder(owner), self.name, value)

    def __call__(self, *arguments: Any, **options: Any) -> Any:
        return self.get()(*arguments, **options)

    def patch(self, replacement: Callable[..., Any]) -> None:
        """Once in a process. `replacement` is handed the original before its arguments."""
        if str(self) not in patches:
            original = self.get()
            self.set(lambda *arguments, **options: replacement(original, *arguments, **options))
            patches.append(str(self))


FakeTensor = Name("torch._subclasses.fake_tensor", "FakeTensor")
FakeTensorMode = Name("torch._subclasses.fake_tensor", "FakeTensorMode")
TorchDispatchMode = Name("torch.utils._python_dispatch", "TorchDispatchMode")
no_dispatch = Name("torch.utils._mode_utils", "no_dispatch")
operator_schema = Name("torch._ops:OpOverload", "_schema")

inductor_settings = Name("torch._inductor.config", "get_config_copy")
list_mode_options = Name("torch._inductor", "list_mode_options")
aoti_compile_and_package = Name("torch._inductor", "aoti_compile_and_package")
aot_compile = Name("torch._inductor", "aot_compile")
package_aoti = Name("torch._inductor.package", "package_aoti")
pick_vec_isa = Name("torch._inductor.cpu_vec_isa", "pick_vec_isa")
aoti_build = Name("torch._inductor.codecache:AotCodeCompiler", "compile")
save_output_code = Name("torch._inductor.graph:GraphLowering", "save_output_code")
is_same_tensor = Name("torch._inductor.graph", "is_same_tensor")

codegen_extern_call = Name("torch._inductor.scheduler:Scheduler", "codegen_extern_call")
cpp_kernel_comment = Name("torch._inductor.codegen.cpp:CppScheduling", "codegen_comment")
cpp_template = Name(cpp_kernel_comment.place, "codegen_template")
triton_kernel_comment = Name("torch._inductor.codegen.triton:TritonScheduling", "codegen_comment")
write_kernel_call = Name(
    "torch._inductor.codegen.wrapper:PythonWrapperCodegen", "generate_kernel_call"
)
make_comment = Name(write_kernel_call.place, "make_comment")
inductor_state = Name("torch._inductor.virtualized", "V")
generated_modules = Name("torch._inductor.codecache:PyCodeCache", "modules")
do_bisect = Name("torch._inductor.compiler_bisector:CompilerBisector", "do_bisect")
RecordFunctionFast = Name("torch._C._profiler", "_RecordFunctionFast")
lookup_backend = Name("torch._dynamo", "lookup_backend")
suppress_errors = Name("torch._dynamo.config", "suppress_errors")
local_pgo = Name("torch._dynamo.config", "automatic_dynamic_local_pgo")
remote_pgo = Name("torch._dynamo.config", "automatic_dynamic_remote_pgo")
counters = Name("torch._dynamo.utils", "counters")
calculate_time_spent = Name("torch._dynamo.utils", "calculate_time_spent")
get_compilation_metrics = Name("torch._dynamo.utils", "get_compilation_metrics")
set_compilation_metrics_limit = Name("torch._dynamo.utils", "set_compilation_metrics_limit")
enable_compiled_autograd = Name("torch._dynamo.compiled_autograd", "_enable")
maybe_mark_dynamic = Name("torch._dynamo", "maybe_mark_dynamic")
graph_break_log = Name("torch._dynamo.symbolic_convert", "graph_break_log")
record_cuda_graph = Name("torch.cuda:CUDAGraph", "capture_begin")
replay_cuda_graph = Name("torch.cuda:CUDAGraph", "replay")

MeshTopoInfo = Name("torch.distributed.tensor._collective_utils", "MeshTopoInfo")
COLLECTIVE_COSTS = {
    kind: Name(MeshTopoInfo.place, f"{kind}_cost")
    for kind in ("allreduce", "allgather", "all_to_all")
}

from_config = Name("transformers:PreTrainedModel", "_from_config")
float32_modules = Name("transformers:PreTrainedModel", "_keep_in_fp32_modules_strict")
tp_plan = Name("transformers:PreTrainedModel", "_tp_plan")
has_standard_cache = Name("transformers:GenerationMixin", "_supports_default_dynamic_cache")
attention = Name("transformers:PreTrainedConfig", "_attn_implementation")
# transformers passes over the last in a config.json, but a suite that sets it means it.
ATTENTION_KEYS = ("_attn_implementation", "attn_implementation", "_attn_implementation_internal")

# It has transformers pass over the kernel packages for its own code.
is_exporting = Name("transformers.integrations.hub_kernels", "is_torchdynamo_exporting")

int4_for_cpu = Name("torchao.prototype.quantization.int4", "PrototypeInt4WeightOnlyConfig")

reset_threadpool = Name("executorch.extension.pybindings.portable_lib", "_unsafe_reset_threadpool")
check_ir_validity = Name("executorch.exir:EdgeCompileConfig", "_check_ir_validity")


def intercept(handler: Callable[[Any, Sequence[Any], dict[str, Any]], Any]) -> Any:
    """A context in which each ATen call goes to `handler(operator, args, kwargs)`."""

    class Mode(TorchDispatchMode.get()):  # type: ignore[misc]
        def __torch_dispatch__(self, operator: Any, _: Any, args: Any, kwargs: Any = None) -> Any:
            return handler(operator, args, dict(kwargs or {}))

    return Mode()


def without_kernel_packages() -> AbstractContextManager[object]:
    """Those of recurrent layers, which take neither float64 nor fake tensors."""
    if not is_exporting.exists():
        return nullcontext()
    return mock.patch.object(is_exporting.holder(), is_exporting.name, return_value=True)


@contextmanager
def on_fake_tensors() -> Iterator[None]:
    with FakeTensorMode(allow_non_fake_inputs=True), without_kernel_packages():
        yield


def allow_grouped_experts(model: Any) -> None:
    """Exports a model's experts, if it has any, as `aten::_grouped_mm` in every dtype.

    Its kernels take them all, but its shape rule admits bfloat16 alone, so transformers turns to
    an operator that is written in Python, and that no package can call.
    """
    dtypes = {weight.dtype for weight in model.parameters() if weight.dim() > 2}
    # The default is "grouped_mm" in transformers 5.17, and "auto" in 5.27.
    if not dtypes or {*model.get_experts_implementation().values()} <= {"eager", "batched_mm"}:
        return

    def rule(strict: Any, rows: Any, experts: Any, *others: Any, **options: Any) -> Any:
        return strict(rows.bfloat16(), experts.bfloat16(), *others, **options).to(rows.dtype)

    Name("transformers.integrations.moe", "_can_use_grouped_mm").patch(lambda *_: True)
    if dtypes != {torch.bfloat16}:
        Name("torch._meta_registrations", "_meta_grouped_mm_common").patch(rule)
    # Before 2.12 Inductor writes a call to a C function that libtorch lacks. As a fallback, the
    # operator is called through the dispatcher.
    if torch.__version__ < "2.12" and "torch.ops.aten._grouped_mm" not in patches:
        lowering = importlib.import_module("torch._inductor.lowering")
        lowering.make_fallback(torch.ops.aten._grouped_mm.default, lowering.require_dense)
        patches.append("torch.ops.aten._grouped_mm")
