import json
import re
import shlex
import shutil
import sys
from itertools import pairwise

import pytest
import yaml

from checkpoints import assert_matches, load_oracle
from program import BUILD, ROOT, statuses

CASE = {"mode": "generate", "prompt_tokens": 4, "new_tokens": 2}


def unruly(fault, worker="torchgauge-worker"):
    script = ROOT / "tests/e2e/unruly_backend.py"
    return [sys.executable, str(script), str(BUILD / "bin" / worker), fault]


@pytest.mark.slow
def test_the_manuals_example_is_timed_and_judged_on_a_converted_checkpoint(gauge, llama3):
    gauge.env["HF_HUB_OFFLINE"] = "1"
    example = re.search(r"```yaml\n(.*?)```", (ROOT / "docs/protocol.md").read_text(), re.S)[1]
    suites = gauge.folder / "my suites"
    shutil.copytree(ROOT / "docs/examples", suites)
    (suites / "suite.yaml").write_text(example)
    results = gauge.results(suites / "suite.yaml", model=llama3, save_outputs="out")
    assert [result["backend"] for result in results] == yaml.safe_load(example)["defaults"][
        "backend"
    ]
    assert_matches(load_oracle(llama3), results[1])
    assert results[1]["metrics"]["speedup"]["value"] > 0
    assert results[1]["metrics"]["peak_host_bytes"] is None


def test_a_backend_is_paired_with_its_baseline_and_its_command_repeats_it(gauge, plain):
    case = CASE | {"model": plain, "executables": {"mine": unruly("none")}, "backend": "mine"}
    (result,) = gauge.results(profile=True, **case)
    assert (result["status"], result["baseline"]) == ("pass", "eager")
    assert len(result["baseline_samples"]) == len(result["samples"]) > 0
    assert result["warnings"] == ['no profile: unknown operation "unheard_of"']
    again = json.loads(gauge(*shlex.split(result["command"])[1:], format="json")[0])
    assert [(one["backend"], one["status"]) for one in again["results"]] == [("mine", "pass")]


def test_a_backend_that_breaks_the_protocol_gets_no_number(gauge, plain):
    faults = {
        "endless_line": "a line of more than 32",
        "absent": "No such file",
        "tokens": "not the most likely",
    }
    executables = {fault: unruly(fault) for fault in faults} | {"absent": "./no-such-program"}
    case = CASE | {"model": plain, "executables": executables, "backend": ",".join(faults)}
    results = gauge.results(code=1, **case)
    assert statuses(results) == ["fail_to_run"] * (len(faults) - 1) + ["fail_accuracy"]
    for result, words in zip(results, faults.values(), strict=True):
        assert words in result["message"]
        assert result["metrics"]["latency_ms"] is None


def test_a_sample_starts_on_the_core_where_the_last_one_ended(gauge, plain):
    executables = {name: unruly("notes_cores") for name in ("one", "two")}
    case = CASE | {"model": plain, "executables": executables, "baseline": "one"}
    (result,) = gauge.results(backend="two", **case)
    turns = [line.split() for line in (gauge.folder / "cores.txt").read_text().splitlines()]
    followed = [now[0] == last[1] for last, now in pairwise(turns) if now[0] != "None"]
    assert followed == [True] * (2 * len(result["samples"]) - result["sampling"]["launches"])
