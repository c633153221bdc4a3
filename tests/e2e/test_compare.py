import pytest

from documents import case, night, nights, store
from served import serving


def test_a_change_is_judged_by_its_own_series_noise_and_ranked(gauge):
    history = nights({"quiet": [100] * 20, "large": [100] * 20}, noise=0.003)
    for run, noisy in zip(history, nights({"noisy": [100] * 20}, noise=0.08), strict=True):
        run["results"] += noisy["results"]
    last = {one["model"]: one["metrics"]["latency_ms"]["value"] for one in history[-1]["results"]}
    factors = {"quiet": 1.03, "noisy": 1.08, "large": 0.7}
    head = [case(model, latency_ms=last[model] * factor) for model, factor in factors.items()]
    store(gauge, [*history, night(20, head, branch="topic", versions={"torch": "2.14.0"})])

    found = gauge.json("compare", "main", "topic")
    assert [(one["model"], one["finding"]) for one in found["metrics"]] == [
        ("large", "improvement"),
        ("noisy", "noise"),
        ("quiet", "regression"),
    ]
    assert {"name": "torch", "base": "", "head": "2.14.0"} in found["environment"]
    text, _ = gauge("compare", "main", "topic", format="markdown", strict=True, code=1)
    assert text.startswith("**1 regression, 1 improvement**")
    assert "+3.0%" in text
    assert "noisy" not in text


def test_aggregates_cover_only_what_both_runs_have(gauge):
    base = [
        case("a", speedup=2),
        case("b", speedup=8),
        case("slow", speedup=0.1),
        case("gone", speedup=9),
    ]
    head = [
        case("a", speedup=4),
        case("b", speedup=16),
        case("slow", "OOM"),
        case("new", speedup=50),
    ]
    store(gauge, [night(1, base), night(2, head)])
    found = gauge.json("compare", "latest~1", "latest")
    assert found["pass_rate"] == {"cases": 3, "base_passed": 3, "head_passed": 2}
    (mean,) = found["geometric_means"]
    assert (mean["cases"], mean["base"], mean["head"]) == (2, pytest.approx(4), pytest.approx(8))
    assert [(one["model"], one["base"], one["head"]) for one in found["statuses"]] == [
        ("slow", "pass", "OOM"),
        ("new", "absent", "pass"),
        ("gone", "pass", "absent"),
    ]
    assert {one["finding"] for one in found["metrics"]} == {"unjudged"}
    assert "no history to judge by" in gauge("compare", "main-1", "main-2")[0]


def test_a_run_is_named_by_id_commit_branch_or_age(gauge):
    store(gauge, nights({"m": [1, 1, 1]}) + nights({"m": [1]}, first=3, branch="topic"))
    for name, run in {
        "main-0": "main-0",
        "0001ab": "main-1",
        "main": "main-2",
        "main~2": "main-0",
    }.items():
        found = gauge.json("compare", name, "latest")
        assert (found["base"]["id"], found["head"]["id"]) == (run, "topic-3")
    assert 'has no run "nope"' in gauge("compare", "nope", "latest", code=2)[1]


def test_markdown_fits_in_a_comment(gauge):
    models = [f"{'m' * 60}{index}" for index in range(1500)]
    store(
        gauge,
        [
            night(day, [case(model, status) for model in models])
            for day, status in enumerate(["pass", "OOM"])
        ],
    )
    text, _ = gauge("compare", "main-0", "main-1", format="markdown")
    assert "And 1460 more" in text
    assert len(text) < 65536


def test_a_strict_comparison_of_nothing_fails(gauge):
    store(gauge, [night(1, [case("a")]), night(2, [case("b")])])
    assert "no case in common" in gauge("compare", "latest~1", "latest", strict=True, code=1)[0]


def test_the_run_before_is_one_that_shares_a_series(gauge):
    on_x = case("a") | {"machine": "x"}
    store(
        gauge,
        [
            night(1, [on_x], machine="x"),
            night(2, [case("b")], machine="y"),
            night(3, [on_x], machine="y"),
        ],
    )
    assert gauge.json("report", "latest~1")["id"] == "main-1"


def test_among_many_figures_one_that_is_far_out_is_suspected_and_not_noise(gauge):
    history = nights({f"m{index}": [100] * 31 for index in range(300)})
    base, head = (run["results"][0]["metrics"]["latency_ms"] for run in history[-2:])
    head["value"] = base["value"] * 1.07
    store(gauge, history)
    found = gauge.json("compare", "latest~1", "latest", strict=True)
    assert (found["metrics"][0]["model"], found["metrics"][0]["finding"]) == ("m0", "suspected")
    assert found["counts"]["suspected"] <= 3


def test_a_self_check_is_marked_in_a_comparison_and_in_a_history(gauge):
    history = nights({"m": [100] * 6 + [150]})
    history[-1]["results"][0]["accuracy"] = {"self_check": True}
    store(gauge, history)
    assert "[self-check]  Latency" in gauge("compare", "main~1", "main")[0]
    assert gauge.json("compare", "main~1", "main")["metrics"][0]["caveats"] == ["self-check"]
    with serving(gauge) as server:
        (series,) = server.get("history", model="m", metric="latency_ms")["series"]
    assert [point["caveats"] for point in series["points"]] == [[]] * 6 + [["self-check"]]
