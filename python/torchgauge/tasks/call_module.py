"""`forward` for a user's own module, whose inputs and outputs may be any tensors."""

import torch

from torchgauge.tasks.task import Task
from torchgauge.timing.backend import Tensors
from torchgauge.timing.call import named_tensors
from torchgauge.timing.run import Run


class CallModule(Task):
    uses_kv_cache = False
    gives_logits = False

    def inputs(self) -> Tensors:
        return self.backend.module_call().inputs()

    def reset(self, run: Run) -> None:
        torch.manual_seed(0)

    def run(self, run: Run) -> Tensors:
        call = self.backend.module_call()
        with run.timed():
            returned = call()
        run.note_memory("after_prefill")
        outputs = named_tensors(returned, "output")
        sizes = [torch.linalg.vector_norm(one.float()) for one in outputs.values()]
        return {"checksum": torch.tensor(sizes).sum()} | (outputs if run.keep_outputs else {})
