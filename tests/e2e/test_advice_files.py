"""The advice of errors in CSVs, run documents and hardware profiles works when it is followed."""

import json

import pytest

from advice import EAGER, MEANT, advice_in, passes, paste, refused, write
from documents import case, night, store

TO_EXPECT = r"To expect these results from now on:\n  (.+)"
PASSING = "name,accuracy\nm,pass\n"
TIMED = "dev,name,batch_size,speedup,abs_latency\ncpu,m,1,1.5,2.5\n"

# A CSV, its advice, and the edit that follows the advice. @ stands for what the advice names.
EXPECTED = {
    "column": ("name,accuracy,dtpye\nm,pass,\n", MEANT, "dtpye", "@"),
    "status": ("name,accuracy\nm,psas\n", MEANT, "psas", "@"),
    "remove one": (PASSING + "m,timeout\n", "remove one", "m,timeout\n", ""),
    "narrower row": (
        "name,accuracy,mode\nm,pass,\nm,timeout,\n",
        "add a narrower row",
        "timeout,\n",
        "timeout,\nm,pass,generate\n",
    ),
    "quote": ("name,accuracy,reason\nm,pass,a, b\n", "quote any cell", "a, b", '"a, b"'),
    "commas": ("name|accuracy\nm|pass\n", "separate cells with commas", "|", ","),
    "semicolons": ("name|accuracy\nm|pass\n", "separate cells with .*semicolons", "|", ";"),
    "tabs": ("name|accuracy\nm|pass\n", "separate cells with .*tabs", "|", "\t"),
}


@pytest.mark.parametrize(("text", "pattern", "old", "new"), EXPECTED.values(), ids=EXPECTED)
def test_an_expected_csv_is_mended_as_advised(gauge, text, pattern, old, new):
    store(gauge, [night(1, [case()])])
    named = refused(gauge, pattern, "check", expected=write(gauge, "e.csv", text))
    write(gauge, "e.csv", text.replace(old, new.replace("@", named)))
    assert gauge("check", expected="e.csv")[0].startswith("PASS")


def test_a_device_goes_from_its_column_into_the_path(gauge):
    store(gauge, [night(1, [case() | {"device": "cuda", "backend": "eager"}])])
    write(gauge, "e/eager.csv", "name,accuracy,device\nm,pass,cuda\n")
    path = refused(gauge, r"the path says it, as in (\S+)", "check", expected="e")
    (gauge.folder / "e/eager.csv").unlink()
    write(gauge, f"e/{path}", PASSING)
    assert gauge("check", expected="e")[0].startswith("PASS")


def test_the_row_that_a_verdict_names_is_added_and_edited(gauge):
    store(gauge, [night(1, [case()]), night(2, [case(status="timeout")])])
    (gauge.folder / "e").mkdir()
    out, _ = gauge("check", run="main-1", expected="e", code=1)
    write(gauge, advice_in(out, r"add a row to (\S+)"), PASSING)
    gauge("check", run="main-1", expected="e")

    file, line = advice_in(gauge("check", expected="e", code=1)[0], r"edit (\S+)").split(":")
    rows = (gauge.folder / file).read_text().splitlines()
    rows[int(line) - 1] = "m,timeout"
    write(gauge, file, "\n".join(rows))
    assert gauge("check", expected="e")[0].startswith("XFAIL")


@pytest.mark.parametrize("status", ["pass", "timeout"])
def test_the_printed_command_expects_a_runs_results(gauge, status):
    store(gauge, [night(1, [case(status=status)], id="it's 1"), night(2, [])], db="my runs.db")
    (gauge.folder / "my rows").mkdir()
    settings = {"run": "it's 1", "db": "my runs.db", "expected": "my rows"}
    paste(gauge, refused(gauge, TO_EXPECT, "check", code=1, **settings))
    gauge("check", **settings)


@pytest.mark.parametrize("expected", ["new", "new/e.csv"])
def test_update_makes_the_expectations_that_are_absent(gauge, expected):
    store(gauge, [night(1, [case()])])
    gauge(
        "check", refused(gauge, r"(--\w+) makes it", "check", expected=expected), expected=expected
    )
    assert gauge("check", expected=expected)[0].startswith("PASS")


def test_a_run_names_the_command_that_makes_its_expectations(gauge, plain):
    settings = {"model": plain, "db": "my runs.db"}
    pattern = r"run without --expected, and then make it with: (.+)"
    command = refused(gauge, pattern, "run", expected="new", **EAGER | settings)
    passes(gauge, **settings)
    paste(gauge, command)
    assert passes(gauge, expected="new", **settings)["verdict"] == "PASS"


def test_cases_that_a_csv_cannot_tell_apart_get_a_name_each(gauge):
    def update(number, name):
        store(gauge, [night(number, [case(), case(name, "timeout") | {"batch_size": 64}])])
        return ("check", "--expected=e", "--update", "--reason=slow")

    refused(gauge, 'give one another "name" in the suite', *update(1, "m"))
    assert "XFAIL" in gauge(*update(2, "m-64"))[0]


@pytest.mark.parametrize(
    ("actual", "expected"), [("pass,0", "fail_accuracy,0"), ("timeout,0", "pass,0")]
)
def test_the_printed_command_expects_a_csvs_results(gauge, actual, expected):
    settings = {
        name: write(gauge, f"my {name}.csv", f"name,accuracy,graph_breaks\nm,{row}\n")
        for name, row in {"actual": actual, "expected": expected}.items()
    }
    paste(gauge, refused(gauge, TO_EXPECT, "check", code=1, **settings))
    gauge("check", **settings)


@pytest.mark.parametrize(
    ("actual", "settings"),
    [
        ("name,graph_breaks\nm,1\n", {"checker": "graph_breaks"}),
        ("name,accuracy,graph_breaks\n", {}),
        ("name,accuracy,graph_breaks\nother,pass,0\n", {"strict": True}),
    ],
    ids=["counts alone", "no rows", "absent model"],
)
def test_no_update_is_advised_where_it_would_not_help(gauge, actual, settings):
    write(gauge, "e.csv", "name,accuracy,graph_breaks\nm,pass,0\nother,pass,0\n")
    actual = write(gauge, "a.csv", actual)
    assert "--update" not in gauge("check", actual=actual, expected="e.csv", code=1, **settings)[1]


@pytest.mark.parametrize(
    ("words", "pattern", "mended"),
    [
        ("counts.csv --expected e/e.csv", r"alone with (.+)", "counts.csv --expected e/e.csv @"),
        ("timed.csv --expected e/e.csv", "a file that has one", "a.csv --expected e/e.csv"),
        ("a.csv --expected e", "name the one expected CSV", "a.csv --expected e/e.csv"),
        (
            "a.csv --expected e --format junit",
            r"from .* (\w+)",
            "a.csv --expected e/e.csv --format @",
        ),
    ],
)
def test_check_is_given_the_csvs_that_it_asks_for(gauge, words, pattern, mended):
    for name in ("a.csv", "e/e.csv"):
        write(gauge, name, "name,accuracy,graph_breaks\nm,pass,2\n")
    write(gauge, "counts.csv", "name,graph_breaks\nm,2\n")
    write(gauge, "timed.csv", TIMED)
    named = refused(gauge, pattern, "check", "--actual", *words.split())
    assert "0 of " in gauge("check", "--actual", *mended.replace("@", named).split())[0]


DOCUMENT = json.dumps(night(1, [case(latency_ms=7)]))
IMPORTS = {
    "decimal mark": (
        TIMED + 'cpu,n,1,"1,250",2.5\n',
        "one decimal mark",
        '"1,250"',
        "1.25",
    ),
    "time": (DOCUMENT.replace("2026-01-02T02:00:00Z", "noon"), r"such as (\S+)", "noon", "@"),
    "zero": (DOCUMENT.replace(": 7", ": 0"), r"not measured is (\w+)", '{"value": 0}', "@"),
}


@pytest.mark.parametrize(("text", "pattern", "old", "new"), IMPORTS.values(), ids=IMPORTS)
def test_a_file_to_import_is_mended_as_advised(gauge, text, pattern, old, new):
    named = refused(gauge, pattern, "import", write(gauge, "file", text))
    gauge("import", write(gauge, "file", text.replace(old, new.replace("@", named))))
    assert gauge.json("report")["results"][0]["model"] == "m"


def test_a_run_with_no_date_is_given_one(gauge):
    flag = advice_in(
        gauge("import", write(gauge, "a.csv", TIMED), db="a.db")[0], r"(--\w+) gives one"
    )
    date = refused(gauge, r"as in (\S+)", "import", "a.csv", flag, "25/12/2026")
    assert "no date" not in gauge("import", "a.csv", flag, date)[0]
    assert gauge.json("report")["started_at"].startswith(date)


def test_rows_of_two_branches_are_imported_with_no_run_id(gauge):
    record = {"metric": {"name": "speedup", "benchmark_values": [1.5]}}
    records = [record | {"head_branch": name, "model": {"name": name}} for name in ("main", "pr")]
    refused(gauge, "leave out --run-id", "import", write(gauge, "a.json", records), run_id="one")
    gauge("import", "a.json")
    assert [gauge.json("report", name)["branch"] for name in ("main", "pr")] == ["main", "pr"]
