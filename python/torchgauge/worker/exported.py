"""Runs a model's forward as the graph that `torch.export` gives, with no compiler."""

import functools
import time
from collections import Counter
from typing import Any

import torch

from torchgauge.messages import Tracing


class ExportedForward:
    def __init__(self, model: Any) -> None:
        self.calls = 0
        self.graph: Any = None
        original = model.forward

        @functools.wraps(original)
        def forward(*arguments: Any, **options: Any) -> Any:
            if self.graph is None:
                started, model.forward = time.perf_counter(), original
                self.graph = torch.export.export(model, arguments, options, strict=False).module()
                self.export_s, model.forward = time.perf_counter() - started, forward
            self.calls += 1
            return self.graph(*arguments, **options)

        model.forward = forward

    def counters(self) -> Counter[str]:
        return Counter(compiled_calls=self.calls, compilations=int(self.graph is not None))

    def report(self) -> Tracing:
        calls = sum(node.op == "call_function" for node in self.graph.graph.nodes)
        whole = dict.fromkeys(("graph_breaks", "unique_graph_breaks", "fallbacks_to_eager"), 0)
        return {
            "counts": whole | {"graphs": 1, "calls_captured": calls},
            "compile_s": self.export_s,
            "stage_s": {"export": self.export_s},
        }
