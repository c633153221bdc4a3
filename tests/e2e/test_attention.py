"""`--attention`, and the proof of which kernel ran."""

import pytest

from checkpoints import assert_matches, load_oracle
from program import DEVICE, slow, statuses

CASE = {"mode": "generate", "prompt_tokens": 12, "new_tokens": 4, "steps": "accuracy"}
NO_FLEX_TEMPLATE = pytest.mark.xfail(
    DEVICE == "cpu",
    reason="NoValidChoicesError: Inductor's CPU template refuses the mask of a static cache",
)


@pytest.mark.parametrize(
    ("backend", "attention", "mode"),
    [
        ("transformers", "eager", "generate"),
        *(slow("transformers", name, "generate") for name in ("sdpa", "flex")),
        *(
            slow(one, name, "generate")
            for one in ("inductor", "aot_inductor")
            for name in ("sdpa", "eager")
        ),
        *(slow(one, "flex", "forward") for one in ("inductor", "aot_inductor")),
        pytest.param("inductor", "flex", "generate", marks=[pytest.mark.slow, NO_FLEX_TEMPLATE]),
    ],
)
def test_an_attention_is_right_and_its_kernel_is_named(gauge, tiny, backend, attention, mode):
    model = tiny("llama")
    case = CASE | {"backend": backend, "attention": attention, "mode": mode, "save_outputs": "out"}
    (result,) = gauge.results(model=model, **case)
    assert_matches(load_oracle(model), result)
    assert (result["options"]["attention"], result["caveats"]) == (attention, [])
    (kernel,) = result["kernels"]
    was_fused = any("fused the eager attention" in warning for warning in result["warnings"])
    assert kernel.startswith(f"attention: {'sdpa' if was_fused else attention}")


def test_another_kernel_than_the_cases_fails(gauge, tiny):
    gauge.patch_python_workers(
        "from transformers.integrations.sdpa_attention import sdpa_attention_forward\n"
        "from transformers.models.llama import modeling_llama\n"
        "modeling_llama.eager_attention_forward = sdpa_attention_forward"
    )
    case = CASE | {"backend": "transformers", "attention": "eager"}
    (result,) = gauge.results(model=tiny("llama"), code=1, **case)
    assert result["status"] == "fail_to_run"
    assert "has eager attention, and its profile shows sdpa" in result["message"]


@pytest.mark.slow
def test_an_attention_that_cannot_run_is_a_skip_and_an_unknown_one_a_failure(gauge, tiny):
    case = CASE | {"backend": "transformers", "attention": "sdpa,flash_attention_4,spda"}
    results = gauge.results(model=tiny("gemma2"), code=1, **case)
    assert statuses(results) == ["pass_due_to_skip", "pass_due_to_skip", "model_fail_to_load"]
    for result, cause in zip(results, ["soft cap", "cannot run", "it has eager, "], strict=True):
        assert cause in result["message"]
