"""The kinds of work that a case can time, by the name of their mode."""

from torchgauge.tasks import decode, forward, generate, prefill
from torchgauge.tasks.task import Task

TASKS: dict[str, type[Task]] = {
    "forward": forward.Forward,
    "generate": generate.Generate,
    "prefill": prefill.Prefill,
    "decode": decode.Decode,
}
