"""A workload's demand, against PyTorch's own count, and its share of the device's limits."""

import json
import os
import subprocess
import sys
import time

import pytest
import torch
from torch.utils.flop_counter import FlopCounterMode

from architectures import WITH_CPP_MODEL, WITHOUT_CPP_MODEL
from checkpoints import load_oracle
from program import BUILD, ROOT, value
from python_tools import model_files

TOKENS = 5


def describe(command, configs):
    requests = [{"op": "describe", "device": "cpu", "model": model_files(one)} for one in configs]
    lines = "".join(json.dumps(request) + "\n" for request in requests)
    replies = subprocess.run(command, input=lines, capture_output=True, text=True, check=True)
    assert '"error"' not in replies.stdout, replies.stderr[-2000:]
    return [json.loads(line)["result"] for line in replies.stdout.splitlines()]


def counted_flops(model):
    """Of the products with weights alone, since PyTorch counts attention as unmasked."""
    inputs = {"input_ids": torch.ones(1, TOKENS, dtype=torch.int64)}
    if model.config.is_encoder_decoder:
        shape = (1, model.config.num_mel_bins, 2 * model.config.max_source_positions)
        inputs = {"decoder_input_ids": inputs["input_ids"], "input_features": torch.ones(shape)}
    if model._can_set_experts_implementation():
        model.set_experts_implementation("eager")
    with FlopCounterMode(display=False) as counter:
        model(**inputs, use_cache=False)
    aten, counts = torch.ops.aten, counter.get_flop_counts()["Global"]
    return sum(counts.get(operator, 0) for operator in (aten.mm, aten.addmm, aten.convolution))


def test_every_architecture_has_the_products_that_pytorch_counts(tiny):
    native = describe([BUILD / "bin/torchgauge-worker"], WITH_CPP_MODEL.values())
    causal = {
        name: one for name, one in (WITH_CPP_MODEL | WITHOUT_CPP_MODEL).items() if name != "whisper"
    }
    in_python = describe([sys.executable, ROOT / "python/run_tool.py", "worker"], causal.values())
    native, in_python = (
        dict(zip(WITH_CPP_MODEL, native, strict=True)),
        dict(zip(causal, in_python, strict=True)),
    )
    for name, anatomy in (in_python | native).items():
        assert anatomy == in_python.get(name, anatomy), name
        model = load_oracle(tiny(name))
        met = anatomy["dense"] + anatomy["head"] + anatomy["expert"] * anatomy["experts_per_token"]
        encoder = anatomy["encoder_flops"]
        if name == "whisper":
            config = model.config
            encoder -= config.encoder_layers * 4 * config.max_source_positions**2 * config.d_model
        assert 2 * TOKENS * met + encoder == counted_flops(model), name
        text = {key: one for key, one in model.named_parameters() if "vision_tower" not in key}
        own = sum(one.numel() for key, one in text.items() if "multi_modal" not in key)
        assert anatomy["parameters"] == own, name


def test_shares_follow_from_the_demand_the_limits_and_the_times(gauge, llama3):
    forward, generate = gauge.results(model=llama3, backend="eager")
    assert forward["limits"] == generate["limits"]
    limits = forward["limits"]
    # Any machine lies within these, and a slip in a unit does not.
    assert 1e8 < limits["bytes_per_s"] < 3e13
    assert 1e8 < limits["flops_per_s"] < 1e16
    for result, prefill in ((forward, "latency_ms"), (generate, "ttft_ms")):
        rate = result["demand"]["prefill_flops"] / value(result, prefill) * 1000
        assert value(result, "matrix_rate_percent") == pytest.approx(
            100 * rate / limits["flops_per_s"]
        )
    rate = generate["demand"]["decode_bytes"] / value(generate, "tpot_ms") * 1000
    assert value(generate, "bandwidth_percent") == pytest.approx(100 * rate / limits["bytes_per_s"])
    assert forward["metrics"]["bandwidth_percent"] is None


def test_limits_are_remembered_for_a_day_and_one_that_is_passed_is_flagged(gauge, llama3):
    gauge.env["TORCHGAUGE_CACHE"] = str(gauge.folder / "cache")
    case = {"model": llama3, "backend": "eager", "mode": "generate"}
    gauge.results(**case)
    (file,) = (gauge.folder / "cache/limits").iterdir()
    low = {"bytes_per_s": 1000, "flops_per_s": 1e30}
    file.write_text(json.dumps({"limits": low}))
    (result,) = gauge.results(**case)
    assert result["limits"] == low
    (warning,) = result["warnings"]
    assert "bandwidth_percent is" in warning

    os.utime(file, (0, time.time() - 25 * 3600))
    assert gauge.results(**case)[0]["limits"] != low
