"""`new_tokens` greedy steps from a KV cache that holds the prompt. No run holds a prefill."""

import torch

from torchgauge.modeling.model import autocast
from torchgauge.tasks.task import Task
from torchgauge.timing.backend import Tensors
from torchgauge.timing.run import Run


class Decode(Task):
    def passes(self) -> list[int]:
        return super().passes() + [1] * self.new_tokens

    def setup(self) -> None:
        untimed = Run(self.backend.device, keep_outputs=True)
        self.backend.clear_cache(checked=True)
        with autocast(self.backend.request["model"], self.backend.device):
            self.prefilled = self.backend.greedy(self.prompt, 0, 1, untimed, lambda: None)
        self.depth = self.passes()[0]
        self.rewind = self.backend.hold_cache(self.depth)

    def reset(self, run: Run) -> None:
        self.rewind()

    def run(self, run: Run) -> Tensors:
        run.note_memory("after_prefill")
        # The prefill chose the first of the new tokens.
        token, steps = self.prefilled["tokens"], min(self.new_tokens, run.max_new_tokens - 1)
        decoded = self.backend.greedy(token, self.depth, steps, run, lambda: None)
        run.note_memory("after_decode")
        # With the prefill's position first, they are what `generate` gives for one more token.
        return {name: torch.cat([self.prefilled[name], one], 1) for name, one in decoded.items()}
