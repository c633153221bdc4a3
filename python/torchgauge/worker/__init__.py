"""The worker of the `transformers` and `inductor` backends, and the `transformers` reference."""

import time

import torch

from torchgauge.modeling import keys, model, private_api
from torchgauge.modeling.device import prepare as prepare_device
from torchgauge.protocol import Message
from torchgauge.timing import device, measure
from torchgauge.worker import model_shape, prepare, reference
from torchgauge.worker.workload import ModelWorkload

ON_FILES = {
    "try_keys": keys.try_keys,
    "inspect": prepare.inspect,
    "describe": model_shape.describe,
    "write_weights": prepare.write_weights,
    "score": reference.score,
}

_loaded: list[ModelWorkload] = []


def _load(request: Message) -> Message:
    place = prepare_device(request)
    started = time.perf_counter()
    loaded = model.load(request["model"], place)
    device.settle(loaded, place)
    load_s = time.perf_counter() - started
    _loaded.append(ModelWorkload(request, loaded, place))
    return {
        "load_s": load_s,
        "device_bytes": _loaded[-1].device_bytes(),
        "patches": private_api.patches,
    }


@torch.no_grad()
def handle(request: Message) -> Message:
    operation = request["op"]
    if operation == "hello":
        return {}
    if operation == "load":
        return _load(request)
    if operation in ON_FILES:
        return ON_FILES[operation](request)
    return measure.OPERATIONS[operation](_loaded[-1], request)
