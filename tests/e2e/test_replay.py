"""`cudagraphs`, with a stand-in for the graph that records a CPU's operators."""

import pytest

from architectures import WINDOW, WITH_CPP_MODEL
from checkpoints import assert_matches, load_oracle
from program import statuses

CASE = {"device": "cpu", "batch_size": 3, "prompt_tokens": 3, "new_tokens": 2 * WINDOW}


@pytest.mark.parametrize("architecture", WITH_CPP_MODEL)
def test_one_recorded_step_serves_every_position(gauge, tiny, architecture):
    gauge.plant("replays", "eager")
    model = tiny(architecture)
    (result,) = gauge.results(
        model=model, backend="eager", mode="generate", save_outputs="out", **CASE
    )
    assert_matches(load_oracle(model), result)


def test_both_backends_replay_in_both_modes(gauge, llama3):
    gauge.plant("replays", "all")
    results = gauge.results(model=llama3, device="cpu", save_outputs="out")
    assert len(results) == 4
    for result in results:
        assert_matches(load_oracle(llama3), result)


def test_accuracy_is_checked_through_the_replay(gauge, llama3):
    gauge.plant("replays_nothing", "eager")
    results = gauge.results(model=llama3, backend="eager", mode="generate", code=1, **CASE)
    assert statuses(results) == ["fail_accuracy"]
    assert "from float64" in results[0]["message"]


def test_on_a_cpu_it_is_a_skip_and_never_a_plain_run(gauge, llama3):
    results = gauge.results(model=llama3, device="cpu", mode="generate", cudagraphs=True, code=1)
    assert statuses(results) == ["pass_due_to_skip"] * 2
    assert {result["message"] for result in results} == {"cudagraphs needs a GPU"}
