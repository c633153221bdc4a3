import json

from documents import case, night, nights, store

STEADY = [100] * 30


def changes(gauge, code, **settings):
    return gauge.json("regressions", code=code, **settings)["changes"]


def test_a_step_is_suspected_then_confirmed_then_recovered(gauge):
    store(gauge, nights({"m": STEADY}))
    assert changes(gauge, 0) == []
    store(gauge, nights({"m": [110]}, first=30))
    assert [(one["state"], one["first_run"]) for one in changes(gauge, 0)] == [
        ("suspected", "main-30")
    ]

    store(gauge, nights({"m": [110] * 3}, first=31))
    (change,) = changes(gauge, 1)
    assert (change["state"], change["direction"], change["metric"]) == (
        "confirmed",
        "regression",
        "latency_ms",
    )
    assert (change["previous_commit"], change["first_commit"]) == ("0029abcd", "0030abcd")
    assert abs(change["ratio"] - 1.1) < 0.02
    assert "0029abcd..0030abcd" in gauge("regressions", code=1)[0]

    store(gauge, nights({"m": [100] * 4}, first=34))
    found = {one["direction"]: one for one in changes(gauge, 0)}
    assert found["regression"]["recovered"]
    assert found["improvement"]["first_run"] == "main-34"


def test_a_change_with_no_date_is_not_the_newest(gauge):
    levels = STEADY + [120] * 4
    undated = nights({"undated": levels}, first=100, machine="other", started_at="unknown")
    store(gauge, undated + nights({"dated": levels}))
    assert [one["model"] for one in changes(gauge, 1)] == ["dated", "undated"]


def test_spikes_are_no_steps_and_drift_is_found(gauge):
    spiky = STEADY + [150] + STEADY + [140, 160] + [100] * 37
    store(gauge, nights({"spiky": spiky, "drifts": [100 + 0.1 * day for day in range(100)]}))
    found = changes(gauge, 1)
    assert {one["model"] for one in found} == {"drifts"}
    assert found[0]["gradual"]


def test_a_large_step_does_not_hide_a_small_one_after_it(gauge):
    store(gauge, nights({"m": STEADY + [200] * 8 + [210] * 5}))
    assert [one["first_run"] for one in changes(gauge, 1)] == ["main-38", "main-30"]


def test_which_way_is_worse_depends_on_the_metric(gauge):
    store(gauge, nights({"up": STEADY + [110] * 5, "down": STEADY + [90] * 5}, metric="speedup"))
    assert {one["model"]: one["direction"] for one in changes(gauge, 1)} == {
        "up": "improvement",
        "down": "regression",
    }


def test_an_accepted_change_stays_so_and_excuses_no_later_one(gauge):
    store(gauge, nights({"m": STEADY + [110] * 4}))
    (change,) = changes(gauge, 1)
    assert "Nothing was accepted" in gauge("accept", change["id"], "ffffff", reason="x", code=2)[1]
    gauge("accept", change["id"], reason=" ", code=2)
    changes(gauge, 1)

    gauge("accept", change["id"][:6], reason="safer | @kernel")
    store(gauge, nights({"m": [110] * 10}, first=34))
    assert changes(gauge, 0)[0]["accepted"]["reason"] == "safer | @kernel"
    assert "safer \\| @&#8288;kernel" in gauge("regressions", format="markdown")[0]
    store(gauge, nights({"m": [120] * 4}, first=44))
    assert [one["fails_gate"] for one in changes(gauge, 1)] == [True, False]


def test_branches_machines_and_failures_keep_out_of_a_history(gauge):
    store(gauge, nights({"m": STEADY}) + nights({"m": [150] * 6}, first=30, branch="topic"))
    store(gauge, nights({"m": [170] * 6}, first=40, machine="ci-02"))
    store(
        gauge, [night(day, [case(status="fail_accuracy", latency_ms=300)]) for day in range(50, 56)]
    )
    assert changes(gauge, 0) == changes(gauge, 0, branch="topic") == []
    assert 'did you mean "main"' in gauge("regressions", branch="mian", code=2)[1]


def test_a_run_is_gated_on_its_own_series(gauge):
    store(gauge, nights({"slow": STEADY + [110] * 4, "fine": [100] * 34}))
    store(gauge, nights({"fine": [100]}, first=34))
    assert changes(gauge, 0, run="main-34") == []
    assert len(changes(gauge, 1, run="main-33")) == 1


def test_two_thousand_steady_series_raise_no_alarm(gauge):
    store(gauge, nights({f"m{index}": [100] * 20 for index in range(2000)}))
    assert "confirmed" not in json.dumps(changes(gauge, 0))


def test_runs_that_are_all_far_out_confirm_a_step_though_they_disagree(gauge):
    erratic = [*STEADY, 200, 320, 150, 260, 400]
    runaway = STEADY + [100 * 1.2**power for power in range(1, 6)]
    store(gauge, nights({"erratic": erratic, "runaway": runaway}))
    found = {one["model"]: one["previous_run"] for one in changes(gauge, 1) if one["fails_gate"]}
    assert set(found) == {"erratic", "runaway"}
    assert found["erratic"] == "main-29"


def test_the_commit_range_holds_two_steps_that_are_close_and_what_is_left_is_shown(gauge):
    store(gauge, nights({"m": STEADY + [110] * 2 + [130] * 10 + [106] * 10}))
    change = changes(gauge, 1)[0]
    assert (change["previous_run"], round(change["latest"] / change["before"], 1)) == (
        "main-29",
        1.1,
    )
    assert "now +" in gauge("regressions", code=1)[0]


def test_an_accepted_drift_excuses_no_step_after_it(gauge):
    drift = [100 + 0.3 * day for day in range(60)]
    store(gauge, nights({f"m{index}": drift for index in range(40)}))
    gauge("accept", *(one["id"] for one in changes(gauge, 1)), reason="known")
    store(gauge, nights({f"m{index}": [drift[-1] * 1.05] * 20 for index in range(40)}, first=60))
    assert len({one["model"] for one in changes(gauge, 1) if one["fails_gate"]}) == 40
