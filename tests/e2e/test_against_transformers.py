import json
import shutil

import pytest

from checkpoints import LLAMA3, assert_matches, load_oracle
from program import share_of_limit, statuses


@pytest.mark.parametrize(
    ("checkpoint", "batch_size"), [("llama3", 1), pytest.param("plain", 3, marks=pytest.mark.slow)]
)
def test_both_backends_give_transformers_logits_and_tokens(gauge, request, checkpoint, batch_size):
    model = request.getfixturevalue(checkpoint)
    results = gauge.results(model=model, batch_size=batch_size, save_outputs="out")
    assert [(result["backend"], result["mode"]) for result in results] == [
        ("eager", "forward"),
        ("aot_inductor", "forward"),
        ("eager", "generate"),
        ("aot_inductor", "generate"),
    ]
    oracle = load_oracle(model)
    for result in results:
        assert_matches(oracle, result)


def test_dynamic_graphs_hold_at_one_token(gauge, llama3):
    results = gauge.results(model=llama3, prompt_tokens=1, new_tokens="1,3", save_outputs="out")
    assert len(results) == 6
    oracle = load_oracle(llama3)
    for result in results:
        assert_matches(oracle, result)
        assert (result["metrics"]["tpot_ms"] is None) == (result["new_tokens"] < 2)


def test_linear_rope_scaling_in_its_oldest_spelling(gauge, llama3, tmp_path):
    model = shutil.copytree(llama3, tmp_path / "linear")
    config = LLAMA3 | {"rope_scaling": {"type": "linear", "factor": 4.0}}
    (model / "config.json").write_text(json.dumps(config))
    (result,) = gauge.results(model=model, backend="eager", mode="generate", save_outputs="out")
    assert_matches(load_oracle(model), result)


def test_half_precision_passes_with_an_error_of_its_own_size(gauge, llama3):
    results = gauge.results(model=llama3, mode="generate", dtype="bfloat16,float16")
    assert statuses(results) == ["pass"] * 4
    for result in results:
        low, high = {"bfloat16": (4e-3, 1e-1), "float16": (4e-4, 1e-2)}[result["dtype"]]
        assert low < result["accuracy"]["median_error"] < high


def test_the_reference_is_right_when_it_works_in_pieces(gauge, plain):
    # Past 2^24 elements, float64 attention goes by queries and a projection by rows.
    config = {"max_position_embeddings": 4096}
    long = {"config": config, "prompt_tokens": 2500}
    wide = {"config": {"intermediate_size": 180_000, "num_hidden_layers": 1}, "prompt_tokens": 4}
    for case in (long, wide):
        (result,) = gauge.results(
            model=plain, weights="random", backend="eager", mode="forward", **case
        )
        assert result["accuracy"]["reference_max_error"] < 1e-4


@pytest.mark.slow
def test_static_shapes(gauge, llama3):
    results = gauge.results(
        model=llama3, backend="aot_inductor", shapes="static", save_outputs="out"
    )
    assert [result["options"]["shapes"] for result in results] == ["static"] * 2
    for result in results:
        assert_matches(load_oracle(llama3), result)


@pytest.mark.slow
@pytest.mark.parametrize("dtype", ["float32", "bfloat16", "float16"])
def test_correct_backends_never_fail_over_twenty_seeds(gauge, llama3, dtype):
    shares = []
    for seed in range(20):
        results = gauge.results(model=llama3, weights="random", dtype=dtype, seed=seed)
        assert statuses(results) == ["pass"] * 4
        shares += map(share_of_limit, results)
    print(f"{dtype}: {len(shares)} cases, the worst at {max(shares):.0%} of its limit")
