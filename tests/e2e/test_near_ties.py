"""Runs of one input that choose different tokens: by a near-tie, as on a GPU, or by a race."""

import shutil

import pytest
from safetensors.torch import load_file, save_file

from program import statuses
from test_own_backends import unruly

CASE = {"backend": "eager", "mode": "generate", "new_tokens": 8}


@pytest.fixture(scope="module")
def twins(tmp_path_factory, plain):
    """Each odd token has the logit of the even one before it, and an embedding of its own."""
    model = shutil.copytree(plain, tmp_path_factory.mktemp("twins") / "model")
    tensors = {name: one.clone() for name, one in load_file(model / "model.safetensors").items()}
    tensors["lm_head.weight"][1::2] = tensors["lm_head.weight"][:-1:2]
    save_file(tensors, model / "model.safetensors")
    return model


def test_runs_that_part_at_near_ties_pass_and_say_so(gauge, twins):
    gauge.plant("jitter", "eager")
    for result in gauge.results(model=twins, **CASE | {"mode": "forward,generate"}):
        assert result["warnings"][0].startswith("its runs made 2 different choices of tokens")


def test_a_race_fails_though_it_comes_once_and_after_a_near_tie(gauge, twins):
    gauge.plant("jitter_and_race", "eager")
    gauge.env["RACE_AT"] = "6"
    (result,) = gauge.results(model=twins, code=1, **CASE)
    assert (result["status"], result["metrics"]["latency_ms"]) == ("fail_accuracy", None)
    assert "near-ties do not explain: at row 0, step 5, a run chose token" in result["message"]


@pytest.mark.parametrize(
    ("fault", "status"), [("jitter", "pass"), ("jitter_and_race", "fail_accuracy")]
)
def test_a_backend_that_tells_only_digests_is_judged_by_more_captures(gauge, twins, fault, status):
    gauge.plant(fault, "eager")
    gauge.env["RACE_AT"] = "6"
    command = unruly("digests_alone", "faulty-worker")
    case = CASE | {"executables": {"mine": command}, "backend": "mine", "baseline": "mine"}
    assert statuses(gauge.results(model=twins, code=None, **case)) == [status]
