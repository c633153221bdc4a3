import csv
import io
import json
from xml.etree import ElementTree

import pytest

from documents import case, night, store
from program import statuses, value

MARKUP = '=a<b>&"c",\x1b'


@pytest.fixture
def stored(gauge):
    samples = [{"launch": launch, "latency_ms": 10.0 + launch} for launch in (0, 0, 1, 1)]
    results = [
        case("good", speedup=1.5, latency_ms=10.5, peak_device_bytes=2e9) | {"samples": samples},
        case("good", speedup=9, latency_ms=1) | {"mode": "forward"},
        case(MARKUP, "fail_accuracy", latency_ms=3)
        | {"message": MARKUP, "log": "]]>\x00\n" + MARKUP},
        case("known", "OOM") | {"verdict": "XFAIL"},
        case("skipped", "pass_due_to_skip"),
    ]
    shared = {"baseline": "transformers", "device": "rocm"}
    store(gauge, [night(1, [one | shared for one in results], missing=[case("lost") | shared])])


def table(gauge, name):
    return list(csv.DictReader(io.StringIO(gauge("report", format=name)[0])))


@pytest.mark.usefixtures("stored")
def test_pytorchs_csvs_have_a_row_for_each_model(gauge):
    rows = table(gauge, "pytorch-accuracy")
    assert [row["accuracy"] for row in rows] == ["pass", "fail_accuracy", "OOM", "missing"]
    assert (rows[0]["dev"], rows[0]["unique_graphs"], rows[0]["calls_captured"]) == (
        "cuda",
        "1",
        "0",
    )
    assert rows[1]["name"] == "'" + MARKUP
    rows = table(gauge, "pytorch-performance")
    assert [row["speedup"] for row in rows] == ["1.500000"] + ["0.000000"] * 3
    assert (rows[0]["abs_latency"], rows[0]["dynamo_peak_mem"]) == ("10.500000", "2.000000")


@pytest.mark.usefixtures("stored")
def test_pytorchs_records_read_back(gauge):
    text, _ = gauge("report", format="pytorch-json")
    first = json.loads(text.splitlines()[0])
    assert first["metric"] == {"name": "accuracy", "extra_info": {"benchmark_values": ["pass"]}}
    assert (
        first["benchmark"]["extra_info"]["output"]
        == "./inductor_aot_inductor_huggingface_bfloat16_inference_rocm_accuracy.csv"
    )
    (gauge.folder / "records.json").write_text(text)
    gauge("import", "records.json", db="other.db")
    results = gauge.json("report", "-k", "good", db="other.db")["results"]
    assert (statuses(results), results[1]["device"], value(results[1], "speedup")) == (
        ["pass"] * 2,
        "rocm",
        1.5,
    )


def test_what_pytorchs_files_cannot_say_is_refused(gauge):
    results = [
        case(speedup=2) | {"baseline": "eager", "dtype": dtype} for dtype in ("float32", "float16")
    ]
    store(gauge, [night(1, results)])
    assert (
        "choose one with `torchgauge report -k`"
        in gauge("report", format="pytorch-accuracy", code=2)[1]
    )
    gauge("report", "-k", "float32", format="pytorch-accuracy")
    assert (
        "--baseline transformers"
        in gauge("report", "-k", "float32", format="pytorch-performance", code=2)[1]
    )


@pytest.mark.usefixtures("stored")
def test_junit_fails_where_the_gate_does(gauge):
    suite = ElementTree.fromstring(gauge("report", format="junit")[0]).find("testsuite")
    assert [suite.get(name) for name in ("tests", "failures", "errors", "skipped")] == [
        "6",
        "1",
        "1",
        "2",
    ]
    outcomes = [[child.tag for child in test if child.tag != "properties"] for test in suite]
    assert outcomes == [[], [], ["failure"], ["skipped"], ["skipped"], ["error"]]
    assert suite.find("testcase/failure").get("message") == 'fail_accuracy: =a<b>&"c", '


@pytest.mark.usefixtures("stored")
def test_google_benchmarks_json_has_a_repetition_for_each_launch(gauge):
    entries = json.loads(gauge("report", format="google-benchmark")[0])["benchmarks"]
    assert [(one["run_type"], one["real_time"]) for one in entries[:3]] == [
        ("iteration", 10),
        ("iteration", 11),
        ("aggregate", 10.5),
    ]
    assert entries[2]["speedup"] == 1.5
    assert [one.get("error_occurred", False) for one in entries[-4:]] == [True, True, False, True]
