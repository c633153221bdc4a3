"""The time of each token."""

import pytest

from program import value

STALLS = """
import time
from transformers.models.llama.modeling_llama import LlamaModel
forward = LlamaModel.forward
def stalls(self, *arguments, **options):
    if options.get("position_ids") is not None and options["position_ids"][0, 0] == 14:
        time.sleep(0.2)
    return forward(self, *arguments, **options)
LlamaModel.forward = stalls
"""
CASE = {"prompt_tokens": 12, "new_tokens": 6, "steps": "time"}


@pytest.mark.parametrize(("mode", "steps"), [("generate", 5), ("decode", 6), ("prefill", 0)])
def test_each_decode_step_has_its_time_and_none_has_the_prefills(gauge, plain, mode, steps):
    gauge.plant("slow", "eager")  # A prefill takes 60 ms more, and a decode step 20.
    (result,) = gauge.results(model=plain, backend="eager", mode=mode, **CASE)
    assert [point["position"] for point in result["token_times"]] == list(range(12, 12 + steps))
    assert all(20 < point["median_ms"] < 60 for point in result["token_times"])
    assert (result["metrics"]["itl_p50_ms"] is None) == (steps == 0)
    assert gauge.json("report")["results"][0]["token_times"] == result["token_times"]


def test_a_stall_shows_at_its_position_and_in_the_tail_alone(gauge, plain):
    gauge.patch_python_workers(STALLS)
    (result,) = gauge.results(model=plain, backend="transformers", mode="generate", **CASE)
    assert [one["position"] for one in result["token_times"] if one["median_ms"] > 200] == [14]
    assert value(result, "itl_p50_ms") < 200 < value(result, "itl_p99_ms")
