"""A case's fixed work. Timing, checking and memory all go through `run`."""

from abc import ABC, abstractmethod

from torchgauge.modeling.model import autocast
from torchgauge.timing.backend import Backend, Tensors
from torchgauge.timing.run import Run


class Task(ABC):
    uses_kv_cache = True
    gives_logits = True  # If not, a run gives a `checksum`, and if asked any named tensors.

    def __init__(self, backend: Backend, new_tokens: int) -> None:
        self.backend, self.prompt, self.new_tokens = backend, backend.prompt, new_tokens

    def passes(self) -> list[int]:
        """How many tokens of a row go into each call of the model, in `setup` and then one run."""
        return [self.backend.decoder_prompt(self.prompt).shape[1]]

    def inputs(self) -> Tensors:
        return {"input_ids": self.prompt, **self.backend.inputs}

    def setup(self) -> None:  # noqa: B027
        """Once, untimed, before the first run."""

    def reset(self, run: Run) -> None:
        """Untimed, before each run."""
        if self.uses_kv_cache:
            self.backend.clear_cache(checked=run.keep_outputs)

    def perform(self, run: Run) -> Tensors:
        with autocast(self.backend.request["model"], self.backend.device):
            return self.run(run)

    @abstractmethod
    def run(self, run: Run) -> Tensors:
        """Gives `tokens` [batch, steps], and if asked `logits` [batch, steps, vocabulary]."""
