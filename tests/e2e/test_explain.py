"""Why a case is slower or wrong, measured now or read from a store."""

import difflib
import json
import re
import subprocess
import sys
import zipfile

import pytest

from architectures import WITH_CPP_MODEL
from documents import nights, store, with_tables
from program import QUICK, slow, value
from python_tools import ask, model_files
from test_ab import WRONG_EVERYWHERE, ab, layered_environment

MLP = "model.layers.*.mlp"


@pytest.mark.parametrize(
    ("backend", "product", "activation"),
    [
        ("eager", "linear", ("silu_", MLP)),
        ("transformers", "linear", ("silu", f"{MLP}.act_fn")),
        ("aot_inductor", "mm", ("mul+silu", MLP)),
        slow("inductor", "mm", ("mul+silu", MLP)),
    ],
)
def test_the_time_goes_to_operators_with_their_modules_and_calls(
    gauge, llama3, backend, product, activation
):
    case = {"backend": backend, "baseline": backend, "mode": "generate", "steps": "time"}
    (result,) = gauge.results(model=llama3, explain=True, **case)
    table = {(row["name"], row["module"]): row for row in result["operators"]}
    every_layer = 2 * QUICK["new_tokens"]
    assert table[product, f"{MLP}.up_proj"]["calls"] == pytest.approx(every_layer)
    assert table[activation]["calls"] == pytest.approx(every_layer)
    assert table["(outside kernels)", ""]["ms"] > 0
    total = sum(row["ms"] for row in result["operators"])
    assert total == pytest.approx(value(result, "latency_ms"), rel=0.01)
    assert len(json.dumps(result["operators"], separators=(",", ":"))) < 20_000
    rows = result["explanation"]["operators"]
    assert [row["head_ms"] for row in rows] == sorted(
        (row["head_ms"] for row in rows), reverse=True
    )
    assert "lm_head" in gauge("report")[0]


def test_a_table_is_stored_unless_the_steps_leave_it_out(gauge, plain):
    case = {"model": plain, "backend": "eager", "mode": "decode"}
    assert gauge.results(steps="time", **case)[0]["operators"] == []
    (result,) = gauge.results(**case)
    calls = {row["module"]: row["calls"] for row in result["operators"] if row["name"] == "linear"}
    assert (calls["lm_head"], result["explanation"]) == (pytest.approx(QUICK["new_tokens"]), None)
    assert gauge.json("report")["results"][0]["operators"] == result["operators"]


def test_a_profiler_that_kills_its_worker_costs_no_timing(gauge, plain):
    gauge.patch_python_workers(
        "import os, torch\ntorch.autograd.profiler.profile.__enter__ = lambda _: os._exit(9)"
    )
    (result,) = gauge.results(
        model=plain, backend="transformers", mode="forward", steps="time,operators"
    )
    assert (result["status"], result["operators"]) == ("pass", [])
    assert value(result, "latency_ms") > 0
    assert any("could not be profiled" in warning for warning in result["warnings"])


SLOW_SILU = """
import sys
if sys.argv[-1] in ("compile", "worker"):
    from torch._inductor.lowering import add, aten, lowerings, mul
    exp = lowerings[aten.exp.default]
    def wasteful(x):
        waste = x
        for _ in range(25):
            waste = lowerings[aten.atan.default](waste)
        return add(exp(x), mul(waste, 1e-30))
    lowerings[aten.exp.default] = wasteful
"""


def test_ab_names_the_kernel_that_got_slower_and_shows_its_code(gauge, plain):
    layered_environment(gauge.folder / "b", SLOW_SILU)
    case = {"backend": "aot_inductor", "mode": "forward", "prompt_tokens": 64, "min_launches": 8}
    (result,) = ab(gauge, model=plain, b="./b", explain=True, steps="time", **case)
    found = result["explanation"]
    top = found["operators"][0]
    assert (top["name"], top["module"], top["kind"]) == ("mul+silu", MLP, "kernel")
    assert top["low_ms"] < top["head_ms"] - top["base_ms"] < top["high_ms"]
    assert any(line[0] == "+" and "atan" in line for line in found["code_diff"].splitlines())


WRONG_WHEN_TRACED = """
import sys
if sys.argv[-1].endswith(("worker", "repro.py")):
    import torch
    from transformers.models.llama.modeling_llama import LlamaDecoderLayer, LlamaMLP, LlamaModel
    build, forward = LlamaDecoderLayer.__init__, {kind}.forward
    def marked(self, config, layer_idx):
        build(self, config, layer_idx)
        self.mlp.is_right = layer_idx != 1
    def wrong(self, *arguments, **options):
        output = forward(self, *arguments, **options)
        if torch.compiler.is_compiling() and not getattr(self, "is_right", False):
            (output if torch.is_tensor(output) else output[0]).mul_(1.1)
        return output
    LlamaDecoderLayer.__init__, {kind}.forward = marked, wrong
"""


def exit_codes(script, faulty):
    """With the fault, and without."""
    pythons = (faulty / "bin/python", sys.executable)
    return [subprocess.run([one, script], capture_output=True).returncode for one in pythons]


@pytest.mark.parametrize(
    ("kind", "module"), [("LlamaMLP", "model.layers.1.mlp"), slow("LlamaModel", "model")]
)
def test_a_wrong_result_gets_its_stage_its_module_and_a_script(gauge, plain, kind, module):
    layered_environment(gauge.folder / "b", WRONG_WHEN_TRACED.format(kind=kind))
    case = {"backend": "inductor", "compiler": "aot_eager", "mode": "forward", "steps": "accuracy"}
    (result,) = gauge.results(model=plain, python="./b", explain=True, code=1, **case)
    found = result["explanation"]
    assert (found["stage"], found["module"]) == ("dynamo", module)
    assert found["vanishes"] == ("vanishes" in found["message"]) == (module == "model")
    assert exit_codes(found["script"], gauge.folder / "b") == [1, 0]
    assert f"Module: {module}" in gauge("report", code=None)[0]


@pytest.mark.slow
def test_a_fault_that_needs_no_compiler_is_found_by_the_other_side(gauge, plain):
    layered_environment(gauge.folder / "b", WRONG_EVERYWHERE)
    case = {"backend": "transformers", "mode": "forward", "min_launches": 2}
    (result,) = ab(gauge, model=plain, b="./b", explain=True, code=1, **case)
    found = result["explanation"]
    assert (found["stage"], found["module"]) == ("eager", "model.layers.0.input_layernorm")


@pytest.mark.slow
def test_marks_change_nothing_else_in_a_package(tmp_path):
    graph = {"role": "forward", "batch_size": 1, "tokens": 4, "capacity": None, "max_tokens": None}
    job = {"op": "compile", "target": "aoti", "graph": graph, "inductor_configs": {}}
    job |= {"model": model_files(WITH_CPP_MODEL["llama"])}
    job |= {"offload_to_cpu": False, "returns_experts": False}
    sources = []
    for marks in (False, True):
        ask("compile", [job | {"marks_kernels": marks, "output": str(tmp_path / "model.pt2")}])
        with zipfile.ZipFile(tmp_path / "model.pt2") as package:
            names = sorted(package.namelist(), key=lambda name: name.split(".")[1:])
            text = "".join(package.read(one).decode() for one in names if one.endswith(".cpp"))
        assert ("torchgauge_kernel" in text) == marks
        lines = [line.strip(" }") for line in text.splitlines() if "torchgauge_kernel" not in line]
        sources.append([line for line in lines if line and not line.startswith("//")])
    # Inductor leaves the last buffer to its destructor, unless a line follows it, as a mark does.
    changes = [line for line in difflib.ndiff(*sources) if line[0] in "+-"]
    assert re.fullmatch(r"(\+ buf\d+\.reset\(\);)?", "".join(changes))


def test_the_store_explains_two_runs_and_a_change(gauge):
    store(gauge, with_tables(nights({"m": [100] * 20 + [120] * 6}), 20))
    (change,) = gauge.json("regressions", code=1)["changes"]
    assert [cause["name"] for cause in change["causes"]] == ["rsqrt"]
    assert "| \\* | rsqrt | norm |" in gauge("regressions", format="markdown", code=1)[0]
    for words in ([change["id"]], ["main-19", "main-20"]):
        found = gauge.json("explain", *words)["results"][0]["explanation"]
        top, other = found["operators"]
        assert (top["name"], top["base_ms"], top["head_ms"]) == ("rsqrt", 5, 25)
        assert (top["is_cause"], other["is_cause"]) == (True, False)
        assert found["explained_percent"] == pytest.approx(100, abs=15)
    assert "too few runs" in gauge("explain", "main-0", "main-25")[0]
    assert "no run" in gauge("explain", "main-0", "nonesuch", code=2)[1]
    (negative,) = with_tables(nights({"m": [10]}, first=40), 0)
    assert '"operators": "mm" has -1' in store(gauge, [negative], code=2)[1]
    gauge("db", "prune", older_than=0)
    assert "Nothing can be explained" in gauge("explain", change["id"], code=1)[0]
