"""`plan`, against transformers' parameters and PyTorch's own cost models."""

import json
import os
import subprocess
import sys

import pytest
import torch
import yaml
from torch.distributed.tensor._collective_utils import MeshTopoInfo, allgather_cost, allreduce_cost
from transformers import AutoConfig, AutoModelForCausalLM, WhisperForConditionalGeneration

from architectures import SIZES, WITH_CPP_MODEL, WITHOUT_CPP_MODEL
from checkpoints import parsed_config
from program import PUBLIC_CONFIGS, QUICK, ROOT
from python_tools import model_files

GIB = 2**30
ALL = WITH_CPP_MODEL | WITHOUT_CPP_MODEL
# Its plan gathers the queries, keys and values.
PHI3 = SIZES | {"model_type": "phi3", "pad_token_id": 0}


def suite(gauge, configs):
    models = [
        {"name": name, "config": config, "weights": "random"} for name, config in configs.items()
    ]
    (gauge.folder / "suite.yaml").write_text(json.dumps({"models": models}))
    return "suite.yaml"


def parameters(config):
    with torch.device("meta"):
        is_whisper = config.model_type == "whisper"
        build = WhisperForConditionalGeneration if is_whisper else AutoModelForCausalLM.from_config
        return build(config).num_parameters()


def test_every_architecture_has_its_parameters_and_the_flops_that_run_expects(gauge):
    shape = {"batch_size": 3, "prompt_tokens": 20, "new_tokens": 5, "mode": "forward,generate"}
    shape["device"] = "cpu"
    cases = gauge.json("plan", suite(gauge, ALL), hardware="h100", tensor_parallel=1, **shape)[
        "cases"
    ]
    assert len(cases) == 2 * len(ALL)
    for case in cases:
        assert case["parameters"] == parameters(parsed_config(ALL[case["model"]]))

    # A run has the demand too, by torchgauge's own arithmetic.
    some = {name: WITH_CPP_MODEL[name] for name in ("gemma2", "gpt2", "gpt_oss", "whisper")}
    results = gauge.results(suite(gauge, some), backend="eager", **shape)
    for case, result in zip((one for one in cases if one["model"] in some), results, strict=True):
        for name in ("prefill_flops", "decode_flops"):
            # PyTorch also counts the product that makes RoPE's angles.
            assert (case[name] or 0) == pytest.approx(result["demand"][name] or 0, rel=2e-4)
        assert case["degrees"][0]["memory"] == result["ledger"]["planned"]


@pytest.mark.slow
@pytest.mark.skipif(not PUBLIC_CONFIGS.exists(), reason="the public sample files are not here")
def test_published_configs_are_right_to_the_parameter(gauge):
    models = sorted(PUBLIC_CONFIGS.iterdir())
    flags = {"model": ",".join(map(str, models)), "hardware": "a100", "mode": "forward"}
    cases = gauge.json("plan", tensor_parallel=1, **flags)["cases"]
    assert len(cases) >= 15
    for model, case in zip(models, cases, strict=True):
        config = AutoConfig.from_pretrained(model)
        assert case["parameters"] == parameters(config), model.name
        text = config.text_config if config.model_type == "gemma3" else config
        assert case["loaded_parameters"] == parameters(text), model.name
        assert case["degrees"][0]["memory"]["weight_bytes"] == 4 * case["loaded_parameters"]


def test_tensor_parallelism_divides_the_model_and_is_priced_by_pytorch(gauge):
    profile = yaml.safe_load((ROOT / "hardware/h200.yaml").read_text()) | {"devices_per_node": 2}
    (gauge.folder / "two.yaml").write_text(yaml.dump(profile))
    models = suite(gauge, {"llama": ALL["llama"], "gpt2": ALL["gpt2"], "phi3": PHI3})
    flags = {"hardware": "two.yaml", "tensor_parallel": "1,2,4,3", "dtype": "bfloat16"}
    llama, gpt2, phi3 = gauge.json("plan", models, **flags)["cases"]
    one, two, four, three = llama["degrees"]
    assert (one["prefill_communication_ms"], one["decode_communication_ms"]) == (0, 0)
    assert "do not divide its 4 query and 2 key heads" in three["obstacle"]
    assert "no tensor-parallel plan" in gpt2["degrees"][1]["obstacle"]
    assert len({one["memory"]["cache_bytes"] for one in phi3["degrees"]}) == 1

    rates = [profile[f"{link}_gb_per_s"] * 1e9 / GIB for link in ("link", "network")]
    mesh = MeshTopoInfo(None, [2, 2], rates, [0.6, 2.7])

    def milliseconds(cost, entries, degree):
        across = cost(entries / GIB, mesh, 1) if degree == 4 else 0
        return (cost(2 * entries / GIB, mesh, 0) + across) / 1000

    whole = 384 * 128 + 5 * 128  # The embedding and the norms.
    keys = 2 * 2 * 128 * 64
    for placing in (two, four):
        degree = placing["tensor_parallel"]
        own = whole + keys / 2 + (llama["parameters"] - whole - keys) / degree
        assert placing["memory"]["weight_bytes"] == 2 * own
        assert placing["memory"]["cache_bytes"] == one["memory"]["cache_bytes"] / 2
        for rows, field in ((128, "prefill_communication_ms"), (1, "decode_communication_ms")):
            # After attention and after the MLP in each layer, and the logits at the end.
            expected = 2 * 2 * milliseconds(allreduce_cost, rows * 128, degree)
            expected += milliseconds(allgather_cost, 384, degree)
            assert placing[field] == pytest.approx(expected)


def test_an_all_to_all_cost_is_used_where_torch_has_one(gauge):
    def plan(*source):
        (gauge.folder / "sitecustomize.py").write_text(
            "import sys\nif sys.argv[-1] == 'costs':\n"
            "    from torch.distributed.tensor import _collective_utils as costs\n"
            + "".join(f"    {line}\n" for line in source)
        )
        flags = {"hardware": "mi300x", "tensor_parallel": 2, "format": "markdown"}
        return gauge("plan", suite(gauge, {"experts": ALL["gpt_oss"]}), **flags)[0]

    gauge.env["PYTHONPATH"] = str(gauge.folder)
    assert "has no all-to-all cost" in plan("vars(costs).pop('all_to_all_cost', None)")
    priced = plan("costs.all_to_all_cost = lambda gib, mesh, dim: 1e6")
    assert "all-to-all" not in priced
    assert "| 4000 |" in priced  # There and back in two layers.


def test_this_machine_is_measured_and_a_bad_model_leaves_the_others_planned(gauge, tiny):
    gauge.env["TORCHGAUGE_CACHE"] = str(gauge.folder / "cache")
    flags = {"model": f"{tiny('llama')},./absent", "device": "cpu", "tensor_parallel": "1,2"}
    flags["max_disturbance"] = QUICK["max_disturbance"]
    good, bad = gauge.json("plan", code=1, **flags)["cases"]
    assert "absent/config.json" in bad["error"]
    (result,) = gauge.results(model=tiny("llama"), device="cpu", backend="eager", mode="generate")
    assert good["hardware"]["limits"] == result["limits"]
    alone, paired = good["degrees"]
    assert alone["fits"]
    assert paired["memory_bytes"] < alone["memory_bytes"]
    assert (paired["decode_communication_ms"], paired["tpot_ms"]) == (None, None)


def test_bad_flags_are_refused(gauge, plain):
    assert 'did you mean "h100"?' in gauge("plan", model=plain, hardware="h1000", code=2)[1]
    assert "--tensor-parallel" in gauge("plan", model=plain, tensor_parallel=0, code=2)[1]
    assert "card.yaml" in gauge("plan", model=plain, hardware="card.yaml", code=2)[1]


def test_each_model_is_printed_as_it_ends(gauge):
    configs = {
        "first": WITH_CPP_MODEL["llama"],
        "second": WITH_CPP_MODEL["qwen2"],
        "third": WITH_CPP_MODEL["gpt2"],
    }
    with gauge.start("plan", suite(gauge, configs), hardware="h100") as process:
        # Unbuffered, to get just what has been written so far.
        early = os.read(process.stdout.fileno(), 1 << 16).decode()
        rest = process.communicate()[0]
    assert ("first eager" in early, "third eager" in early, "third eager" in rest) == (
        True,
        False,
        True,
    )
    assert (early + rest).count("Planned, not measured") == (early + rest).count("GB/s") == 1


def test_experts_that_transformers_fills_with_zeros_take_no_memory():
    config = {"model_type": "llama4_text", "num_hidden_layers": 1, "hidden_size": 4096}
    config |= {"intermediate_size": 8192, "num_local_experts": 16}
    files = model_files(config)
    script = "from torchgauge.modeling.model import skeleton\n"
    script += f"skeleton({files}, 'cpu')\n"
    script += "print(open('/proc/self/status').read().split('VmHWM:')[1].split()[0])"
    peak_kib = subprocess.check_output([sys.executable, "-c", script], cwd=ROOT / "python")
    expert_bytes = 16 * 4096 * 2 * 8192 * 4
    assert 1024 * int(peak_kib) < expert_bytes / 2
