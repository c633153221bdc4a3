import pytest

from documents import case, night, store

ACTUAL = "name,accuracy,graph_breaks,unique_graphs,calls_captured,fallbacks_to_eager"
EXPECTED = "name,accuracy,graph_breaks,calls_captured,fallbacks_to_eager"


def check(gauge, actual, expected, code, name="expected.csv", **settings):
    (gauge.folder / "actual.csv").write_text(actual)
    (gauge.folder / name).write_text(expected)
    return gauge("check", actual="actual.csv", expected=name, code=code, **settings)[0].splitlines()


@pytest.mark.parametrize(
    ("model", "actual", "expected", "line", "code"),
    [
        ("m", "pass", "pass", "PASS", 0),
        ("m", "pass_due_to_skip", "pass_due_to_skip", "XFAIL", 0),
        ("m", "OOM", "pass", "FAIL:     accuracy=OOM, expected=pass", 1),
        ("m", "OOM", "timeout", "FAIL:     accuracy=OOM, expected=timeout", 1),
        ("m", "pass", "OOM", "IMPROVED: accuracy=pass, expected=OOM", 1),
        ("m", "", "pass", "MISSING_ACCURACY: accuracy=None, expected=pass", 1),
        ("m", "pass", "pass\nm,pass", "MISSING_EXPECTED: accuracy=pass, expected=None", 1),
        ("yolov3", "pass", "OOM", "PASS_BUT_FLAKY: accuracy=pass, expected=OOM", 0),
        ("yolov3", "OOM", "pass", "FAIL_BUT_FLAKY: accuracy=OOM, expected=pass", 0),
    ],
)
def test_accuracy_verdicts(gauge, model, actual, expected, line, code):
    lines = check(
        gauge,
        f"name,accuracy\n{model},{actual}\n",
        f"name,accuracy\n\n\n\n{model},{expected}\n",
        code,
    )
    assert f"{model:34}  {line}" in lines


@pytest.mark.parametrize(
    ("actual", "expected", "line", "code"),
    [
        ("pass,2,1,96,0", "pass,2.0,100.0,", "PASS", 0),
        ("pass,3,1,100,0", "pass,2,,", "FAIL:               graph_breaks=3, expected=2", 1),
        ("pass,1,1,100,0", "pass,2,,", "IMPROVED:           graph_breaks=1, expected=2", 1),
        ("pass,2,1,94,0", "pass,2,100,0", "FAIL:               calls_captured=94, expected=100", 1),
        (
            "pass,2,1,100,1",
            "pass,2,100,0",
            "FAIL:               fallbacks_to_eager=1, expected=0",
            1,
        ),
        ("pass,-1,1,100,0", "pass,2,,", "INVALID:            graph_breaks=-1, expected=2", 1),
        ("eager_fail_to_run,0,0,0,0", "eager_fail_to_run,5,,", "EAGER_FAILED", 0),
        (
            "pass,0,0,0,0",
            "pass,0,100,0",
            "INVALID:            unique_graphs=0, expected=1 or more",
            1,
        ),
        ("pass,0,0,0,0", "pass,0,0,0", "PASS", 0),
        ("pass,0,0,0,0", "pass,0,,", "INVALID:            unique_graphs=0, expected=1 or more", 1),
        (
            "pass,0,,9,0",
            "pass,0,9,0",
            "INVALID:            unique_graphs=None, expected=1 or more",
            1,
        ),
        ("pass,0,1,,0", "pass,0,9,0", "INVALID:            calls_captured=None, expected=9", 1),
        ("pass,0,1,9,0", "pass,,9,0", "INVALID:            graph_breaks=0, expected=None", 1),
        (
            "fail_accuracy,0,0,0,0",
            "pass,0,9,0",
            "INVALID:            unique_graphs=0, expected=1 or more",
            1,
        ),
        ("fail_accuracy,0,0,0,0", "fail_accuracy,0,9,0", "EAGER_FAILED", 0),
        ("fail_to_run,,,,", "pass,0,9,0", "EAGER_FAILED", 0),
        ("fail_to_run,3,2,9,0", "pass,0,9,0", "FAIL:               graph_breaks=3, expected=0", 1),
    ],
)
def test_graph_break_verdicts(gauge, actual, expected, line, code):
    lines = check(
        gauge,
        f"{ACTUAL}\nm,{actual}\n",
        f"{EXPECTED}\nm,{expected}\n",
        code,
        checker="graph_breaks",
    )
    assert f"{'m':34}  {line}" in lines


def test_rocm_in_the_path_excuses_more_models(gauge):
    files = [f"name,accuracy,graph_breaks\nQwen/Qwen3-0.6B,pass,{breaks}\n" for breaks in (1, 0)]
    check(gauge, *files, 1)
    assert any(
        "FAIL_BUT_FLAKY:     graph_breaks=1" in line for line in check(gauge, *files, 0, "rocm.csv")
    )


def test_an_absent_model_is_listed_and_fails_only_when_strict(gauge):
    files = ["name,accuracy\nhere,pass\n", "name,accuracy\nhere,pass\ncrashed,pass\n"]
    assert f"{'crashed':34}  ABSENT" in check(gauge, *files, 0)
    check(gauge, *files, 1, strict=True)
    check(gauge, "name,accuracy\n", files[1], 1)
    assert "absent.csv" in gauge("check", actual="absent.csv", expected="expected.csv", code=2)[1]

    store(gauge, [night(1, [case("here")])])
    gauge("check", expected="expected.csv")
    assert (
        "crashed aot_inductor: expected by expected.csv:3"
        in gauge("check", expected="expected.csv", strict=True, code=1)[0]
    )


def test_update_merges_sorts_and_keeps_the_linters_blank_lines(gauge):
    old = "name,accuracy,graph_breaks\n\n\n\nb,OOM,0\n\n\n\nkept,pass,1\n"
    check(gauge, "name,accuracy,graph_breaks\nb,pass,2\nA,pass,0\n", old, 0, update=True)
    path = gauge.folder / "expected.csv"
    new = path.read_text()
    assert new.split("\n\n\n\n") == [
        "name,accuracy,graph_breaks",
        "A,pass,0",
        "b,pass,2",
        "kept,pass,1\n",
    ]
    worse = "name,accuracy,graph_breaks\nb,pass,3\n"
    check(gauge, worse, new, 2, update=True)
    assert path.read_text() == new
    check(gauge, worse, new, 0, update=True, reason="issue 7")
    assert "b,pass,3,issue 7\n" in path.read_text()


def test_a_file_with_no_counts_is_not_passed_and_update_makes_none_up(gauge):
    check(
        gauge,
        "name,speedup\nm,1.2\n",
        "name,accuracy,graph_breaks\nm,pass,0\n",
        1,
        checker="graph_breaks",
    )
    check(
        gauge, "name,accuracy,graph_breaks\nb,pass,2\n", "name,accuracy\na,pass\n", 0, update=True
    )
    assert (gauge.folder / "expected.csv").read_text() == "name,accuracy\na,pass\nb,pass\n"


def test_an_unknown_checker_is_refused_before_an_update(gauge):
    expected = "name,accuracy\nm,OOM\n"
    check(gauge, "name,accuracy\nm,pass\n", expected, 2, update=True, checker="acuracy")
    assert (gauge.folder / "expected.csv").read_text() == expected


@pytest.mark.parametrize("lacking", ["actual", "expected"])
def test_a_file_with_no_accuracy_column_is_refused(gauge, lacking):
    for name in ("actual", "expected"):
        column = "float32" if name == lacking else "accuracy"
        (gauge.folder / f"{name}.csv").write_text(f"name,{column}\nm,pass\n")
    _, err = gauge("check", actual="actual.csv", expected="expected.csv", code=2)
    assert f'{lacking}.csv:1: has no "accuracy" column' in err
