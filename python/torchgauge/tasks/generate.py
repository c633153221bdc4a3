"""Greedy decoding of exactly `new_tokens` tokens, from an empty KV cache."""

from torchgauge.tasks.task import Task
from torchgauge.timing.backend import Tensors
from torchgauge.timing.run import Run


class Generate(Task):
    def passes(self) -> list[int]:
        return super().passes() + [1] * (self.new_tokens - 1)  # The last token is never fed back.

    def run(self, run: Run) -> Tensors:
        def at_first_token() -> None:
            run.mark("ttft")
            run.note_memory("after_prefill")

        new_tokens = min(self.new_tokens, run.max_new_tokens)
        outputs = self.backend.generate(self.prompt, new_tokens, run, at_first_token)
        if new_tokens == 1:
            run.times["ttft_ms"] = run.times["latency_ms"]
        run.note_memory("after_decode")
        return outputs
