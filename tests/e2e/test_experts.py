"""The reference takes the experts that the backend chose, where those were near-ties."""

import json
import shutil

import pytest
from safetensors.torch import load_file, save_file

from architectures import short_bfloat16_case
from program import share_of_limit, statuses

CASE = short_bfloat16_case("gpt_oss")


def over_seeds(gauge, seeds, **settings):
    """Each seed draws other weights and prompts."""
    models = [CASE | {"name": f"seed-{seed}", "seed": seed} for seed in range(seeds)]
    (gauge.folder / "seeds.yaml").write_text(json.dumps({"models": models}))
    return gauge.results("seeds.yaml", code=None, prompt_tokens=None, new_tokens=None, **settings)


@pytest.mark.parametrize(("seeds", "least"), [(4, 4), pytest.param(80, 76, marks=pytest.mark.slow)])
def test_a_cache_fault_does_not_pass_by_chance_among_near_ties(gauge, seeds, least):
    gauge.plant("cache_shift", "eager")
    caught = statuses(over_seeds(gauge, seeds, backend="eager")).count("fail_accuracy")
    print(f"caught in {caught} of {seeds}")
    assert caught >= least


@pytest.mark.slow
def test_right_experts_do_not_fail_by_chance(gauge):
    results = over_seeds(gauge, 400, backend="aot_inductor", baseline="aot_inductor")
    worst = max(map(share_of_limit, results))
    print(f"{statuses(results).count('pass')} of 400 pass, the worst at {worst:.0%} of its limit")
    assert [one["message"] for one in results if one["status"] != "pass"] == []


@pytest.mark.slow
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
