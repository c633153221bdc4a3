import itertools
import json

import pytest

from checkpoints import PLAIN
from program import CACHE, DEVICE, slow, statuses

BACKENDS = ["eager", "aot_inductor"]


def assert_only_one_fails(results, backend, words):
    assert len(results) == 2
    for result in results:
        assert result["status"] == ("fail_accuracy" if result["backend"] == backend else "pass")
        assert result["metrics"]["speedup"] is None
        if result["backend"] == backend:
            assert words in result["message"]


FAULTS = [
    ("cache_shift", {"mode": "generate", "dtype": "bfloat16"}, "from float64"),
    ("cache_shift", {"mode": "generate"}, "from float64"),
    ("nan", {"mode": "forward"}, "NaN or an infinity at 1 of 24 positions"),
    ("one_position", {"mode": "forward", "prompt_tokens": 1000}, "row 0, step 617"),
    ("unstable", {"mode": "generate"}, "different tokens"),
]


# Each fault is planted in one backend, and by the slow tests in the other too.
@pytest.mark.parametrize(
    ("backend", "fault", "case", "words"),
    [
        (pytest.param if backend == usual else slow)(backend, *fault)
        for fault, usual in zip(FAULTS, itertools.cycle(BACKENDS))
        for backend in BACKENDS
    ],
)
def test_a_planted_fault_fails_accuracy(gauge, llama3, backend, fault, case, words):
    gauge.plant(fault, backend)
    assert_only_one_fails(gauge.results(model=llama3, code=1, **case), backend, words)


@pytest.mark.parametrize("dtype", [slow("float32"), "bfloat16"])
def test_a_wrong_rope_base_in_eager_fails_its_self_check(gauge, llama3, dtype):
    gauge.plant("rope_base", "eager")
    results = gauge.results(model=llama3, mode="generate", dtype=dtype, code=1)
    assert_only_one_fails(results, "eager", "from float64")
    assert [result["accuracy"]["self_check"] for result in results] == [True, False]
    assert "fail_accuracy" in results[1]["warnings"][0]


def test_a_package_compiled_with_a_wrong_rope_base_fails_accuracy(gauge, llama3):
    gauge.results(model=llama3, mode="forward", config={"rope_theta": 10_000})
    requests = {
        path: json.loads(path.read_text())["key"]["request"]
        for path in CACHE.glob("packages/*.json")
    }
    wrong = [
        path
        for path, request in requests.items()
        if request["model"]["config"].get("rope_theta") == 10_000 and request["device"] == DEVICE
    ]
    newest = max(wrong, key=lambda path: path.stat().st_mtime)
    package = newest.with_suffix(f".{json.loads(newest.read_text())['digest']}.pt2")
    gauge.plant("rope_base", "aot_inductor", package)
    results = gauge.results(model=llama3, mode="forward", code=1)
    assert_only_one_fails(results, "aot_inductor", "from float64")


def test_a_backend_that_never_enters_its_package_gets_no_time(gauge, llama3):
    gauge.plant("falls_back", "aot_inductor")
    results = gauge.results(model=llama3, mode="generate", code=1)
    assert statuses(results) == ["pass", "fail_to_run"]
    assert "0 compiled calls where the work has 32" in results[1]["message"]
    assert results[1]["metrics"]["latency_ms"] is None


@pytest.mark.parametrize("reference", ["transformers", slow("eager")])
def test_a_fault_is_placed_among_logits_that_come_in_pieces(gauge, reference):
    gauge.plant("one_position", "eager")
    config = PLAIN | {"vocab_size": 1 << 15}  # A piece then has 512 positions.
    case = {"name": "wide", "config": config, "weights": "random", "prompt_tokens": 640}
    case |= {"backend": "eager", "mode": "forward", "steps": "accuracy", "reference": reference}
    (result,) = gauge.results(code=1, **case)
    assert "row 0, step 617" in result["message"]
    assert result["accuracy"]["median_error"] < 1e-5
