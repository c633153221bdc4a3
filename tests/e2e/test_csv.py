"""`--format csv`, and `history`."""

import csv
import io
import random

import pytest

from advice import EAGER, paste, refused
from documents import case, night, nights, store
from program import value
from served import serving


def table(gauge, *words, **settings):
    text = gauge(*words, format="csv", **settings)[0]
    rows = list(csv.DictReader(io.StringIO(text), strict=True))
    assert text.startswith("run,")
    assert all(None not in (*row, *row.values()) for row in rows)
    return rows


def test_every_metric_has_its_columns_and_reads_back_exactly(gauge):
    store(gauge, [night(0, [case()], started_at="unknown")])
    names = gauge.json("report")["results"][0]["metrics"]
    (bare,) = table(gauge, "report")
    assert bare["started_at"] == ""

    draw = random.Random(15)
    metrics = {
        name: {"low": middle * 0.9, "value": middle, "high": middle * 1.1}
        for name in names
        for middle in [10 ** draw.uniform(-12, 18)]
    }
    metrics |= {"graph_breaks": {"value": 0}}
    settings = {"config": {"layers": 2}, "options": {"shapes": "static", "tf32": "true"}}
    store(gauge, [night(1, [case() | settings | {"metrics": metrics}], missing=[case("lost")])])
    full, lost = table(gauge, "report")
    assert list(full) == list(bare)
    for name, estimate in metrics.items():
        for end, column in (("value", name), ("low", f"{name}_low"), ("high", f"{name}_high")):
            assert (float(full[column]) if full[column] else None) == estimate.get(end)
            assert bare[column] == lost[column] == ""
    assert (full["config"], full["options"]) == ("layers=2", "shapes=static, tf32=true")
    assert list(full.values())[:4] == ["main-1", "2026-01-02T02:00:00Z", "0001abcd", "main"]
    assert (lost["model"], lost["status"]) == ("lost", "missing")


def test_text_stays_text(gauge):
    formulas = ["=1+1", "+A1", "-A1", "@SUM(A1)", " =1", "\t=1", "\n=1", "\uff1d1", "\xa0=1"]
    plain = ['a,"b";\nc', "é 模型", "a=b"]
    results = [case(f"m{n}", "OOM") | {"message": text} for n, text in enumerate(formulas + plain)]
    store(gauge, [night(1, results, branch="=b")])
    rows = table(gauge, "history")
    assert [row["message"] for row in rows] == [f"'{text}" for text in formulas] + plain
    assert rows[0]["branch"] == "'=b"


def test_run_and_ab_print_what_report_does(gauge, plain):
    settings = EAGER | {"model": plain, "steps": "time"}
    (row,) = table(gauge, "run", **settings)
    assert table(gauge, "report") == table(gauge, "history") == [row]
    assert float(row["latency_ms"]) == value(gauge.json("report")["results"][0], "latency_ms")
    assert row["caveats"] == "self-check"
    (paired,) = table(gauge, "ab", b_set="threads=1", **settings)
    assert (paired["baseline"], bool(paired["ab_verdict"])) == ("A", True)


@pytest.fixture
def history(gauge):
    documents = nights({"a": [1, 2, 3], "b,c": [4, 5, 6]})
    documents[1]["results"][0] |= {"disturbed": "busy", "warnings": ["one", "two"]}
    documents[1]["results"][1] |= {"verdict": "PASS", "ab": {"verdict": "slower"}}
    documents[2]["missing"] = [case("lost")]
    other = [case("a", "OOM") | {"backend": "eager", "message": "full"}]
    store(gauge, [night(3, other, "topic", "ci-02"), *reversed(documents)])


@pytest.mark.usefixtures("history")
def test_a_history_is_its_runs_oldest_first_from_a_store_or_a_server(gauge):
    runs = ("main-0", "main-1", "main-2", "topic-3")
    rows = [row for run in runs for row in table(gauge, "report", run)]
    with serving(gauge) as server:
        for source in ({}, {"server": server.url}):
            assert table(gauge, "history", **source) == rows
            for filters, kept in (
                ({"model": "a"}, [0, 2, 4, 7]),
                ({"model": "b,c"}, [1, 3, 5]),
                ({"model": "lost,a", "branch": "main"}, [0, 2, 4, 6]),
                ({"machine": "ci-02"}, [7]),
                ({"backend": "eager", "mode": "generate", "device": "cpu"}, [7]),
                ({"since": "2026-01-02", "until": "2026-01-03", "exclude": "^a$"}, [3, 5, 6]),
            ):
                assert table(gauge, "history", **filters | source) == [rows[i] for i in kept]
        assert server.get("results", run="main-2", model="a")["total"] == 1


@pytest.mark.usefixtures("history")
def test_a_history_has_the_other_formats_and_is_never_empty(gauge):
    rows = table(gauge, "history")
    objects = gauge.json("history")["rows"]
    assert [one["latency_ms"] for one in objects] == [
        float(row["latency_ms"]) if row["latency_ms"] else None for row in rows
    ]
    assert set(objects[0]) == set(rows[0])
    command = refused(gauge, "no stored case matches; `(.+)`", "history", dtype="float16")
    assert "pass [disturbed]" in paste(gauge, command)
    assert refused(gauge, "--since: .* such as (.+)", "history", since="May") == "2026-12-25"


def test_a_servers_history_is_read_past_its_first_pages(gauge):
    wide = night(0, [case(f"m{n}") for n in range(1001)])
    later = [night(1, []) | {"id": f"empty-{n}"} for n in range(1000)]
    store(gauge, [wide, *later])
    with serving(gauge) as server:
        assert len(table(gauge, "history", server=server.url, until="2026-01-01")) == 1001
