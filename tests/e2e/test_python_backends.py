import json
import shutil

import pytest

from architectures import SIZES
from checkpoints import PLAIN, assert_matches, load_oracle
from program import statuses, value

# Being its own baseline, it needs no second Python.
DYNAMO = {"backend": "inductor", "baseline": "inductor", "compiler": "eager", "mode": "forward"}

OWN_CODE = """
import pathlib
import torch
from transformers import LlamaConfig, LlamaForCausalLM

pathlib.Path({mark!r}).touch()

class OwnConfig(LlamaConfig):
    model_type = "own"

class OwnModel(LlamaForCausalLM):
    config_class = OwnConfig

    def forward(self, input_ids=None, **options):
        outputs = super().forward(input_ids=input_ids, **options)
        {line}
        outputs.logits = outputs.logits * 2
        return outputs
"""


@pytest.fixture
def with_code(gauge, plain):
    """Makes a model whose repository has a forward of its own, with one more line."""
    gauge.env["HF_MODULES_CACHE"] = str(gauge.folder / "modules")

    def make(line):
        model = shutil.copytree(plain, gauge.folder / "own_model")
        (model / "own.py").write_text(OWN_CODE.format(mark=str(gauge.folder / "ran"), line=line))
        roles = {"AutoConfig": "own.OwnConfig", "AutoModelForCausalLM": "own.OwnModel"}
        config = PLAIN | {"model_type": "own", "auto_map": roles}
        (model / "config.json").write_text(json.dumps(config))
        return model

    return make


def counts(result):
    return [value(result, name) for name in ("graphs", "graph_breaks", "recompiles")]


def test_they_are_sampled_beside_the_cpp_backends_and_judged_alike(gauge, tiny):
    # Gemma 2 has the sliding cache that makes Dynamo recompile, and a cap that SDPA leaves out.
    model = tiny("gemma2")
    case = {"backend": "eager,transformers,inductor", "compiler": "eager", "mode": "generate"}
    results = gauge.results(model=model, prompt_tokens=4, new_tokens=12, save_outputs="out", **case)
    for result in results:
        assert_matches(load_oracle(model), result)
        assert 0 < value(result, "ttft_ms") < value(result, "latency_ms")
        assert result["sampling"] == results[0]["sampling"]
    _, uncompiled, compiled = results
    assert [result["baseline"] for result in results] == ["eager", "transformers", "transformers"]
    assert compiled["baseline_samples"] == uncompiled["samples"]
    assert (compiled["variant"], uncompiled["variant"]) == ("dynamo_eager", "default")
    graphs, breaks, recompiles = counts(compiled)
    assert (breaks, recompiles) == (0, graphs - 1)
    assert graphs >= 2
    assert uncompiled["metrics"]["graphs"] is None


def test_a_planted_graph_break_fails_the_check(gauge, with_code):
    model = with_code("torch._dynamo.graph_break()")
    expected = gauge.folder / "inductor.csv"
    expected.write_text("name,accuracy,graph_breaks\nown,pass,0\n")
    case = {"model": model, "name": "own", "trust_remote_code": True, "expected": expected}
    run = gauge.run(code=1, **case, **DYNAMO)
    (result,) = run["results"]
    assert (result["status"], result["verdict"], counts(result)) == ("pass", "FAIL", [2, 1, 0])
    assert result["accuracy"]["reference"] == "transformers"
    assert "graph_break" in result["warnings"][0]
    assert run["summary"]["newly_failing"] == 1
    assert "graph_breaks=1, expected=0" in gauge("check", expected=expected, code=1)[0]
    assert "--reason" in gauge("check", expected=expected, update=True, code=2)[1]
    gauge("check", expected=expected, update=True, reason="planted")


def test_a_repositorys_code_does_not_run_unasked(gauge, with_code):
    results = gauge.results(model=with_code("pass"), mode="forward", code=1)
    assert [result["backend"] for result in results] == ["transformers", "aot_inductor"]
    assert statuses(results) == ["model_fail_to_load"] * 2
    assert "--trust-remote-code" in results[0]["message"]
    assert not (gauge.folder / "ran").exists()


def test_a_model_that_cannot_be_exported_gives_the_cause(gauge, with_code):
    model = with_code("if outputs.logits.sum() > 0: outputs.logits += 1")
    case = {"backend": "aot_inductor", "mode": "forward", "trust_remote_code": True}
    (result,) = gauge.results(model=model, code=1, **case)
    assert result["status"] == "fail_to_run"
    assert "own cannot be exported" in result["message"]
    assert "data-dependent" in result["message"]
    assert (gauge.folder / "ran").exists()


@pytest.mark.slow
def test_a_branch_on_a_tensors_value_counts_as_a_graph_break(gauge, with_code):
    model = with_code("if outputs.logits.sum() > 0: outputs.logits += 1")
    (result,) = gauge.results(model=model, trust_remote_code=True, **DYNAMO)
    assert value(result, "graph_breaks") > 0


@pytest.mark.slow
def test_a_head_that_the_config_ties_is_not_dropped(gauge, tiny):
    case = {"backend": "transformers", "mode": "forward", "config": {"tie_word_embeddings": True}}
    (result,) = gauge.results(model=tiny("gpt_neox"), save_outputs="out", **case)
    assert_matches(load_oracle(tiny("gpt_neox")), result)
    assert "are untied" in result["warnings"][0]


@pytest.mark.slow
def test_grouped_routing_with_float32_weights_and_unequal_keys_and_values(gauge):
    config = SIZES | {"model_type": "deepseek_v3", "num_key_value_heads": 4}
    config |= {"first_k_dense_replace": 1, "n_routed_experts": 16, "n_group": 4, "topk_group": 2}
    config |= {"num_experts_per_tok": 2, "moe_intermediate_size": 32}
    config |= {"q_lora_rank": 32, "kv_lora_rank": 32}
    case = {"name": "deepseek", "config": config, "weights": "random", "mode": "generate"}
    (exact,) = gauge.results(backend="transformers", **case)
    assert exact["accuracy"]["rerouted_max_error"] < 1e-4
    assert statuses(gauge.results(backend="aot_inductor", dtype="bfloat16", **case)) == ["pass"]


@pytest.mark.slow
def test_transformers_refuses_a_model_that_compiles_itself(gauge, with_code):
    model = with_code("torch.compile(lambda x: x + 1, backend='eager')(input_ids)")
    case = {"backend": "transformers", "mode": "forward", "trust_remote_code": True}
    (result,) = gauge.results(model=model, code=1, **case)
    assert "a part of the model was compiled" in result["message"]


@pytest.mark.slow
def test_inductor_gets_no_time_if_dynamo_is_switched_off(gauge, plain):
    gauge.env["TORCHDYNAMO_DISABLE"] = "1"
    (result,) = gauge.results(model=plain, code=1, **DYNAMO)
    assert "0 compiled calls where the work has 1" in result["message"]


@pytest.mark.slow
def test_inductor_and_aot_eager_give_transformers_logits(gauge, plain):
    case = DYNAMO | {"mode": "generate", "compiler": "inductor,aot_eager", "cold": True}
    results = gauge.results(model=plain, save_outputs="out", profile=True, **case)
    assert [result["variant"] for result in results] == ["default", "dynamo_aot_eager"]
    for result in results:
        assert_matches(load_oracle(plain), result)
        assert counts(result) == [2, 0, 1]
        assert result["compile_cache"] == "cold"
        assert value(result, "compile_s") > 0
        events = json.loads((gauge.folder / result["trace"]).read_text())["traceEvents"]
        assert any(event["name"].startswith("Torch-Compiled Region") for event in events)


@pytest.mark.slow
@pytest.mark.parametrize("architecture", ["gpt_oss", "whisper", "gemma3"])
def test_the_two_references_find_the_same_errors(gauge, tiny, architecture):
    case = {
        "model": tiny(architecture),
        "backend": "eager",
        "mode": "generate",
        "dtype": "bfloat16",
    }
    (own,), (other,) = (gauge.results(reference=name, **case) for name in ("eager", "transformers"))
    assert (other["accuracy"]["reference"], other["accuracy"]["self_check"]) == (
        "transformers",
        False,
    )
    for error in ("max_error", "median_error"):
        assert other["accuracy"][error] == pytest.approx(own["accuracy"][error], rel=1e-3)


def test_the_transformers_reference_catches_a_fault(gauge, llama3):
    gauge.plant("cache_shift", "eager")
    case = {"backend": "eager", "mode": "generate", "reference": "transformers"}
    (result,) = gauge.results(model=llama3, code=1, **case)
    assert (result["status"], result["accuracy"]["reference"]) == ("fail_accuracy", "transformers")
    assert 0 < result["accuracy"]["reference_max_error"] < 1e-4


@pytest.mark.slow
@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"num_hidden_layers": 3}, "lacks a tensor"),
        ({"num_hidden_layers": 1}, "has no place for"),
        ({"num_hiden_layers": 1}, 'did you mean "num_hidden_layers"'),
        ({"ffn_dim": 64}, "another shape"),
        ({"architectures": ["OPTForSequenceClassification"]}, "lacks a tensor"),
        ({"model_type": "vit"}, "has no class for vit"),
        ({"model_type": "opts"}, "not one that transformers knows"),
    ],
)
def test_transformers_is_not_let_make_up_a_model(gauge, tiny, change, words):
    case = {"backend": "transformers", "mode": "forward"}
    (result,) = gauge.results(model=tiny("opt"), config=change, code=1, **case)
    assert result["status"] == "model_fail_to_load"
    assert words in result["message"]
