"""One pass over the prompt into an empty KV cache, and the last position's logits."""

from torchgauge.tasks.task import Task
from torchgauge.timing.backend import Tensors
from torchgauge.timing.run import Run


class Prefill(Task):
    def run(self, run: Run) -> Tensors:
        return self.backend.greedy(self.prompt, 0, 1, run, lambda: run.note_memory("after_prefill"))
