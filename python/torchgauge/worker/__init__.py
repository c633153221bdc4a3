"""The worker of the `transformers` and `inductor` backends, and the `transformers` reference."""

from collections.abc import Mapping

import torch

from torchgauge.messages import Request
from torchgauge.modeling import keys
from torchgauge.timing.measure import Worker
from torchgauge.worker import model_shape, prepare, reference
from torchgauge.worker.backend import Transformers

_worker = Worker(Transformers)


@torch.no_grad()
def handle(request: Request) -> Mapping[str, object]:
    if request["op"] == "try_keys":
        return keys.try_keys(request)
    if request["op"] == "inspect":
        return prepare.inspect(request)
    if request["op"] == "describe":
        return model_shape.describe(request)
    if request["op"] == "write_weights":
        return prepare.write_weights(request)
    if request["op"] == "score":
        return reference.score(request)
    return _worker.handle(request)
