"""The worker of the `transformers` and `inductor` backends, and the `transformers` reference."""

import time

import torch

from torchgauge.modeling import model
from torchgauge.modeling.device import prepare as prepare_device
from torchgauge.protocol import Message
from torchgauge.worker import anatomy, device, measure, prepare, reference
from torchgauge.worker.workload import Workload

ON_A_WORKLOAD = {
    "sample": measure.sample,
    "capture": measure.capture,
    "memory": measure.memory,
    "profile": measure.profile,
}
ON_FILES = {
    "inspect": prepare.inspect,
    "describe": anatomy.describe,
    "write_weights": prepare.write_weights,
    "score": reference.score,
}

_loaded: list[Workload] = []


def _load(request: Message) -> Message:
    place = prepare_device(request)
    started = time.perf_counter()
    loaded = model.load(request["model"], place)
    device.settle(loaded, place)
    load_s = time.perf_counter() - started
    _loaded.append(Workload(request, loaded, place))
    return {"load_s": load_s}


@torch.no_grad()
def handle(request: Message) -> Message:
    operation = request["op"]
    if operation == "hello":
        return {}
    if operation == "load":
        return _load(request)
    if operation in ON_FILES:
        return ON_FILES[operation](request)
    return ON_A_WORKLOAD[operation](_loaded[-1], request)
