"""The worker of the `transformers` and `inductor` backends, and the `transformers` reference."""

from collections.abc import Mapping

import torch

from torchgauge import forks
from torchgauge.diagnosis import search
from torchgauge.messages import Load, Request
from torchgauge.modeling import keys
from torchgauge.timing.measure import Worker
from torchgauge.worker import (
    model_shape,
    own_module,
    prepare,
    quantized,
    reference,
    tensor_reference,
)
from torchgauge.worker.backend import Transformers
from torchgauge.worker.module import ModuleBackend


def backend_for(request: Load, device: torch.device) -> ModuleBackend:
    return (own_module.OwnModule if request["model"]["function"] else Transformers)(request, device)


_worker = Worker(backend_for)
_tensors = tensor_reference.Reference(backend_for)


@torch.no_grad()
def handle(request: Request) -> Mapping[str, object] | None:
    if request["op"] == "fork":
        return forks.fork()
    if request["op"] == "try_keys":
        return keys.try_keys(request)
    if request["op"] == "inspect":
        return prepare.inspect(request)
    if request["op"] == "describe":
        return model_shape.describe(request)
    if request["op"] == "write_weights":
        is_own = request["model"]["function"]
        return own_module.write_weights(request) if is_own else prepare.write_weights(request)
    if request["op"] == "write_quantized":
        return quantized.write(request)
    if request["op"] == "score_quality":
        return quantized.score_quality(request)
    if request["op"] == "score":
        return reference.score(request)
    if request["op"] == "score_tensors":
        return _tensors.score(request)
    if request["op"] == "sample_modules":
        return search.sample_modules(request, backend_for)
    if request["op"] == "diagnose":
        return search.diagnose(request, backend_for)
    return _worker.handle(request)
