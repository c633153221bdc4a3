"""`--model FILE.py:FUNCTION`."""

import pytest
from safetensors.torch import load_file

from program import statuses, value

BENCH = """
import os
import torch
from torch import nn

class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.layers = nn.Sequential(
            nn.Conv2d(3, 8, 3), nn.BatchNorm2d(8), nn.ReLU(),
            nn.Dropout(0.5), nn.Flatten(), nn.Linear(288, 5),
        )

    def forward(self, images, scale=1.0):
        scores = self.layers(images) * scale
        {line}
        return {{"scores": scores, "best": scores.argmax(-1)}}

def build():
    torch.manual_seed(os.getpid())
    return Net(), {{"images": torch.randn(4, 3, 8, 8), "scale": 2.0}}

def bare():
    return Net()

def broken():
    return 1 / 0

if __name__ == "__main__":
    raise SystemExit("the main part ran")
"""
COMPILED = {"backend": "inductor", "compiler": "aot_eager", "steps": "accuracy"}


@pytest.fixture
def bench(gauge):
    def write(line=""):
        (gauge.folder / "bench.py").write_text(BENCH.format(line=line))
        return "bench.py:build"

    return write


def test_a_module_is_paired_and_checked_though_it_draws_new_weights_each_time(gauge, bench):
    results = gauge.results(model=bench(), compiler="eager", steps="time", save_outputs="out")
    assert [(one["backend"], one["mode"]) for one in results] == [
        ("transformers", "forward"),
        ("inductor", "forward"),
    ]
    compiled = results[1]
    assert value(compiled, "speedup") > 0
    assert compiled["metrics"]["prompt_tokens_per_s"] is None
    assert sorted(load_file(compiled["outputs"])) == ["images", "output.best", "output.scores"]
    assert compiled["model"] == "bench.py:build"
    assert f"--model {gauge.folder}/bench.py:build " in compiled["command"]


@pytest.mark.parametrize("dtype", ["float32", pytest.param("amp", marks=pytest.mark.slow)])
def test_a_module_trains_with_its_dropout_and_its_running_statistics(gauge, bench, dtype):
    (result,) = gauge.results(model=bench(), mode="train", dtype=dtype, **COMPILED)
    counts = {one["kind"]: one["tensors"] for one in result["tensor_accuracy"]["groups"]}
    assert counts == {"loss": 1, "gradient": 6, "update": 6, "buffer": 3}


def test_a_module_that_compiles_wrongly_fails(gauge, bench):
    wrong = bench("scores = scores * (1.001 if torch.compiler.is_compiling() else 1)")
    (result,) = gauge.results(model=wrong, code=1, **COMPILED)
    assert result["status"] == "fail_accuracy"
    assert "the output scores is 0.1% from float64" in result["message"]


def test_a_graph_break_has_its_whole_reason_and_its_line(gauge, bench):
    model = bench("if scores.sum() > 1e9: scores = -scores")
    variants = {"whole": {"fullgraph": True}}
    broken, whole = gauge.results(model=model, variants=variants, code=1, **COMPILED)
    (found,) = broken["break_reasons"]
    source = (gauge.folder / "bench.py").read_text().splitlines()
    assert found["file"] == str(gauge.folder / "bench.py")
    assert "1e9" in source[found["line"] - 1]
    assert "Hint" in found["reason"]
    assert f"bench.py:{found['line']}" in broken["warnings"][0]
    assert whole["status"] == "fail_to_run"


def test_a_function_that_gives_no_module_names_the_cause(gauge, bench):
    bench()
    causes = {
        "bench.py:bare": "returns Net, and must return a pair",
        "bench.py:broken": "bench.py:27: ZeroDivisionError",
        "bench.py:biuld": 'has no function "biuld"',
        "absent.py:build": "absent.py: no such file",
    }
    results = gauge.results(model=",".join(causes), code=1, **COMPILED)
    assert set(statuses(results)) == {"model_fail_to_load"}
    for result, cause in zip(results, causes.values(), strict=True):
        assert cause in result["message"]
    assert "as in bench.py:build" in gauge("run", model="bench.py", code=2)[1]
