import csv

import pytest
import torch
from safetensors.torch import load_file

from checkpoints import load_oracle
from program import DEVICE, slow, value

TRAIN = {"mode": "train", "batch_size": 2}
UNTIMED = TRAIN | {"steps": "accuracy"}
PHASES = ("forward", "backward", "optimizer")

# The reference takes no optimizer's step, which tells it from the backend.
FAULT = """
from torchgauge.training.step import Step
right = Step.run
def run(self, mark):
    if self.optimizer and not hasattr(self, "is_planted"):
        self.is_planted = True
        weight = self.parameters["model.layers.1.mlp.up_proj.weight"]
        {}
    return right(self, mark)
Step.run = run
"""


def groups(result):
    return {one["kind"]: one for one in result["tensor_accuracy"]["groups"]}


@pytest.mark.parametrize("compiler", ["eager", slow("inductor")])
def test_a_step_has_three_paired_phases_and_transformers_gradients(gauge, plain, compiler):
    results = gauge.results(
        "--performance",
        "--training",
        model=plain,
        batch_size=2,
        compiler=compiler,
        save_outputs="out",
        output="p.csv",
    )
    assert [one["backend"] for one in results] == ["transformers", "inductor"]
    oracle = load_oracle(plain)
    saved = load_file(results[0]["outputs"])
    loss = oracle(input_ids=saved["input_ids"], labels=saved["labels"]).loss
    loss.backward()
    for result in results:
        saved = load_file(result["outputs"])
        torch.testing.assert_close(saved["loss"], loss)
        for name, weight in oracle.named_parameters():
            torch.testing.assert_close(saved[f"grad.{name}"], weight.grad, atol=1e-5, rtol=1e-3)
        count = len(list(oracle.parameters()))
        assert [one["tensors"] for one in groups(result).values()] == [1, count, count]
        for sample in result["samples"]:
            whole = sum(sample[f"{phase}_ms"] for phase in PHASES)
            assert whole == pytest.approx(sample["latency_ms"], rel=0.05)
        assert value(result, "tokens_per_s") == pytest.approx(48_000 / value(result, "latency_ms"))
        assert value(result, "matrix_rate_percent") > 0
        assert value(result, "peak_host_bytes") > 0
    uncompiled, compiled = results
    assert (uncompiled["caveats"], compiled["caveats"]) == (["self-check"], [])
    assert all(compiled["metrics"][f"{phase}_speedup"]["low"] > 0 for phase in PHASES)
    assert value(compiled, "warm_compile_s") > 0
    (row,) = csv.DictReader((gauge.folder / "p.csv").read_text().splitlines())
    assert int(row["calls_captured"]) == value(compiled, "calls_captured") > count
    assert row["fallbacks_to_eager"] == row["cudagraph_skips"] == "0"
    assert '"mode":"training"' in (gauge.folder / "p.json").read_text()


@pytest.mark.parametrize(
    ("fault", "dtype", "cause"),
    [
        ("weight.register_hook(lambda grad: grad * 1.01)", "float32", "up_proj.weight is 1% from"),
        slow("weight.register_hook(lambda grad: grad * 1.1)", "amp", "up_proj.weight is 10"),
        slow("weight.requires_grad_(False)", "float32", "up_proj.weight is missing"),
        ("self.update = lambda: None", "amp", "the optimizer left lm_head.weight as it was"),
        slow("self.optimizer.param_groups[0]['lr'] = 0.0101", "float32", "the update of lm_head"),
        ("self.restore = lambda: None", "float32", "from the same state gave losses"),
    ],
)
def test_a_planted_fault_fails(gauge, plain, fault, dtype, cause):
    gauge.patch_python_workers(FAULT.format(fault))
    (result,) = gauge.results(model=plain, backend="transformers", dtype=dtype, code=1, **UNTIMED)
    assert result["status"] == "fail_accuracy"
    assert cause in result["message"]


def test_dropout_stays_in_the_graph_and_checkpointing_computes_layers_again(gauge, tiny):
    case = UNTIMED | {"model": tiny("gpt2"), "backend": "transformers", "optimizer": "none"}
    traces = []
    for checkpointing in (None, True):
        (result,) = gauge.results(profile=True, activation_checkpointing=checkpointing, **case)
        traces.append((gauge.folder / result["trace"]).read_text())
        assert list(groups(result)) == ["loss", "gradient"]
    kernel = '"aten::bernoulli_"' if DEVICE == "cpu" else '"aten::native_dropout"'
    assert 0 < traces[0].count(kernel) < traces[1].count(kernel)
    assert result["options"] == {"optimizer": "none", "activation_checkpointing": "true"}


def test_compiled_autograd_captures_the_backward_pass(gauge, plain):
    case = UNTIMED | {"backend": "inductor", "compiler": "aot_eager", "optimizer": "sgd"}
    (result,) = gauge.results(model=plain, compiled_autograd=True, dynamic_batch_only=True, **case)
    assert result["variant"] == "dynamo_aot_eager+dynamic_batch_only+compiled_autograd"
    assert value(result, "autograd_captures") == value(result, "autograd_compiles") == 1
    assert result["warnings"] == []


@pytest.mark.slow
@pytest.mark.parametrize("dtype", ["float32", "amp", "bfloat16"])
@pytest.mark.parametrize("name", ["mixtral", "whisper", "gemma2"])
def test_other_architectures_train(gauge, tiny, name, dtype):
    case = UNTIMED | {"backend": "inductor", "compiler": "aot_eager", "dtype": dtype}
    (result,) = gauge.results(model=tiny(name), prompt_tokens=12, **case)
    assert groups(result)["gradient"]["tensors"] > 10


@pytest.mark.parametrize(
    ("backend", "modes"),
    [
        ("transformers", "forward,decode"),
        ("aot_inductor", "generate"),
        slow("transformers,inductor,aot_inductor", "forward,generate,prefill,decode"),
    ],
)
def test_amp_rounds_the_products_of_float32_weights(gauge, plain, backend, modes):
    case = {"backend": backend, "mode": modes, "new_tokens": 4, "steps": "accuracy"}
    for result in gauge.results(model=plain, dtype="amp", amp_dtype="bfloat16", **case):
        assert result["status"] == "pass"
        assert 1e-4 < value(result, "logit_error") < 0.1
        assert result["accuracy"]["reference"] == "transformers"


def test_what_a_backend_cannot_do_is_skipped_with_the_reason(gauge, plain):
    case = {"model": plain, "device": "cpu", "dry_run": True}
    printed = gauge("run", backend="eager,aot_inductor", mode="forward,train", dtype="amp", **case)[
        0
    ]
    assert [line.partition("(skipped: ")[2] for line in printed.splitlines()[:4]] == [
        "eager has no autocast)",
        "",
        "eager has no train mode)",
        "aot_inductor has no train mode)",
    ]
    assert "freezing makes constants" in gauge("run", mode="train", freezing=True, **case)[0]
    assert (
        "--reference transformers"
        in gauge("run", mode="train", reference="eager", code=2, **case)[1]
    )
