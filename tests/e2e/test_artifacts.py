"""What shows a developer what the compiler did."""

import json
from pathlib import Path

import pytest

from program import QUICK, slow

CASE = {"mode": "forward", "steps": "accuracy", "prompt_tokens": 8}


@pytest.mark.parametrize("backend", ["inductor", slow("aot_inductor")])
def test_logs_reach_the_terminal_and_artifacts_are_kept_even_from_a_warm_cache(
    gauge, plain, backend
):
    gauge.env |= {"TORCH_LOGS": "output_code"}
    for cold in (None, None, True) if backend == "aot_inductor" else (None,):
        case = QUICK | CASE | {"model": plain, "backend": backend, "cold": cold}
        out, err = gauge("run", artifacts="kept", format="json", **case)
        folder = Path(json.loads(out)["results"][0]["artifacts"])
        assert folder.parent == gauge.folder / "kept"
        assert "[__output_code]" in err
        assert "[__output_code]" in (folder / "log.txt").read_text()
        assert any("_fused_" in file.read_text() for file in folder.glob("code/*"))
        assert any(
            "inductor_post_grad_graph" in file.read_text() for file in folder.glob("trace/*.log")
        )
        assert json.loads((folder / "profile.json").read_text())["traceEvents"]


def test_ab_keeps_both_sides_and_fails_a_slower_b_only_when_strict(gauge, plain):
    case = QUICK | {"model": plain, "backend": "eager", "mode": "generate", "min_launches": 4}
    slower = ("ab", "--a-set=new_tokens=2", "--b-set=new_tokens=64")
    (result,) = gauge.json(*slower, artifacts="kept", strict=True, code=1, **case)["results"]
    assert (result["status"], result["ab"]["verdict"]) == ("pass", "slower")
    for side, folder in {"A": result["ab"]["a_artifacts"], "B": result["artifacts"]}.items():
        assert folder.endswith(side)
        assert Path(folder, "profile.json").exists()
    gauge("ab", "--a-set=new_tokens=64", "--b-set=new_tokens=2", strict=True, **case)
