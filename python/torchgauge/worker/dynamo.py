"""Puts `torch.compile` on a model's forward and its training step, and counts what it does."""

import functools
import inspect
import itertools
import operator
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import Any

import torch

from torchgauge.messages import Load, Tracing
from torchgauge.modeling import inductor, kernel_marks, private_api
from torchgauge.modeling.device_peak import DevicePeak
from torchgauge.modeling.experts import TOP_K
from torchgauge.modeling.stacks import repeated_layers
from torchgauge.protocol import UsageError, progress, stage
from torchgauge.timing.call import named_tensors
from torchgauge.timing.ranges import MODULE, trace_range
from torchgauge.training.step import Step
from torchgauge.worker import marked_graphs
from torchgauge.worker.graph_breaks import BreakLog
from torchgauge.worker.regional import CacheNumbers, with_its_own_cache

# A break inside a layer has its code compiled again for each layer, and each phase.
RECOMPILE_LIMIT = 1024


def graphs_compiled() -> int:
    """By anyone in this process."""
    return int(private_api.counters.get()["stats"]["unique_graphs"])


def _keep_generated_code(folder: Path) -> None:
    """Inductor hands this hook each graph's code, from its cache too."""
    folder.mkdir(exist_ok=True)
    numbers = itertools.count()
    private_api.save_output_code.set(
        lambda code: (folder / f"graph_{next(numbers)}.py").write_text(code)
    )


def _mark_batch(inputs: Any) -> None:
    """Dynamo fixes a size of 1 in any case."""
    tensors = [one for one in named_tensors(inputs, "").values() if one.dim() > 0]
    for tensor in tensors:
        if len(tensor) == len(tensors[0]) > 1:
            private_api.maybe_mark_dynamic(tensor, 0)


def _return_experts(module: torch.fx.GraphModule) -> int:
    """Has the graph also return what each router chose, and says how many outputs that adds."""
    graph = module.graph
    routers = [
        node
        for node in graph.nodes
        if node.target in TOP_K or (node.op, node.target) == ("call_method", "topk")
    ]
    if routers:
        (output,) = graph.find_nodes(op="output")
        with graph.inserting_before(output):
            chosen = [graph.call_function(operator.getitem, (node, 1)) for node in routers]
        output.args = ((*output.args[0], *chosen),)
        module.recompile()
    return len(routers)


class Compiled:
    def __init__(
        self, model: Any, request: Load, device: torch.device, cache_numbers: CacheNumbers
    ) -> None:
        self.options = options = request["dynamo"]
        graphs = {"triton.cudagraphs": request["cudagraphs"]}
        inductor.configure(
            private_api.list_mode_options(options["mode"]) | graphs | request["inductor_configs"]
        )
        config: Any = torch.compiler.config
        config.cache_key_tag = request["cache_tag"]
        # Past the limit, or after an error, Dynamo would run the model uncompiled.
        config.recompile_limit = config.accumulated_recompile_limit = RECOMPILE_LIMIT
        config.fail_on_recompile_limit_hit = True
        private_api.suppress_errors.set(False)
        # This would have later launches compile other graphs than the first, which is checked.
        private_api.local_pgo.set(False)
        private_api.remote_pgo.set(False)
        private_api.set_compilation_metrics_limit(RECOMPILE_LIMIT**2)

        if request["code_folder"]:
            _keep_generated_code(Path(request["code_folder"]))
        self.has_kernels = request["compiler"] == "inductor"
        if self.has_kernels:
            kernel_marks.mark_kernels(device)
        self.profiled_paths: dict[int, str] = {}  # Of the modules, by id, during a profile.
        self.compiler = private_api.lookup_backend(request["compiler"])
        self.calls = 0  # Of the forward and the optimizer, that entered a compiled graph.
        self.replayed_calls = 0  # Likewise, that replayed a recorded one.
        self.recordings = self.replays = 0  # Of CUDA graphs.
        if device.type != "cpu":
            private_api.record_cuda_graph.patch(self._record)
            private_api.replay_cuda_graph.patch(self._replay)
        self.entered = False
        self.note_experts: Callable[[torch.Tensor], object] = lambda _: None
        self.device = device
        self.symbolic = False
        self.autograd_compiles = 0
        self.breaks = BreakLog()
        self.peak_device_bytes = 0
        self.backend = self._compile  # One object, or layers would not share their graphs.
        self.missed = False  # A part of this call of the forward ran uncompiled.
        if options["regional"]:
            config.allow_unspec_int_on_nn_module = True
            for layer in repeated_layers(model).values():
                numbers = cache_numbers.get(layer, set())
                layer.forward = with_its_own_cache(numbers, self._compiled(layer.forward))
        inner = model.forward if options["regional"] else self._compiled(model.forward)

        # `generate` reads the signature to learn what the model takes.
        @functools.wraps(model.forward)
        def forward(*arguments: Any, **options: Any) -> Any:
            self.entered, self.missed, self.replays = False, False, 0
            outputs = inner(*arguments, **options)
            self.calls += self.entered and not self.missed
            self.replayed_calls += self.replays > 0
            return outputs

        model.forward = forward

    def _compiled(self, function: Callable[..., Any]) -> Callable[..., Any]:
        compiled = torch.compile(
            function,
            backend=self.backend,
            fullgraph=self.options["fullgraph"],
            dynamic=self.options["dynamic"] == "all" or None,
        )
        marks_batch = self.options["dynamic"] == "batch"

        def call(*arguments: Any, **options: Any) -> Any:
            self.entered = False
            if marks_batch:
                _mark_batch((arguments, options))
            outputs = compiled(*arguments, **options)
            self.missed |= not self.entered
            return outputs

        return call

    def add_training(self, step: Step) -> None:
        """AOTAutograd gives each of the forward's graphs its backward, so the rest is left."""
        if self.options["compiled_autograd"]:
            compiler = torch.compile(backend=self._compile_autograd)
            dynamic = self.options["dynamic"] != "automatic"
            step.autograd = lambda: private_api.enable_compiled_autograd(compiler, dynamic=dynamic)
        if step.optimizer is None:
            return
        compiled = torch.compile(lambda: step.optimizer.step(), backend=self._compile)

        def update() -> None:
            self.entered = False
            compiled()
            self.calls += self.entered

        step.update = update

    def _compile_autograd(self, graph: torch.fx.GraphModule, examples: list[Any]) -> Any:
        self.autograd_compiles += 1
        return self._compile(graph, examples)

    def _record(self, record: Any, *arguments: Any, **options: Any) -> Any:
        self.recordings += 1
        return record(*arguments, **options)

    def _replay(self, replay: Any, *arguments: Any) -> Any:
        self.replays += 1
        return replay(*arguments)

    def _compile(self, graph: torch.fx.GraphModule, examples: list[Any]) -> Callable[..., Any]:
        progress(f"compiling graph {graphs_compiled()}")
        stage("lower")
        routers = _return_experts(graph)
        self.symbolic |= any(isinstance(one, torch.SymInt) for one in examples)
        with DevicePeak(self.device) as peak:
            compiled = self.compiler(graph, examples)
        stage("run")
        self.peak_device_bytes = max(self.peak_device_bytes, peak.bytes or 0)

        def enter(*inputs: Any) -> Any:
            self.entered = True
            if self.profiled_paths:
                with self._range_of_caller():
                    outputs = compiled(*inputs)
            else:
                outputs = compiled(*inputs)
            if not routers:
                return outputs
            for chosen in outputs[-routers:]:
                self.note_experts(chosen)
            return outputs[:-routers]

        return enter

    def _range_of_caller(self) -> AbstractContextManager[object]:
        """After a graph break, one graph serves many modules, and knows only what is below them."""
        frame = inspect.currentframe()
        while frame := frame and frame.f_back:
            is_a_method = frame.f_code.co_varnames[:1] == ("self",)
            if is_a_method and (caller := id(frame.f_locals.get("self"))) in self.profiled_paths:
                return trace_range(MODULE + self.profiled_paths[caller])
        return nullcontext()

    @contextmanager
    def profiled(self, model: torch.nn.Module) -> Iterator[None]:
        self.profiled_paths = {id(module): path for path, module in model.named_modules()}
        try:
            with marked_graphs.kernel_ranges() if self.has_kernels else nullcontext():
                yield
        finally:
            self.profiled_paths = {}

    def report(self) -> Tracing:
        spent, counters = private_api.calculate_time_spent(), private_api.counters.get()
        backend, kernels = spent.get("backend_compile", 0), spent.get("code_gen", 0)
        # PyTorch's harness counts the first alone, which misses a branch on a tensor's value.
        breaks = counters["graph_break"] or counters["unimplemented"]
        frames, autograd = counters["frames"], counters["compiled_autograd"]
        if self.options["compiled_autograd"] and not autograd["captures"]:
            raise UsageError("compiled autograd captured no backward pass")
        compiles = private_api.get_compilation_metrics()
        return {
            "counts": {
                "graphs": graphs_compiled(),
                "graph_breaks": sum(breaks.values()),
                "unique_graph_breaks": len(breaks),
                "recompiles": sum(bool(frame.cache_size) for frame in compiles),
                "calls_captured": counters["stats"]["calls_captured"],
                "fallbacks_to_eager": frames["total"] - frames["ok"],
                "cudagraph_skips": counters["inductor"]["cudagraph_skips"],
                "autograd_captures": autograd["captures"],
                "autograd_compiles": self.autograd_compiles,
            },
            "break_reasons": self.breaks.place(list(breaks)),
            "symbolic": self.symbolic,
            "compile_s": spent["total_wall_time"],
            "stage_s": {
                "export": spent["total_wall_time"] - backend,
                "lower": backend - kernels,
                "build": kernels,
            },
            "peak_device_bytes": self.peak_device_bytes or None,
            "cache_hit": counters["inductor"]["fxgraph_cache_hit"] > 0,
        }

    def counters(self) -> Counter[str]:
        return Counter(
            compiled_calls=self.calls,
            replayed_calls=self.replayed_calls,
            compilations=graphs_compiled() + self.recordings,
        )
