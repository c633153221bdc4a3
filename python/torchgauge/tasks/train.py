"""Forward, backward and the optimizer's step, always from the checkpoint's weights."""

import torch

from torchgauge.tasks.task import Task
from torchgauge.timing.backend import Backend, Tensors
from torchgauge.timing.run import Run
from torchgauge.training.step import Step


class Train(Task):
    uses_kv_cache = False
    gives_logits = False

    def __init__(self, backend: Backend, new_tokens: int) -> None:
        super().__init__(backend, new_tokens)
        self.step = Step(backend.module_call(), backend.request, backend.device)

    def inputs(self) -> Tensors:
        return self.step.call.inputs()

    def setup(self) -> None:
        self.backend.compile_training(self.step)

    def reset(self, run: Run) -> None:
        self.step.restore()
        torch.compiler.cudagraph_mark_step_begin()

    def perform(self, run: Run) -> Tensors:
        return self.run(run)  # Only the step's forward pass is under autocast.

    def run(self, run: Run) -> Tensors:
        with run.timed():
            loss = self.step.run(run.mark)
        return {"checksum": loss} | (
            {"loss": loss} | self.step.outputs() if run.keep_outputs else {}
        )
