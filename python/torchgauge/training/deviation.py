"""Sums up how far tensors are from a float64 one, a piece at a time."""

import math

import torch

from torchgauge.messages import Deviation

PIECE_ELEMENTS = 1 << 18


class Deviations:
    def __init__(self) -> None:
        self.elements, self.golden = 0, 0.0
        self.sums: dict[str, tuple[float, float]] = {}

    def add(self, golden: torch.Tensor, **others: torch.Tensor) -> "Deviations":
        golden, others = golden.flatten(), {name: one.flatten() for name, one in others.items()}
        for start in range(0, golden.numel(), PIECE_ELEMENTS):
            piece = slice(start, start + PIECE_ELEMENTS)
            right = golden[piece].double()
            self.elements += len(right)
            self.golden += float(right @ right)
            for name, other in others.items():
                error = other[piece].to(right) - right
                squares, along = self.sums.get(name, (0, 0))
                self.sums[name] = squares + float(error @ error), along + float(error @ right)
        return self

    def size(self) -> float | None:
        return math.sqrt(self.golden / self.elements) if math.isfinite(self.golden) else None

    def of(self, name: str) -> Deviation | None:
        squares, along = self.sums[name]
        if not math.isfinite(squares + along):
            return None
        along = along / math.sqrt(self.golden * self.elements) if self.golden else 0
        return {"error": math.sqrt(squares / self.elements), "along": along}
