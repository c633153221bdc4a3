"""One pass over the prompt with no KV cache, and logits for every position."""

from torchgauge.tasks.task import Task
from torchgauge.timing.backend import Tensors
from torchgauge.timing.run import Run


class Forward(Task):
    uses_kv_cache = False

    def passes(self) -> list[int]:
        return [self.prompt.shape[1]]

    def run(self, run: Run) -> Tensors:
        with run.timed():
            logits = self.backend.forward(self.prompt)
        run.note_memory("after_prefill")
        return {"tokens": logits.argmax(-1)} | ({"logits": logits} if run.keep_outputs else {})
