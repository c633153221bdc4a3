"""Models with recurrent layers, and others whose caches are uneven, against transformers."""

import pytest
import torch
from transformers.cache_utils import DynamicCache

from architectures import ARCHITECTURES, RECURRENT, UNEVEN, WINDOW
from checkpoints import assert_matches, load_oracle
from program import slow, statuses

# The prompt passes a window, and a chunk of Mamba-2's scan.
CASE = {"batch_size": 2, "prompt_tokens": 2 * WINDOW + 3, "new_tokens": 5, "save_outputs": "out"}
UNTIMED = CASE | {"steps": "accuracy"}
MODES = ["forward", "prefill", "decode", "generate"]
IN_CI = "granitemoehybrid"


@pytest.mark.parametrize(
    ("architecture", "backend", "modes"),
    [
        (IN_CI, "aot_inductor", MODES[1:]),
        *(
            slow(name, backend, MODES)
            for name in RECURRENT | UNEVEN
            for backend in ("transformers", "aot_inductor", "inductor")
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else len(value),
)
def test_a_hybrid_gives_transformers_logits(gauge, tiny, architecture, backend, modes):
    model = tiny(architecture)
    results = gauge.results(model=model, backend=backend, mode=",".join(modes), **UNTIMED)
    assert [result["mode"] for result in results] == modes
    for result in results:
        assert_matches(load_oracle(model), result)


@pytest.mark.parametrize(
    ("fault", "status"),
    [
        ("stale_state", "fail_accuracy"),
        ("prefill_keeps_its_state", "fail_accuracy"),
        ("replays", "pass"),
    ],
)
def test_a_stale_state_fails_and_a_recorded_step_leaves_none(gauge, tiny, fault, status):
    gauge.plant(fault, "aot_inductor")
    case = UNTIMED | {"model": tiny(IN_CI), "backend": "aot_inductor", "mode": "decode"}
    assert statuses(gauge.results(code=None, **case)) == [status]


FAKE_PACKAGE = """
import torch


def causal_conv1d_fn(x, weight, bias=None, activation=None):
    assert x.dtype != torch.float64 and type(x) is torch.Tensor
    groups, size = weight.shape
    mixed = torch.conv1d(x, weight[:, None], bias, padding=size - 1, groups=groups)
    return mixed[..., : x.shape[-1]]
"""


def test_a_result_names_its_kernels_and_plans_its_state(gauge, tiny):
    (gauge.folder / "causal_conv1d.py").write_text(FAKE_PACKAGE)
    gauge.env["PYTHONPATH"] = str(gauge.folder)
    model = tiny("lfm2")
    case = UNTIMED | {"backend": "transformers", "mode": "decode", "steps": "memory"}
    (result,) = gauge.results(model=model, **case)
    assert_matches(load_oracle(model), result)
    assert result["kernels"] == [
        "causal_conv1d: causal_conv1d_fn",
        "transformers: causal_conv1d_update",
    ]
    assert result["demand"]["cache_bytes"] == cache_bytes(model, 5 + CASE["prompt_tokens"])
    assert result["ledger"]["planned"]["cache_bytes"] > result["demand"]["cache_bytes"]


@torch.no_grad()
def cache_bytes(model, tokens):
    oracle = load_oracle(model)
    cache = DynamicCache(config=oracle.config)
    name = "cache_params" if oracle.config.model_type == "mamba" else "past_key_values"
    oracle(torch.zeros(CASE["batch_size"], tokens, dtype=torch.int64), **{name: cache})
    held = [vars(layer) for layer in cache.layers]
    states = [
        one
        for layer in held
        for kind in ("conv", "recurrent")
        for one in layer.get(f"{kind}_states", {}).values()
    ]
    tensors = states + [layer.get(part) for layer in held for part in ("keys", "values")]
    return sum(one.nbytes for one in tensors if one is not None)


@pytest.mark.parametrize(
    "architecture", [one if one == "qwen3_5" else slow(one) for one in RECURRENT | UNEVEN]
)
def test_plan_counts_the_cache_that_transformers_holds(gauge, tiny, architecture):
    shape = {"batch_size": CASE["batch_size"], "prompt_tokens": 3, "new_tokens": 4}
    model = {"name": "m", "config": ARCHITECTURES[architecture], "weights": "random"}
    flags = {"hardware": "h100", "tensor_parallel": 1, "mode": "generate", "device": "cpu"}
    (case,) = gauge.json("plan", **model, **shape, **flags)["cases"]
    (fit,) = case["degrees"]
    assert fit["memory"]["cache_bytes"] == cache_bytes(tiny(architecture), 6)
    assert fit["tpot_ms"] > 0
