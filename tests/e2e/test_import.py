import csv
import io
import json
import re

import pytest
import yaml

from documents import case, night, store
from program import ROOT, statuses, value

PUBLIC = ROOT.parent / "shared/data/pytorch-harness"
needs_public_files = pytest.mark.skipif(not PUBLIC.exists(), reason="PyTorch's files are not here")
TIMED = """dev,name,batch_size,speedup,abs_latency,compilation_latency,dynamo_peak_mem,graph_breaks
cuda,org/good,8,1.500000,12.250000,-0.300000,2.500000,0
cuda,org/failed,8,0.000000,0.000000,0,0,0
cuda,org/unloaded,0,0,0,0,0,0
"""


def imported(gauge, name, text, **settings):
    """Each run that the file comes to, from a store of its own."""
    path = gauge.folder / name
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(text.encode())
    db = f"{len(list(gauge.folder.glob('*.db')))}.db"
    runs = gauge.json("import", name, db=db, **settings)["runs"]
    return [gauge.json("report", run["id"], db=db) for run in runs]


def resavings(text):
    """As spreadsheets in several locales save a CSV again, and as people edit one."""
    rows = [
        [re.sub(r"^(\d+\.\d*?)0*$", lambda m: m[1].rstrip("."), cell) for cell in row]
        for row in csv.reader(io.StringIO(text))
    ]
    width = max(map(len, rows))
    rows = [row + [""] * (width - len(row)) for row in rows]
    commas = [[re.sub(r"^(-?\d+)\.(\d+)$", r"\1,\2", cell) for cell in row] for row in rows]
    titled = [["Tonight"], [], [cell.replace("_", " ").title() for cell in rows[0]], *rows[1:]]
    for table, dialect in [
        (rows, {}),
        (rows, {"quoting": csv.QUOTE_ALL}),
        (rows, {"delimiter": "\t"}),
        (commas, {"delimiter": ";"}),
        (commas, {}),
        (titled, {"lineterminator": "\r"}),
    ]:
        out = io.StringIO()
        csv.writer(out, **dialect).writerows(table)
        yield "\ufeff" + out.getvalue()


def test_a_word_where_a_time_belongs_is_that_rows_failure(gauge):
    words = "cpu,a,0,infra_error,0\ncpu,b,2,OOM,\ncpu,c,2,,timeout\ncpu,d,2,1.5,9\n"
    (run,) = imported(gauge, "results.csv", "dev,name,batch_size,speedup,abs_latency\n" + words)
    assert statuses(run["results"]) == ["fail_to_run", "OOM", "timeout", "pass"]
    assert "infra_error" in run["results"][0]["message"]


def test_another_vendors_device_and_each_kind_of_autocast_are_told_apart(gauge):
    for dtype in ("amp_bf16", "amp_fp16"):
        name = f"inductor-huggingface-{dtype}-inference-xpu-performance.csv"
        (run,) = imported(gauge, name, "dev,name,batch_size,speedup\nxpu,m,2,1.5\n")
        assert [(one["device"], one["dtype"]) for one in run["results"]] == [("xpu", dtype)]


@pytest.mark.parametrize("latency", ["1,250.25", "1.250,25"])
def test_a_number_with_both_marks_is_not_ambiguous(gauge, latency):
    (run,) = imported(gauge, "results.csv", f'name,abs_latency\nm,"{latency}"\n')
    assert value(run["results"][0], "latency_ms") == 1250.25


def test_a_zero_that_means_failure_becomes_a_status(gauge):
    (run,) = imported(gauge, "results.csv", TIMED)
    good, failed, unloaded = run["results"]
    assert statuses(run["results"]) == ["pass", "fail_to_run", "fail_to_run"]
    assert {name: one["value"] for name, one in good["metrics"].items() if one} == {
        "speedup": 1.5,
        "latency_ms": 12.25,
        "peak_device_bytes": 2.5e9,
        "graph_breaks": 0,
    }
    assert not any(failed["metrics"].values())
    assert "did not load" in unloaded["message"]
    assert {run["started_at"], run["commit"], good["backend"], good["dtype"], good["mode"]} == {
        "unknown"
    }


@pytest.mark.parametrize(
    ("name", "facts"),
    [
        (
            "inductor_no_cudagraphs_huggingface_bfloat16_inference_cuda_performance.csv",
            "inductor default bfloat16 inference cuda",
        ),
        (
            "inductor_with_cudagraphs_huggingface_amp_training_cuda_h100_performance.csv",
            "inductor cudagraphs amp training cuda h100",
        ),
        (
            "inductor_aot_inductor_huggingface_float16_inference_rocm_performance.csv",
            "aot_inductor default float16 inference rocm",
        ),
        (
            "inductor_cudagraphs_low_precision_timm_models_inference.csv",
            "inductor cudagraphs+low_precision unknown inference cuda",
        ),
        ("speedup_eager.csv", "dynamo_eager default unknown unknown cuda"),
    ],
)
def test_a_name_says_what_the_file_does_not(gauge, name, facts):
    (run,) = imported(gauge, f"2026-03-04/{name}", TIMED)
    fields = ["backend", "variant", "dtype", "mode", "device", "device_name"]
    assert " ".join(run["results"][0][field] for field in fields).strip() == facts
    assert run["started_at"] == "2026-03-04T00:00:00Z"


def test_devices_that_are_not_ours_keep_series_of_their_own(gauge):
    (run,) = imported(gauge, "a.csv", "dev,name,speedup\nxpu,m,1.5\ntpu,m,2\nmtia,m,3\n")
    assert [(one["device"], one["device_name"]) for one in run["results"]] == [
        ("xpu", ""),
        ("unknown", "tpu"),
        ("unknown", "mtia"),
    ]


def test_flags_win_and_the_same_import_again_adds_nothing(gauge):
    facts = {"backend": "mine", "dtype": "float32", "device": "rocm"}
    (run,) = imported(
        gauge, "inductor.csv", TIMED, date="2026/5/6 07:08+01:00", commit="abc", **facts
    )
    assert run["results"][0].items() >= facts.items()
    assert (run["started_at"], run["commit"]) == ("2026-05-06T06:08:00Z", "abc")
    assert [gauge.json("import", "inductor.csv")["runs"][0]["added"] for _ in range(2)] == [3, 0]
    assert "year first" in gauge("import", "inductor.csv", date="05/06/2026", code=2)[1]


def test_a_file_adds_what_was_appended_to_it_and_its_json_twin_nothing(gauge):
    def added(*files):
        return sum(run["added"] for run in gauge.json("import", *files)["runs"])

    (gauge.folder / "inductor.csv").write_text(TIMED)
    (gauge.folder / "inductor.json").write_text(
        json.dumps(
            {
                "model": {"name": "org/good"},
                "metric": {"name": "speedup", "benchmark_values": [1.5]},
            }
        )
    )
    assert added("inductor.csv", "inductor.json") == 3
    (gauge.folder / "inductor.csv").write_text(TIMED + "cuda,org/good,8,1.6,12,1,1,0\n")
    assert added("inductor.csv") == 1
    (gauge.folder / "inductor.csv").write_text(TIMED.replace("1.500000", "1.4"))
    assert added("inductor.csv") == 3
    for folder in ("cuda", "rocm", "other"):
        (gauge.folder / folder).mkdir()
        (gauge.folder / folder / "a.csv").write_text("name,accuracy\nm,pass\n")
    assert added("cuda/a.csv", "rocm/a.csv", "other/a.csv") == 3


def test_one_run_keeps_its_date_and_takes_no_other_branch(gauge):
    (gauge.folder / "a.csv").write_text(TIMED)
    (gauge.folder / "b.csv").write_text("dev,name,accuracy\ncuda,m,pass\n")
    gauge("import", "a.csv", run_id="night", date="2026-12-25")
    gauge("import", "b.csv", run_id="night")
    assert gauge.json("report")["started_at"] == "2026-12-25T00:00:00Z"
    assert [
        len(gauge("report", format=f"pytorch-{kind}")[0].splitlines())
        for kind in ("accuracy", "performance")
    ] == [2, 4]

    record = {"model": {"name": "m"}, "metric": {"name": "speedup", "benchmark_values": [1.5]}}
    records = [
        record | {"head_branch": branch, "model": {"name": branch}} for branch in ("main", "pr-7")
    ]
    (gauge.folder / "c.json").write_text(json.dumps(records))
    assert "another branch" in gauge("import", "c.json", run_id="other", code=2)[1]


def test_a_records_options_keep_series_apart(gauge):
    def record(**options):
        return {
            "benchmark": {"extra_info": {"device": "cuda", "output": "inductor.csv"} | options},
            "model": {"name": "m", "backend": "inductor"},
            "metric": {"name": "speedup", "benchmark_values": [1.5]},
        }

    records = [
        record(disable_cudagraphs=True),
        record(disable_cudagraphs=False, freezing=True),
        record(hf_inference_mode="decode"),
    ]
    (run,) = imported(gauge, "a.json", json.dumps(records))
    assert [one["variant"] for one in run["results"]] == [
        "default",
        "freezing+cudagraphs",
        "decode",
    ]


def test_a_wrong_answer_keeps_its_speed_out_of_the_history(gauge):
    (gauge.folder / "speedup_inductor.csv").write_text(TIMED)
    (gauge.folder / "accuracy_inductor.csv").write_text(
        "dev,name,batch_size,accuracy\ncuda,org/good,1,fail_accuracy\n"
    )
    gauge("import", "speedup_inductor.csv", "accuracy_inductor.csv", run_id="night")
    assert gauge.json("report", "night")["results"][0]["status"] == "fail_accuracy"


def test_database_records_come_to_runs_by_job(gauge):
    def record(job, column, cell):
        values = {"benchmark_values": [cell]}
        return {
            "timestamp": 1_780_000_000 + job,
            "workflow_id": job,
            "head_sha": f"sha{job}",
            "head_branch": "refs/heads/release/2.13",
            "benchmark": {
                "mode": "inference",
                "dtype": "bfloat16",
                "extra_info": {"device": "cuda", "batch_size": None, "export_aot_inductor": "True"},
            },
            "model": {"name": "m", "backend": None},
            "metric": {"name": column}
            | ({"extra_info": values} if isinstance(cell, str) else values),
        }

    records = [
        record(1, "speedup", 1.25),
        record(2, "accuracy", "OOM"),
        record(1, "abs_latency", 3.0),
    ]
    for text in (json.dumps(records, indent=1), "\n".join(map(json.dumps, records))):
        first, second = imported(gauge, "records.json", text)
        (timed,) = first["results"]
        assert (value(timed, "speedup"), value(timed, "latency_ms"), timed["backend"]) == (
            1.25,
            3,
            "aot_inductor",
        )
        assert (first["commit"], first["branch"], first["started_at"]) == (
            "sha1",
            "release/2.13",
            "2026-05-28T20:26:41Z",
        )
        assert statuses(second["results"]) == ["OOM"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (TIMED.replace("1.500000", "fast"), 'bad:2: speedup: "fast" is not a number'),
        (
            TIMED.replace("12.250000", '"1,250"'),
            'bad:2: the comma in "1,250" could mark decimals or thousands',
        ),
        ("name,accuracy\nm,pas\n", 'bad:2: .*did you mean "pass"'),
        ("name,batch_size\nm,1\n", "holds no results"),
        ("name,speedup\n", "has no rows"),
        ("", "is empty"),
        ('{"metric": {"name": "speedup"}}', 'bad: has no "model.name"'),
        (json.dumps(night(1, [case()])) + "\n{", "bad:2: not valid JSON"),
        (json.dumps(night(1, [case(), case()])), "result 2: the run has .* already"),
        (json.dumps(night(1, [case(latency_ms=0)])), 'result 1: "latency_ms" is 0'),
        (json.dumps(night(1, [case(latency_ms="9")])), '"latency_ms": type must be number'),
        (json.dumps(night(1, [case() | {"status": None}])), 'result 1: has no "status"'),
        (json.dumps(night(1, [], started_at="2026-02-30")), "is not a time"),
        (json.dumps(night(1, [], schema=2)), "upgrade torchgauge"),
        (json.dumps(night(0, [case(latency_ms=2)])), "is stored with another result"),
    ],
)
def test_a_fault_is_named_and_nothing_is_stored(gauge, text, cause):
    store(gauge, [night(0, [case(latency_ms=1)])])
    (gauge.folder / "good.json").write_text(json.dumps(night(9, [case()])))
    (gauge.folder / "bad").write_text(text)
    assert re.search(cause, gauge("import", "good.json", "bad", code=2)[1])
    assert gauge.json("report")["id"] == "main-0"


def test_a_spreadsheets_copy_reads_the_same(gauge):
    (clean,) = imported(gauge, "a.csv", TIMED)
    for text in resavings(TIMED):
        assert imported(gauge, "a.csv", text)[0]["results"] == clean["results"]


@needs_public_files
@pytest.mark.parametrize("path", sorted(PUBLIC.glob("**/*.csv")), ids=lambda path: path.name)
def test_every_public_csv_is_read_cell_for_cell(gauge, path):
    renamed = {
        "abs_latency": "latency_ms",
        "compilation_latency": "compile_s",
        "unique_graphs": "graphs",
        "dynamo_peak_mem": "peak_device_bytes",
    }
    clean = imported(gauge, path.name, path.read_text())
    left = [result for run in clean for result in run["results"]]
    for row in csv.DictReader(io.StringIO(path.read_text())):
        size = int(row.get("batch_size", 0))
        left.remove(
            result := next(
                one for one in left if (one["model"], one["batch_size"]) == (row["name"], size)
            )
        )
        assert result["status"] == row.get("accuracy", "pass")
        for column, cell in row.items():
            if (
                column not in ("dev", "name", "batch_size", "accuracy")
                and cell
                and row.get("batch_size") != "0"
            ):
                scale = 1e9 if column == "dynamo_peak_mem" else 1
                assert value(result, renamed.get(column, column)) == pytest.approx(
                    float(cell) * scale
                )
    assert not left

    for text in resavings(path.read_text()):
        assert [run["results"] for run in imported(gauge, path.name, text)] == [
            run["results"] for run in clean
        ]
        if "expected" in path.parts:
            out, _ = gauge("check", actual=path, expected=path.name, strict=True)
            assert "PASS" in out


@needs_public_files
def test_the_public_json_and_yaml_are_read(gauge):
    path = PUBLIC / "output/add_loop_inductor_dynamic_gpu.json"
    (record,) = json.loads(path.read_text())
    ((result,),) = (run["results"] for run in imported(gauge, path.name, path.read_text()))
    assert (result["model"], result["backend"], result["device"]) == (
        record["model"]["name"],
        "inductor",
        "cuda",
    )
    assert [value(result, record["metric"]["name"])] == record["metric"]["benchmark_values"]

    lists = yaml.safe_load((PUBLIC / "huggingface.yaml").read_text())
    skipped = {*lists["skip"]["all"], *lists["accuracy"]["skip"]["large_models"]}
    models = skipped | {*lists["batch_size"]["divisors"]}
    for device, also in {"cuda": [], "cpu": lists["skip"]["device"]["cpu"]}.items():
        cases = gauge.json(
            "run",
            "--dry-run",
            model=",".join(models),
            backend="inductor",
            device=device,
            pytorch_yaml=PUBLIC / "huggingface.yaml",
        )["cases"]
        assert {one["model"] for one in cases if one["skip_reason"]} == skipped | {*also}
        tolerances = {
            one["model"]: one["options"]["tolerance"]
            for one in cases
            if "tolerance" in one["options"]
        }
        assert tolerances == {"GPT2ForSequenceClassification": "0.005" if also else "0.004"}
