"""The kinds of work that a case can time, by the name of their mode."""

from torchgauge.tasks import call_module, decode, forward, generate, prefill, train
from torchgauge.tasks.task import Task
from torchgauge.timing.backend import Backend

TASKS: dict[str, type[Task]] = {
    "forward": forward.Forward,
    "generate": generate.Generate,
    "prefill": prefill.Prefill,
    "decode": decode.Decode,
    "train": train.Train,
}


def task_of(backend: Backend) -> Task:
    request = backend.request
    is_own_forward = request["model"]["function"] and request["mode"] == "forward"
    kind = call_module.CallModule if is_own_forward else TASKS[request["mode"]]
    return kind(backend, request["new_tokens"])
