"""What only a real GPU can show. scripts/gpu-check runs these."""

import json
import shutil

import pytest
import torch

from architectures import WINDOW, WITH_CPP_MODEL, WITHOUT_CPP_MODEL
from checkpoints import assert_matches, load_oracle
from program import GPU, statuses, value

pytestmark = pytest.mark.skipif(GPU is None, reason="torch sees no GPU")

CASE = {"device": GPU, "batch_size": 3, "prompt_tokens": 2 * WINDOW + 3, "new_tokens": WINDOW + 4}
GRAPHS = {"graphs": {"cudagraphs": True}}
# 400 MB of weights in float32, beside which the rest of a worker's tensors are small.
WIDE = {"hidden_size": 2048, "intermediate_size": 8192, "num_hidden_layers": 2}
MIB = 2**20


@pytest.mark.parametrize("backends", ["eager,aot_inductor", "transformers,inductor"])
def test_prefill_and_decode_pass_and_decode_replays(gauge, tiny, backends):
    model = tiny("llama")
    case = CASE | {"model": model, "backend": backends, "save_outputs": "out"}
    results = gauge.results(mode="prefill", **case)
    for result in results + gauge.results(mode="decode", variants=GRAPHS, **case):
        assert_matches(load_oracle(model), result)


@pytest.mark.parametrize("architecture", WITH_CPP_MODEL | WITHOUT_CPP_MODEL)
def test_an_architecture_passes_with_and_without_graphs(gauge, tiny, architecture):
    model = tiny(architecture)
    # Experts' products wait for the host in float32, and so cannot be recorded.
    has_experts = architecture in ("gpt_oss", "mixtral")
    variants = None if has_experts else GRAPHS
    for result in gauge.results(model=model, variants=variants, save_outputs="out", **CASE):
        assert_matches(load_oracle(model), result)


def test_a_hybrid_passes_with_and_without_graphs(gauge, tiny):
    model = tiny("granitemoehybrid")
    case = CASE | {"backend": "aot_inductor,inductor", "mode": "decode", "steps": "accuracy"}
    for result in gauge.results(model=model, variants=GRAPHS, save_outputs="out", **case):
        assert_matches(load_oracle(model), result)


@pytest.mark.parametrize("scheme", ["int8_weight", "int8_dynamic", "int4_weight", "float8_weight"])
def test_a_quantised_model_passes(gauge, tiny, scheme):
    gauge.with_torchao()
    case = CASE | {"backend": "inductor,aot_inductor", "mode": "generate", "steps": "accuracy"}
    results = gauge.results(model=tiny("llama"), quantize=scheme, dtype="bfloat16", **case)
    assert statuses(results) == ["pass"] * 2


def test_experts_are_recorded_in_bfloat16(gauge, tiny):
    if GPU != "cuda" or torch.cuda.get_device_capability()[0] not in (9, 10):
        pytest.skip("this GPU's grouped product waits for the host")
    case = CASE | {"mode": "generate", "dtype": "bfloat16", "cudagraphs": True}
    assert statuses(gauge.results(model=tiny("gpt_oss"), **case)) == ["pass"] * 2


def test_a_dynamic_package_takes_a_single_token(gauge, tiny):
    case = {"device": GPU, "mode": "forward", "dtype": "bfloat16", "prompt_tokens": 1}
    assert statuses(gauge.results(model=tiny("whisper"), **case)) == ["pass"] * 2


def test_inductor_replays_one_graph_past_a_sliding_window(gauge, tiny):
    model = tiny("gemma3_text")
    case = CASE | {"backend": "inductor", "mode": "generate", "cudagraphs": True}
    (result,) = gauge.results(model=model, save_outputs="out", **case)
    assert_matches(load_oracle(model), result)
    assert value(result, "graphs") == 2
    assert value(result, "wall_ms") >= 0.99 * value(result, "latency_ms")
    assert result["metrics"]["peak_device_bytes"] is None
    assert value(result, "peak_reserved_bytes") > 0


def test_times_memory_and_telemetry_are_there(gauge, plain):
    case = {"device": GPU, "weights": "random", "config": WIDE, "mode": "generate", "cold": True}
    eager, compiled = gauge.results(model=plain, **case)
    weights = eager["demand"]["weight_bytes"]
    assert value(compiled, "compile_peak_device_bytes") <= weights
    for result in (eager, compiled):
        assert value(result, "wall_ms") >= 0.99 * value(result, "latency_ms")
        allocated, reserved, card = (
            value(result, f"peak_{kind}_bytes") for kind in ("device", "reserved", "card")
        )
        assert weights <= allocated <= weights + 300 * MIB  # BLAS has a workspace.
        assert allocated <= reserved < card
        assert result["device_name"] == torch.cuda.get_device_name()
        assert result["telemetry"]["min_core_mhz"] > 0


def test_tf32_is_off_unless_asked_for_in_timing_and_checking_alike(gauge, plain):
    case = {"model": plain, "device": GPU, "backend": "eager", "mode": "forward"}
    (exact,) = gauge.results(**case, deterministic=True)
    (rough,) = gauge.results(**case, tf32=True)
    assert exact["numerics"] == {"tf32": False, "deterministic": True}
    assert rough["numerics"] == {"tf32": True, "deterministic": False}
    assert exact["accuracy"]["max_error"] < 1e-4
    if GPU == "cuda" and torch.cuda.is_tf32_supported():
        for error in ("max_error", "reference_max_error"):
            assert rough["accuracy"][error] > 10 * exact["accuracy"][error]


def test_a_cache_past_the_cards_memory_is_oom_with_the_sizes_and_the_suite_goes_on(gauge, plain):
    model = shutil.copytree(plain, gauge.folder / "model")
    config = json.loads((model / "config.json").read_text()) | {"max_position_embeddings": 2**25}
    (model / "config.json").write_text(json.dumps(config))
    case = {"device": GPU, "backend": "eager", "mode": "generate", "prompt_tokens": 1}
    huge, small = gauge.results(
        model=model, batch_size=1024, new_tokens="16000000,2", code=1, **case
    )
    assert statuses([huge, small]) == ["OOM", "pass"]
    assert "Tried to allocate" in huge["message"]
    assert "the weights take" in huge["message"]
