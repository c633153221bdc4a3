"""torchao's schemes, against a model that torchao itself has quantised."""

import importlib.util
import subprocess
import sys

import pytest
import torch
from safetensors.torch import load_file

from architectures import WITH_CPP_MODEL
from checkpoints import assert_matches, load_oracle
from documents import case as stored_case
from documents import night, store
from program import DEVICE, slow, statuses, value

CASE = {"mode": "generate", "prompt_tokens": 12, "new_tokens": 4, "save_outputs": "out"}
UNTIMED = CASE | {"steps": "accuracy"}
SCHEMES = ["int8_weight", "int8_dynamic", "int4_weight", "float8_weight"]
LAYER_PARAMETERS = 2 * (2 * 128 * 128 + 2 * 64 * 128 + 3 * 128 * 192)

ORACLE = """
import sys, torch
from torchao.quantization import Int8WeightOnlyConfig, quantize_
from transformers import AutoModelForCausalLM
model = AutoModelForCausalLM.from_pretrained(sys.argv[1])
quantize_(model.model, Int8WeightOnlyConfig())
for layer in model.model.modules():
    if isinstance(layer, torch.nn.Linear):
        layer.weight = torch.nn.Parameter(layer.weight.dequantize())
model.save_pretrained(sys.argv[2])
"""


@pytest.fixture
def gauge(gauge):
    gauge.with_torchao()
    return gauge


@torch.no_grad()
def test_int8_matches_torchao_and_is_set_beside_the_unquantised_model(gauge, tiny):
    model, rounded = tiny("llama"), gauge.folder / "rounded"
    subprocess.run([sys.executable, "-c", ORACLE, model, rounded], env=gauge.env, check=True)
    case = CASE | {"backend": "aot_inductor", "quantize": "none,int8_weight"}
    plain, result = gauge.results(model=model, baseline="aot_inductor", **case)
    assert_matches(load_oracle(model), plain)
    assert_matches(load_oracle(rounded), result)
    assert (result["variant"], result["accuracy"]["reference"]) == ("int8_weight", "transformers")
    assert result["baseline_samples"] == plain["samples"]
    assert plain["metrics"]["kl_divergence"] is plain["quantization"] is None

    prompt = load_file(result["outputs"])["input_ids"]
    p, q = (load_oracle(one)(prompt).logits.double().log_softmax(-1) for one in (model, rounded))
    divergence = torch.nn.functional.kl_div(q, p, log_target=True, reduction="none").sum(-1).mean()
    assert value(result, "kl_divergence") == pytest.approx(divergence.item(), rel=0.01)
    assert value(result, "top1_agreement") == (p.argmax(-1) == q.argmax(-1)).double().mean().item()

    weights = result["quantization"]["weights"]
    assert (weights["layers"], weights["parameters"]) == (14, LAYER_PARAMETERS)
    assert LAYER_PARAMETERS < weights["bytes"] < 1.05 * LAYER_PARAMETERS
    saved = 4 * LAYER_PARAMETERS - weights["bytes"]
    for size in ("weight_bytes", "decode_bytes"):
        assert plain["demand"][size] - result["demand"][size] == pytest.approx(saved)
    header, _, row = gauge("report", format="wide")[0].splitlines()[3:6]
    assert all(title in header for title in ("Speedup", "peak", "KL", "Top-1"))
    assert "int8_weight" in row


@pytest.mark.parametrize(
    ("scheme", "backend", "dtype"),
    [
        slow("int8_dynamic", "transformers", "float32"),
        *(
            slow(scheme, backend, dtype)
            for scheme in SCHEMES
            for backend in ("inductor", "aot_inductor")
            for dtype in ("float32", "bfloat16")
        ),
    ],
)
def test_a_scheme_passes(gauge, tiny, scheme, backend, dtype):
    if (scheme, dtype) == ("int4_weight", "float32") and DEVICE != "cpu":
        pytest.skip("a GPU's kernel takes bfloat16 alone")
    case = UNTIMED | {"quantize": scheme, "backend": backend, "dtype": dtype}
    (result,) = gauge.results(model=tiny("llama"), **case)
    assert (result["status"], result["warnings"]) == ("pass", [])
    assert 0 < value(result, "kl_divergence") < 0.1


def test_a_backend_that_ran_other_weights_fails_the_gate(gauge, tiny):
    gauge.patch_python_workers(
        "from torchgauge.modeling import quantization as q\n"
        "join = q.joined\n"
        "def joined(model):\n"
        "    model.model.layers[1].mlp.up_proj.scale.mul_(1.02)\n"
        "    return join(model)\n"
        "q.joined = joined"
    )
    gauge.with_torchao()
    case = UNTIMED | {"quantize": "int8_weight", "backend": "transformers"}
    assert statuses(gauge.results(model=tiny("llama"), code=1, **case)) == ["fail_accuracy"]


@pytest.mark.slow
def test_a_model_with_no_linear_layer_is_a_skip(gauge, tiny):
    case = UNTIMED | {"quantize": "int8_weight", "backend": "transformers"}
    (result,) = gauge.results(model=tiny("gpt2"), code=1, **case)
    assert (result["status"], result["message"]) == (
        "pass_due_to_skip",
        "gpt2 has no nn.Linear that int8_weight takes",
    )


@pytest.mark.slow
def test_a_weight_that_torchao_passed_over_is_never_timed_as_quantised(gauge, tiny):
    gauge.patch_python_workers("import torchao.quantization as q\nq.quantize_ = lambda *_: None")
    gauge.with_torchao()
    case = UNTIMED | {"quantize": "int8_weight", "backend": "transformers"}
    (result,) = gauge.results(model=tiny("llama"), code=1, **case)
    assert "torchao has no int8_weight for a weight of" in result["message"]


@pytest.mark.slow
def test_plan_counts_the_packed_bytes(gauge):
    config = WITH_CPP_MODEL["llama"] | {"hidden_size": 1024, "intermediate_size": 2048}
    model = {"name": "m", "config": config, "weights": "random"}
    flags = {"hardware": "h100", "tensor_parallel": 1, "mode": "decode", "dtype": "bfloat16"}
    cases = gauge.json("plan", quantize="none,int4_weight", **model, **flags)["cases"]
    plain, packed = (case["degrees"][0] for case in cases)
    saved = plain["memory"]["weight_bytes"] - packed["memory"]["weight_bytes"]
    assert saved == (2 - 0.5 - 4 / 128) * 2 * 1024 * (2 * 1024 + 2 * 512 + 3 * 2048)
    assert packed["tpot_ms"] < plain["tpot_ms"]


@pytest.mark.skipif(bool(importlib.util.find_spec("torchao")), reason="the environment has torchao")
def test_with_no_torchao_the_run_says_how_to_install_it(gauge, plain):
    del gauge.env["PYTHONPATH"]
    advice = "-m pip install 'torchao>=0.18'"
    assert advice in gauge("run", model=plain, device="cpu", quantize="int8_weight", code=3)[1]
    assert advice in gauge("doctor", code=None)[0]


@pytest.mark.parametrize(
    ("metric", "before", "after"), [("kl_divergence", 0.004, 0.006), ("top1_agreement", 0.96, 0.9)]
)
def test_history_watches_the_quality(gauge, metric, before, after):
    store(
        gauge,
        [night(day, [stored_case(**{metric: before if day < 30 else after})]) for day in range(34)],
    )
    assert [one["metric"] for one in gauge.json("regressions", code=1)["changes"]] == [metric]
