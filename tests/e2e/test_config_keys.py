"""What transformers loads, torchgauge runs, and it never runs another model than was asked for."""

import json
import shutil

import pytest
from transformers import AutoConfig

from architectures import WITH_CPP_MODEL
from checkpoints import LLAMA3, assert_matches, load_oracle
from program import statuses

EAGER = {"backend": "eager", "mode": "forward"}


def with_keys(gauge, model, keys, name="model"):
    """A copy of the model, whose config.json also has these."""
    copy = shutil.copytree(model, gauge.folder / name)
    config = json.loads((model / "config.json").read_text())
    (copy / "config.json").write_text(json.dumps(config | keys))
    return copy


def as_models(gauge, configs):
    """Folders with a config.json and no weights."""
    for index, config in enumerate(configs):
        (gauge.folder / f"m{index}").mkdir()
        (gauge.folder / f"m{index}/config.json").write_text(json.dumps(config))
    return ",".join(f"./m{index}" for index in range(len(configs)))


def planned(gauge, **case):
    return gauge.json("run", dry_run=True, device="cpu", mode="forward", **case)["cases"]


def test_keys_with_no_effect_leave_the_model_on_eager(gauge, tiny):
    yarn = WITH_CPP_MODEL["qwen3"]["rope_scaling"] | {"a_fine_tuners_note": 0.878}
    additions = {
        "llama": {"max_sequence_length": 64, "hidden_act": "swish", "attention_dropout": 0.1},
        "qwen3": {"rope_scaling": yarn, "pad_token_id": 3, "use_cache": False},
        "gpt2": {"n_special": 0, "num_hidden_layers": 2, "n_layer": 7},
        "gpt_oss": {"output_router_logits": True, "experts_per_token": 1},
        "whisper": {"forced_decoder_ids": [[1, 2]], "dropout": 0.1},
    }
    models = [with_keys(gauge, tiny(name), keys, name) for name, keys in additions.items()]
    results = gauge.results(model=",".join(map(str, models)), save_outputs="out", **EAGER)
    for name, result in zip(additions, results, strict=True):
        assert_matches(load_oracle(tiny(name)), result)


def test_eager_declines_by_name_each_key_with_an_effect_that_it_lacks(gauge):
    yarn = {"rope_type": "yarn", "factor": 4, "original_max_position_embeddings": 64}
    changes = {
        '"model_type" ("olmo")': {"model_type": "olmo"},
        '"hidden_act" ("gelu")': {"hidden_act": "gelu", "initializer_range": 0.5},
        '"rope_scaling.rope_type" ("dynamic")': {
            "rope_scaling": {"rope_type": "dynamic", "factor": 2}
        },
        '"rope_scaling.mscale"': {"rope_scaling": yarn | {"mscale": 2, "mscale_all_dim": 1}},
        # Llama's config class declares none of these.
        '"sliding_window" (4000)': {"a_note": 1, "sliding_window": 4000, "z_note": 1},
        '"is_causal" (false)': {"is_causal": False},
        '"partial_rotary_factor"': {"partial_rotary_factor": 0.5},
        '"_attn_implementation" ("eager")': {"_attn_implementation": "eager"},
    }
    models = as_models(gauge, [LLAMA3 | change for change in changes.values()])
    cases = planned(gauge, model=models)
    assert [case["backend"] for case in cases] == ["transformers", "aot_inductor"] * len(changes)
    assert {case["baseline"] for case in cases} == {"transformers"}
    refused = gauge.results(model=models, weights="random", code=1, **EAGER)
    assert statuses(refused) == ["model_fail_to_load"] * len(changes)
    for words, case, result in zip(changes, cases[::2], refused, strict=True):
        assert words in case["eager_declines"]
        assert words in result["message"]
    assert "eager declines the model: " in gauge("run", model="./m1", dry_run=True)[0]


def test_a_model_that_eager_declines_runs_against_transformers_with_no_flag(gauge, llama3):
    dynamic = {"rope_type": "dynamic", "factor": 2.0}
    model = with_keys(gauge, llama3, {"hidden_act": "gelu", "rope_scaling": dynamic})
    plain, compiled = gauge.results(model=model, mode="forward", save_outputs="out")
    assert (plain["backend"], compiled["backend"]) == ("transformers", "aot_inductor")
    assert (compiled["baseline"], compiled["accuracy"]["reference"]) == ("transformers",) * 2
    for result in (plain, compiled):
        assert_matches(load_oracle(model), result)
        assert "eager, which declines the model" in result["warnings"][0]
        assert result["predicted"]["memory_bytes"] > 0


@pytest.mark.slow
def test_eager_is_never_the_reference_or_baseline_of_a_model_that_it_declines(gauge, llama3):
    case = {"model": with_keys(gauge, llama3, {"hidden_act": "gelu"}), "mode": "forward"}
    (result,) = gauge.results(backend="transformers", reference="eager", code=1, **case)
    assert result["message"].endswith(
        '"hidden_act" ("gelu") is not implemented; use --reference transformers'
    )
    (result,) = gauge.results(backend="transformers", baseline="eager", code=1, **case)
    assert (result["status"], result["metrics"]["speedup"]) == ("eager_fail_to_run", None)


def test_a_suite_that_asks_for_one_thing_never_runs_another(gauge, llama3, tiny):
    refusals = [
        (llama3, {"_attn_implementation_internal": "flex_attention"}, "only sdpa and eager"),
        (llama3, {"attn_implementation": "flash_attention_2"}, "only sdpa and eager"),
        (tiny("gemma2"), {"attn_implementation": "sdpa"}, "only eager"),
        (llama3, {"num_hiden_layers": 1}, 'did you mean "num_hidden_layers"'),
        (llama3, {"do_sample": True}, '"do_sample" has no effect'),
        (llama3, {"rope_scaling": {"facter": 2}}, '"rope_scaling.facter" has no effect'),
        (llama3, {"rope_parameters": {"rope_theta": 5}}, '"rope_parameters.rope_theta" has no'),
        (tiny("gemma2"), {"hidden_act": "relu"}, '"hidden_act" has no effect'),
        (tiny("gemma3"), {"num_hidden_layers": 1}, 'put it under "text_config"'),
        (tiny("opt"), {"use_flash_attention": True}, "has no effect on this opt; drop it"),
        (llama3, {"quantization_config": {"quant_method": "awq"}}, "awq quantisation is not read"),
        (llama3, {"architectures": ["LlamaForSequenceClassification"]}, "lacks a tensor"),
        (llama3, {"num_hidden_layers": 10**9}, "past the limit"),
    ]
    models = [
        {"name": f"m{index}", "model": str(model), "config": config}
        for index, (model, config, _) in enumerate(refusals)
    ]
    (gauge.folder / "suite.yaml").write_text(json.dumps({"models": models}))
    results = gauge.results("suite.yaml", backend="transformers", mode="forward", code=1)
    assert statuses(results) == ["model_fail_to_load"] * len(refusals)
    for result, (*_, words) in zip(results, refusals, strict=True):
        assert words in result["message"]


def test_a_pasted_config_may_keep_its_authors_notes_but_no_slip(gauge):
    pasted = LLAMA3 | {"transformers_version": "4.40.1", "is_llama_config": True}
    case = {"name": "pasted", "weights": "random", **EAGER}
    assert statuses(gauge.results(config=pasted, **case)) == ["pass"]
    (result,) = gauge.results(config=pasted | {"num_hiden_layers": 1}, code=1, **case)
    assert 'did you mean "num_hidden_layers"' in result["message"]


def test_infinity_is_read_as_either_transformers_writes_it(gauge):
    hybrid = {"model_type": "granitemoehybrid", "vocab_size": 96, "hidden_size": 64}
    hybrid |= {"num_hidden_layers": 1, "layer_types": ["full_attention"], "num_local_experts": 0}
    hybrid |= {"num_attention_heads": 2, "mamba_n_heads": 8, "shared_intermediate_size": 48}
    spellings = [float("inf"), {"__float__": "Infinity"}]
    models = as_models(gauge, [hybrid | {"time_step_limit": [0.0, one]} for one in spellings])
    assert AutoConfig.from_pretrained(gauge.folder / "m0").time_step_limit[1] == float("inf")
    first, second = gauge.json("plan", model=models, hardware="h100", mode="forward")["cases"]
    assert first["parameters"] == second["parameters"] > 0


def test_transformers_is_asked_about_a_config_once(gauge, llama3):
    gauge.env["TORCHGAUGE_CACHE"] = str(gauge.folder / "cache")
    words = ("run", "--dry-run", f"--model={with_keys(gauge, llama3, {'a_note': 1})}")
    assert "asking transformers" in gauge(*words)[1]
    assert "asking transformers" not in gauge(*words)[1]


@pytest.mark.parametrize("format_", ["table", "json"])
def test_a_dry_run_lists_the_cases_that_have_no_expected_row(gauge, plain, format_):
    (gauge.folder / "e.csv").write_text(f"name,accuracy,mode\n{plain},pass,forward\n")
    case = {"model": plain, "backend": "eager", "expected": "e.csv", "format": format_}
    out, err = gauge("run", dry_run=True, **case)
    assert "1 of 2 cases would be MISSING_EXPECTED" in err
    if format_ == "json":
        assert [one["has_expectation"] for one in json.loads(out)["cases"]] == [True, False]
    else:
        assert ["(no expected row)" in line for line in out.splitlines()] == [False, True]
