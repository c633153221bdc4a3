"""A backend over exported graphs, whichever runtime runs them."""

from abc import abstractmethod
from collections import Counter
from typing import Any

import torch

from torchgauge.timing.backend import Backend


class Program(Backend):
    """The request's `packages` are any encoder, and then one graph, or prefill and decode."""

    @abstractmethod
    def call(self, package: int, tensors: list[torch.Tensor], *state: list[Any]) -> list[Any]:
        """`state` is in the runtime's own arrays, as are all results but the logits."""

    def empty_cache(self) -> list[Any]:
        return [
            self.prompt.new_zeros(
                len(self.prompt), one["heads"], self.capacity, size, dtype=self.dtype
            )
            for one in self.request["packages"][-1]["cache"]
            for size in (one["key_size"], one["value_size"])
        ]

    def prepare(self, capacity: int) -> None:
        self.capacity, self.calls = capacity, 0
        self.encoded: list[Any] = []
        self.cache = self.empty_cache()

    def encode(self) -> None:
        if self.inputs:
            names = [one["name"] for one in self.request["dimensions"]["inputs"]]
            self.encoded = self.call(0, [self.inputs[name] for name in names])

    def forward(self, input_ids: torch.Tensor) -> Any:
        self.encode()
        self.calls += 1
        return self.call(-1, [input_ids], self.encoded)[0]

    def step(self, input_ids: torch.Tensor, positions: torch.Tensor, depth: int) -> Any:
        self.calls += 1
        package = -1 if depth else 1 if self.inputs else 0
        logits, *self.cache = self.call(package, [input_ids, positions], self.cache, self.encoded)
        return logits

    def clear_cache(self, checked: bool) -> None:
        self.cache = []  # So that two are never held.
        self.cache = self.empty_cache()

    def counters(self) -> Counter[str]:
        return Counter(compiled_calls=self.calls)
