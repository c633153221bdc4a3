import csv
import json
import signal
import subprocess

import pytest

from checkpoints import PLAIN
from documents import case, night, store
from program import PROGRAM, QUICK, ROOT, statuses
from served import serving

MODELS = ["c", "a", "B"]
SUITE = {
    "defaults": {"backend": "eager", "mode": "forward", "weights": "random", "config": PLAIN},
    "models": [{"name": name} for name in MODELS],
}


@pytest.fixture
def suite(gauge):
    (gauge.folder / "suite.yaml").write_text(json.dumps(SUITE))
    return "suite.yaml"


def models(cases):
    return [one["model"] for one in cases]


# A model has two workloads of two cases, and is split only if it is more than a shard's share.
@pytest.mark.parametrize("sizes", [[12], [4, 8], [4, 4, 4], [2, 2, 2, 2, 4], [0] * 3 + [2] * 6])
def test_shards_cover_the_suite_once_and_keep_a_workload_together(gauge, suite, sizes):
    def plan(**settings):
        return gauge.json(
            "run",
            suite,
            "--dry-run",
            device="cpu",
            mode="forward,generate",
            backend="eager,aot_inductor",
            **settings,
        )["cases"]

    parts = [plan(shard=f"{index + 1}/{len(sizes)}") for index in range(len(sizes))]
    assert sorted((one for part in parts for one in part), key=plan().index) == plan()
    assert sorted(map(len, parts)) == sizes


def test_partitions_are_pytorchs_and_a_bad_shard_is_refused(gauge, suite):
    parts = [
        gauge.json("run", suite, "--dry-run", device="cpu", total_partitions=2, partition_id=index)
        for index in (0, 1)
    ]
    assert [models(part["cases"]) for part in parts] == [["B"], ["c", "a"]]
    gauge("run", suite, total_partitions=2, partition_id=2, code=2)
    for shard in ("0/2", "3/2", "1", "1/2/3", "a/b"):
        assert "I from 1 to N" in gauge("run", suite, shard=shard, code=2)[1]


def test_shards_merge_and_the_nightly_gate_sees_a_missing_one(gauge, suite):
    (gauge.folder / "expected.csv").write_text(
        "name,accuracy\n" + "".join(f"{name},pass\n" for name in MODELS)
    )
    for index in (1, 2):
        shard = gauge.run(
            suite, shard=f"{index}/2", run_id="night", db=f"{index}.db", machine=f"node{index}"
        )
        (gauge.folder / f"{index}.json").write_text(json.dumps(shard))
    (gauge.folder / "dead.json").write_text("")

    def gate(*files):
        command = [
            ROOT / "scripts/nightly-gate",
            "torchgauge.db",
            "night",
            "expected.csv",
            "report",
            *files,
        ]
        code = subprocess.run(
            command, cwd=gauge.folder, env=gauge.env | {"TORCHGAUGE": str(PROGRAM)}
        ).returncode
        return code, (gauge.folder / "report/summary.md").read_text()

    assert gate("dead.json") == (1, "**No shard reported.**\n")
    code, summary = gate("2.json", "dead.json")
    assert (code, "2 missing" in summary) == (1, True)
    assert models(gauge.json("report")["missing"]) == ["c", "B"]
    code, summary = gate("1.json", "2.json")
    assert (code, "3 passed" in summary) == (0, True)
    run = gauge.json("report")
    assert (run["state"], [one["machine"] for one in run["results"]]) == (
        "finished",
        [None, "node1", "node1"],
    )

    other = gauge(
        "run", suite, shard="2/2", run_id="night", db="1.db", code=2, **QUICK | {"prompt_tokens": 9}
    )
    assert "is stored with shards" in other[1]
    assert models(gauge.json("run", resume="night", db="1.db")["results"]) == ["c", "B", "a"]


def attempt(hour, done, missing="", threads=8, **result):
    cases = [
        [case(model, **result) | {"threads": threads} for model in part] for part in (done, missing)
    ]
    shards = {"count": 1, "plan": "p", "awaited": []}
    started = f"2026-01-02T0{hour}:00:00Z"
    return night(1, cases[0], missing=cases[1], shards=shards, started_at=started)


def test_a_shard_that_is_run_again_on_other_hardware_has_its_cases_once(gauge):
    store(gauge, [attempt(1, "a", "b", latency_ms=1), attempt(2, "ab", threads=16, latency_ms=2)])
    run = gauge.json("report")
    assert ([(one["model"], one["threads"]) for one in run["results"]], run["missing"]) == (
        [("a", 16), ("b", 16)],
        [],
    )
    assert [(one["model"], one["threads"]) for one in run["replaced"]] == [("a", 8)]


@pytest.mark.parametrize("order", [[0, 1], [1, 0], [0, 1, 0, 1, 0]])
def test_the_later_attempt_stands_in_any_order_and_the_earlier_is_kept(gauge, order):
    attempts = [attempt(1, "a", status="OOM"), attempt(2, "a", latency_ms=2)]
    for index in order:
        store(gauge, [attempts[index]])
    run = gauge.json("report")
    assert (statuses(run["results"]), statuses(run["replaced"])) == (["pass"], ["OOM"])
    with serving(gauge, db="shared.db") as server:
        for _ in range(2):
            gauge("push", to=server.url)
        assert gauge.json("report", server=server.url) == run


def test_a_shard_is_run_again_into_its_store(gauge, suite):
    first, second = (
        gauge.run(suite, shard="2/2", run_id="night", threads=1, machine=name)["results"]
        for name in ("node1", "node2")
    )
    run = gauge.json("report")
    assert (run["replaced"], models(run["missing"])) == (first, ["c", "B"])
    assert run["results"] == [one | {"machine": "node2"} for one in second]
    gauge("db", "prune", older_than="2999-01-01")
    assert gauge.json("report")["replaced"] == [one | {"samples": []} for one in first]


def test_a_run_that_is_refused_leaves_its_output_files(gauge, suite):
    store(gauge, [night(1, [case()])])
    (gauge.folder / "a.csv").write_text("old")
    assert (
        "already has a run"
        in gauge("run", suite, "--accuracy", output="a.csv", run_id="main-1", code=2, **QUICK)[1]
    )
    assert (gauge.folder / "a.csv").read_text() == "old"


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_resume_runs_only_what_is_missing(gauge, suite, stop):
    with gauge.start(
        "run", suite, run_id="night", branch="topic", machine="ci-01", **QUICK
    ) as process:
        while not process.stderr.readline().endswith(": pass\n"):
            assert process.poll() is None
        process.send_signal(stop)
        process.communicate()
    before = gauge.json("report")
    assert before["missing"]
    assert "has no case" in gauge("run", resume="night", prompt_tokens=9, code=2)[1]
    assert "count of threads" in gauge("run", resume="night", threads=37, code=2)[1]

    gauge.folder = gauge.folder / "elsewhere"
    gauge.folder.mkdir()
    after = gauge.json("run", resume="night", db="../torchgauge.db")
    assert (models(after["results"]), after["missing"], after["state"]) == (MODELS, [], "finished")
    assert after["results"][0] == before["results"][0]
    assert (after["started_at"], after["branch"]) == (before["started_at"], "topic")
    assert [one["machine"] for one in after["results"]] == [None] * 3


def test_pytorchs_ci_command_writes_its_files(gauge, plain):
    words = ["--accuracy", "--inference", "--float32", "--timing", "--explain", "-dcpu", "-n50"]
    settings = QUICK | {
        "device": None,
        "only": plain,
        "backend": "transformers",
        "mode": "forward",
        "output": "out/a.csv",
    }
    (gauge.folder / "out").mkdir()
    (gauge.folder / "out/a.csv").write_text("dev,name,batch_size,accuracy\ncpu,earlier,0,timeout\n")
    gauge("run", *words, **settings)
    with (gauge.folder / "out/a.csv").open() as file:
        rows = [(row["name"], row["accuracy"], row["graph_breaks"]) for row in csv.DictReader(file)]
    assert rows == [("earlier", "timeout", ""), (str(plain), "pass", "0")]
    gauge("import", "out/a.json", db="other.db")
    assert statuses(gauge.json("report", db="other.db")["results"]) == ["pass"]


def test_pytorchs_flags_choose_the_cases(gauge, suite):
    def plan(*words):
        cases = gauge.json(
            "run", suite, "--dry-run", "--inference", "--mode=forward,generate", *words
        )["cases"]
        return [
            " ".join(
                one[name] for name in ("model", "backend", "baseline", "variant", "dtype", "mode")
            )
            for one in cases
        ]

    assert plan(
        "--performance",
        "--bfloat16",
        "--export-aot-inductor",
        "-dcpu",
        "-k",
        "^[ab]$",
        "-x",
        "^a$|64",
    ) == ["B aot_inductor transformers default bfloat16 generate"]
    on_gpu = ["--performance", "--only=a", "-k", "nothing", "--device", "cuda"]
    assert plan(*on_gpu, "--inductor") == ["a inductor transformers cudagraphs float32 generate"]
    assert plan(*on_gpu, "--inductor", "--disable-cudagraphs") == [
        "a inductor transformers default float32 generate"
    ]
    assert plan(*on_gpu, "--backend=aot_eager") == [
        "a inductor transformers dynamo_aot_eager float32 generate"
    ]
    for words, cause in {
        "--training --inference": "excludes",
        "--inference --mode=train": "use --training",
        "--output=a.csv": "add --accuracy or --performance",
        "--accuracy --performance": "excludes",
        "--bfloat16 --dtype=float32": "excludes",
    }.items():
        assert cause in gauge("run", suite, *words.split(), code=2)[1]
