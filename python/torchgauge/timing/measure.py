"""The requests that run a loaded workload."""

import hashlib
from functools import partial
from statistics import fmean
from unittest import mock

import torch
from safetensors.torch import save_file

from torchgauge.modeling import experts
from torchgauge.modeling.device import numerics
from torchgauge.protocol import Message
from torchgauge.timing import cores, device
from torchgauge.timing.workload import Outcome, Workload


def _run(workload: Workload, runs: int, keep_logits: bool) -> tuple[list[Outcome], Message]:
    """The outcomes, and the evidence for them."""
    before = workload.counts()
    outcomes = [workload.run(keep_logits) for _ in range(runs)]
    chosen = {hashlib.sha256(one.tokens.numpy().tobytes()).hexdigest(): one for one in outcomes}
    return outcomes, {
        "token_digests": sorted(chosen),
        "tokens": {digest: one.tokens.flatten().tolist() for digest, one in chosen.items()},
        **{name: count - before[name] for name, count in workload.counts().items()},
        "numerics": numerics(workload.device),
        "tracing": workload.tracing(),
    }


def sample(workload: Workload, request: Message) -> Message:
    cores.move_to(request.get("core"))
    outcomes, evidence = _run(workload, request["iterations"], keep_logits=False)
    return {
        "latency_ms": fmean(one.latency_ms for one in outcomes),
        "ttft_ms": fmean(one.ttft_ms or 0 for one in outcomes) if workload.generates else None,
        "wall_ms": fmean(one.wall_ms or 0 for one in outcomes) or None,
        "core": cores.current(),
        "evidence": evidence,
    }


def capture(workload: Workload, request: Message) -> Message:
    choices: list[torch.Tensor] = []
    # A recorded graph writes over its outputs, so each is copied at once.
    with workload.watching_experts(lambda indices: choices.append(indices.to("cpu", copy=True))):
        (outcome,), evidence = _run(workload, 1, keep_logits=True)
    batch, prompt_tokens = workload.input_ids.shape
    decoded = [1] * (workload.new_tokens - 1) if workload.generates else []
    chosen = experts.by_position(choices, batch, [prompt_tokens, *decoded])
    if chosen is not None and request.get("experts"):
        save_file({"experts": chosen}, request["experts"])
    assert outcome.logits is not None
    tensors = {"input_ids": workload.input_ids, "logits": outcome.logits.cpu().float()}
    if workload.generates:
        tensors["tokens"] = outcome.tokens
    for name, tensor in workload.inputs.items():
        tensors[name] = tensor.float() if tensor.is_floating_point() else tensor
    save_file({name: one.cpu().contiguous() for name, one in tensors.items()}, request["output"])
    return evidence


def memory(workload: Workload, request: Message) -> Message:
    if not request["stages"]:
        return device.peaks(workload.device, lambda: _run(workload, request["iterations"], False))
    held: Message = {}

    def note(moment: str) -> None:
        held[moment] = device.host_footprint() | {"device_bytes": workload.device_bytes()}

    with mock.patch.object(workload, "after_prefill", partial(note, "after_prefill")):
        workload.run()
    if workload.generates:
        note("after_decode")
    return held


def profile(workload: Workload, request: Message) -> Message:
    with torch.profiler.profile(record_shapes=True) as profiler:
        workload.run(max_new_tokens=request["max_new_tokens"])
    profiler.export_chrome_trace(request["output"])
    return {}


OPERATIONS = {"sample": sample, "capture": capture, "memory": memory, "profile": profile}
