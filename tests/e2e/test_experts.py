"""The reference takes the experts that the backend chose, where those were near-ties."""

import shutil

import pytest
from safetensors.torch import load_file, save_file

from architectures import short_bfloat16_case
from program import share_of_limit, statuses

CASE = short_bfloat16_case("gpt_oss")


@pytest.mark.parametrize(("seeds", "least"), [(4, 4), pytest.param(80, 76, marks=pytest.mark.slow)])
def test_a_cache_fault_does_not_pass_by_chance_among_near_ties(gauge, seeds, least):
    gauge.plant("cache_shift", "eager")
    results = []
    for seed in range(seeds):
        results += gauge.results(backend="eager", seed=seed, code=None, **CASE)
    caught = statuses(results).count("fail_accuracy")
    print(f"caught in {caught} of {seeds}")
    assert caught >= least


@pytest.mark.slow
def test_right_experts_do_not_fail_by_chance(gauge):
    results = []
    case = CASE | {"backend": "aot_inductor", "baseline": "aot_inductor"}
    for seed in range(400):
        results += gauge.results(seed=seed, code=None, **case)
    worst = max(map(share_of_limit, results))
    print(f"{statuses(results).count('pass')} of 400 pass, the worst at {worst:.0%} of its limit")
    assert set(statuses(results)) == {"pass"}


def test_both_references_follow_python_and_cpp_backends(gauge):
    case = CASE | {"batch_size": 2, "baseline": "eager", "compiler": "eager"}
    results = gauge.results(backend="eager,inductor", **case)
    results += gauge.results(
        backend="transformers", reference="transformers", **case | {"baseline": None}
    )
    for result in results:
        found = result["accuracy"]
        assert (found["follows_experts"], found["passed_by"]) == (True, "strict")
        assert found["rerouted_max_error"] is None


@pytest.mark.parametrize("reference", ["eager", "transformers"])
def test_a_wrong_router_is_not_followed(gauge, tiny, reference):
    # The shares follow from the scores' differences, so only the choice shows this fault.
    wrong = shutil.copytree(tiny("gpt_oss"), gauge.folder / "wrong")
    tensors = load_file(wrong / "model.safetensors")
    tensors["model.layers.1.mlp.router.bias"][0] -= 100
    save_file(tensors, wrong / "model.safetensors", metadata={"format": "pt"})
    gauge.plant("other_weights", "eager", wrong)
    case = {"backend": "eager", "mode": "forward", "dtype": "float32", "reference": reference}
    (result,) = gauge.results(model=tiny("gpt_oss"), code=1, **case)
    assert result["status"] == "fail_accuracy"
    assert "a router chose an expert whose float64 score is" in result["message"]


def test_a_backend_that_does_not_tell_its_experts_has_the_looser_rule_to_fall_back_on(gauge):
    gauge.plant("keeps_its_experts_secret", "eager")
    (result,) = gauge.results(backend="eager", **CASE)
    found = result["accuracy"]
    assert not found["follows_experts"]
    assert found["rerouted_max_error"] >= found["reference_max_error"]
