"""Planned memory beside measured, and what compiling costs."""

import pytest

from documents import case, night, nights, store
from program import DEVICE, value

MIB = 2**20
on_the_host = pytest.mark.skipif(DEVICE != "cpu", reason="it is about host memory")
# 33 million parameters, so that the weights stand out from the libraries' pages.
WIDE = {"model_type": "llama", "vocab_size": 8192, "hidden_size": 1024, "num_hidden_layers": 1}
WIDE |= {"intermediate_size": 4096, "num_attention_heads": 8, "num_key_value_heads": 8}
CASE = {"name": "wide", "config": WIDE, "weights": "random", "new_tokens": 4}


def by_stage(result, field):
    return {entry["stage"]: entry[field] for entry in result["ledger"]["stages"]}


@on_the_host
def test_the_plan_explains_what_a_worker_gains(gauge):
    forward, generate = gauge.results(backend="eager", prompt_tokens=1024, **CASE)
    assert list(by_stage(forward, "stage")) == ["start", "load", "prefill", "peak"]
    assert list(by_stage(generate, "stage")) == ["start", "load", "prefill", "decode", "peak"]
    assert forward["ledger"]["planned"]["logit_bytes"] == 32 * MIB
    assert generate["ledger"]["planned"]["cache_bytes"] == 4 * 2 * 1027 * 1024
    for result in (forward, generate):
        weights = result["ledger"]["planned"]["weight_bytes"]
        assert weights == pytest.approx(128 * MIB, rel=0.001)
        mapped = by_stage(result, "file_bytes")
        assert mapped["load"] - mapped["start"] == pytest.approx(weights, abs=48 * MIB)
        assert abs(by_stage(result, "remainder_bytes")["load"]) < 48 * MIB
        assert by_stage(result, "measured_bytes")["peak"] == value(result, "peak_host_bytes")
        planned = value(result, "planned_peak_bytes")
        assert value(result, "peak_host_bytes") == pytest.approx(planned, abs=128 * MIB)
        start = by_stage(result, "measured_bytes")["start"]
        assert result["predicted"]["memory_bytes"] == planned - start
    assert "planned: weights 128 MiB, cache 8 MiB" in gauge("report", format="memory")[0]


@on_the_host
def test_a_planted_leak_is_the_remainder(gauge, llama3):
    def run(fault):
        gauge.plant(fault, "eager")
        return gauge.results(model=llama3, mode="generate", backend="eager")[0]

    usual, leaking = run("none"), run("leak")
    more = value(leaking, "unexplained_bytes") - value(usual, "unexplained_bytes")
    assert more == pytest.approx(500e6, rel=0.05)
    anonymous = by_stage(leaking, "anonymous_bytes")
    assert anonymous["prefill"] - anonymous["load"] == pytest.approx(500e6, rel=0.1)
    assert not any("unexplained" in warning for warning in usual["warnings"])
    (warning,) = (warning for warning in leaking["warnings"] if "unexplained" in warning)
    assert "most of it is there after prefill" in warning


def test_the_roofline_is_stored_beside_the_times(gauge, llama3):
    (result,) = gauge.results(model=llama3, mode="generate", backend="eager")
    demand, limits, predicted = result["demand"], result["limits"], result["predicted"]
    for phase, metric in (("prefill", "ttft_ms"), ("decode", "tpot_ms")):
        computing = demand[f"{phase}_flops"] / limits["flops_per_s"]
        reading = demand[f"{phase}_bytes"] / limits["bytes_per_s"]
        assert predicted[metric] == pytest.approx(1000 * max(computing, reading))
    assert predicted["latency_ms"] == pytest.approx(
        predicted["ttft_ms"] + 31 * predicted["tpot_ms"]
    )


@on_the_host
def test_run_warns_before_a_case_that_will_not_fit(gauge, llama3):
    gauge.stand_in_gpu("cuda", STAND_IN_MEMORY=str(2**30 + 16 * MIB))
    flags = {"model": llama3, "backend": "eager", "mode": "forward", "device": "cuda"}
    flags |= {"prompt_tokens": 256, "max_time": 0, "min_launches": 2, "max_disturbance": 100}
    assert "expected to fit" not in gauge("run", batch_size=1, **flags)[1]
    _, progress = gauge("run", batch_size=16, **flags)
    assert progress.index("eager: it is not expected to fit") < progress.index("sampling")
    (result,) = gauge.json("report")["results"]
    assert "and cuda has 1.02 GiB" in result["warnings"][0]


COSTS = ["export_s", "lower_s", "build_s", "peak_host_bytes", "peak_device_bytes"]


@pytest.mark.parametrize("metric", [f"compile_{name}" for name in COSTS])
def test_a_compiles_cost_is_gated(gauge, metric):
    store(gauge, nights({"m": [100] * 30 + [120] * 4}, metric=metric))
    assert [one["metric"] for one in gauge.json("regressions", code=1)["changes"]] == [metric]


def test_a_compile_that_a_cache_may_have_helped_is_not_compared(gauge):
    def helped(peak):
        return [case(compile_peak_host_bytes=peak) | {"compile_cache": "miss"}]

    store(gauge, [night(day, helped(100 if day < 30 else 200)) for day in range(35)])
    assert gauge.json("regressions")["changes"] == []
