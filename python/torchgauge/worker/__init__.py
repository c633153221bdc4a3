"""The worker of the `transformers` and `inductor` backends, and the `transformers` reference."""

import torch

from torchgauge.modeling import keys
from torchgauge.protocol import Message
from torchgauge.timing.measure import Worker
from torchgauge.worker import model_shape, prepare, reference
from torchgauge.worker.backend import Transformers

ON_FILES = {
    "try_keys": keys.try_keys,
    "inspect": prepare.inspect,
    "describe": model_shape.describe,
    "write_weights": prepare.write_weights,
    "score": reference.score,
}

_worker = Worker(Transformers)


@torch.no_grad()
def handle(request: Message) -> Message:
    return ON_FILES.get(request["op"], _worker.handle)(request)
