"""A backend over an `nn.Module`, as it is or under `torch.compile`."""

import functools
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from typing import Any
from unittest import mock

import torch
from transformers import AttentionInterface

from torchgauge.messages import Tracing
from torchgauge.modeling.experts import ExpertWatch
from torchgauge.modeling.module_scopes import module_scopes
from torchgauge.protocol import UsageError
from torchgauge.timing.backend import Backend
from torchgauge.timing.ranges import MODULE, trace_range
from torchgauge.training.step import Step
from torchgauge.worker import dynamo, marked_graphs
from torchgauge.worker.exported import ExportedForward
from torchgauge.worker.regional import CacheNumbers


@contextmanager
def _flex_ranges() -> Iterator[None]:
    """The kernel that transformers compiles has no name in a profile."""
    attend = AttentionInterface()["flex_attention"]

    def named(*arguments: Any, **options: Any) -> Any:
        with trace_range("torchgauge|kernel|flex_attention|||"):
            return attend(*arguments, **options)

    AttentionInterface.register("flex_attention", named)
    try:
        yield
    finally:
        AttentionInterface.register("flex_attention", attend)


class ModuleBackend(Backend):
    model: Any
    compiled: dynamo.Compiled | ExportedForward | None = None

    @functools.cached_property
    def cache_numbers(self) -> CacheNumbers:
        return {}

    @property
    def compiles_its_attention(self) -> bool:
        """As transformers does with FlexAttention, which has no other fast way."""
        return self.request["model"]["attention"] == "flex"

    def prepare(self, capacity: int) -> None:
        if self.request["compiler"] == "export":
            self.compiled = ExportedForward(self.model)
        elif self.request["compiler"]:
            self.compiled = dynamo.Compiled(
                self.model, self.request, self.device, self.cache_numbers
            )

    def compile_training(self, step: Step) -> None:
        if isinstance(self.compiled, dynamo.Compiled):
            self.compiled.add_training(step)

    def counters(self) -> Counter[str]:
        if self.compiled:
            return self.compiled.counters()
        if self.compiles_its_attention:
            return Counter(compilations=dynamo.graphs_compiled())
        if dynamo.graphs_compiled() > 0:
            raise UsageError("a part of the model was compiled, so its time is not that of eager")
        return Counter()

    def watching_experts(
        self, note: Callable[[torch.Tensor], object]
    ) -> AbstractContextManager[object]:
        if isinstance(self.compiled, dynamo.Compiled):
            return mock.patch.object(self.compiled, "note_experts", note)
        # Under a mode, the attention would be compiled again.
        return nullcontext() if self.compiles_its_attention else ExpertWatch(note)

    @contextmanager
    def profiled(self) -> Iterator[None]:
        with ExitStack() as ranges:
            if isinstance(self.compiled, dynamo.Compiled):
                ranges.enter_context(self.compiled.profiled(self.model))
            elif not self.compiled:
                ranges.enter_context(module_scopes(self.model, trace_range, MODULE))
                if self.compiles_its_attention:
                    ranges.enter_context(_flex_ranges())
            yield

    def kernel_code(self) -> dict[str, str]:
        return marked_graphs.kernel_code() if self.request["compiler"] == "inductor" else {}

    def tracing(self) -> Tracing | None:
        return self.compiled.report() if self.compiled else None
