"""No gate is green on what it did not judge, and no history is fooled by what surrounds it."""

import json
import random
import sqlite3
import subprocess
from contextlib import closing

import pytest

from advice import EAGER, paste, refused, write
from documents import case, night, nights, store
from program import PROGRAM, ROOT
from served import serving

STEADY = [100] * 30


def changes(gauge, code, **settings):
    return gauge.json("regressions", code=code, **settings)["changes"]


def series(first=0, fields=None, run=None, **levels):
    """Nights of one case, with the true values of each of its metrics."""

    def noisy(day, values):
        luck = random.Random(day)
        return {name: one * luck.gauss(1, 0.005) for name, one in zip(levels, values, strict=True)}

    return [
        night(day, [case(**noisy(day, values)) | (fields or {})], **run or {})
        for day, values in enumerate(zip(*levels.values(), strict=True), first)
    ]


def edit(gauge, statement):
    with closing(sqlite3.connect(gauge.folder / "torchgauge.db")) as database, database:
        database.execute(statement)


def accept_by_hand(gauge, metric, run, ratio):
    """Writes the note that a store of schema 2 may hold."""
    edit(
        gauge,
        f"INSERT INTO acceptances SELECT 1, '{metric}', key, {ratio}, 'of old', "
        f"'2026-03-01T00:00:00Z' FROM runs WHERE id = '{run}'",
    )


def test_a_strict_comparison_must_judge_a_series(gauge):
    store(gauge, nights({"m": STEADY}) + nights({"m": [100]}, first=30, branch="same"))
    store(gauge, nights({"m": [990]}, first=31, branch="pr", machine="other"))
    assert "1 of 1 series judged" in gauge("compare", "main", "same", strict=True)[0]
    found = gauge.json("compare", "main", "pr", strict=True, code=1)
    assert (found["judged"], found["series"], found["passes"]) == (0, 1, False)
    assert "no series could be judged" in gauge("compare", "main", "pr")[0]
    assert "the same run" in gauge("compare", "main-9", "main-9", strict=True, code=1)[0]


def test_a_new_branch_is_judged_by_the_trunks_noise(gauge):
    store(gauge, nights({"m": STEADY}) + nights({"m": [100, 101, 120]}, first=30, branch="pr"))
    assert gauge.json("compare", "pr~2", "pr~1", strict=True)["judged"] == 1
    assert gauge.json("compare", "pr~1", "pr", strict=True, code=1)["counts"]["regression"] == 1


def test_runs_with_no_figures_are_judged_by_their_statuses(gauge):
    store(gauge, [night(day, [case()]) for day in (0, 1)])
    assert gauge.json("compare", "main~1", "main", strict=True)["judged"] == 1


def test_first_nights_pass_but_a_run_that_measured_nothing_does_not(gauge):
    store(gauge, nights({"m": [100] * 2}))
    assert "0 of 1 series judged" in gauge("regressions", run="latest")[0]
    store(gauge, nights({"m": STEADY}, first=2))
    assert gauge.json("regressions", run="latest")["judged"] == 1
    store(gauge, [night(40, [case(status="pass_due_to_skip")])])
    assert gauge.json("regressions", run="latest", code=1)["obstacle"] == "no case passed"


def test_a_machine_label_that_changes_every_night_is_no_way_to_stay_green(gauge):
    runs = [night(day, [case(latency_ms=9)], machine=f"runner{day}") for day in range(12)]
    store(gauge, runs[:7])
    gauge("regressions")
    store(gauge, runs)
    assert "the same --machine" in gauge("regressions", code=1)[0]
    gauge("import", "runs.jsonl", machine="pool", db="pool.db")
    assert gauge.json("regressions", db="pool.db")["judged"] == 1


def test_a_run_whose_cases_are_all_skipped_fails_unless_it_is_one_shard(gauge, plain):
    skipped = {"model": str(plain), "skip": [{"reason": "too large"}]}
    suite = write(gauge, "suite.yaml", {"models": [skipped]})
    assert "Judged 0 of 1 series" in gauge("run", suite, code=1, **EAGER)[1]
    write(gauge, "expected.csv", f"name,accuracy\n{plain},pass_due_to_skip\n")
    assert "Judged 0 of 1 series" in gauge("check", expected="expected.csv", code=1)[1]
    gauge("run", suite, shard="1/2", run_id="night", **EAGER | {"batch_size": "1,2"})


def test_the_nightly_gate_fails_when_an_expected_model_never_ran(gauge):
    def gate(*expected):
        write(gauge, "e.csv", "name,accuracy\n" + "".join(f"{name},pass\n" for name in expected))
        shard = write(gauge, "shard.json", night(0, [case(latency_ms=1)]))
        command = [ROOT / "scripts/nightly-gate", "history.db", "main-0", "e.csv", "out", shard]
        env = gauge.env | {"TORCHGAUGE": str(PROGRAM)}
        code = subprocess.run(command, cwd=gauge.folder, env=env).returncode
        return code, (gauge.folder / "out/summary.md").read_text()

    code, summary = gate("m")
    assert (code, "Judged 1 of 1 series" in summary) == (0, True)
    code, summary = gate("m", "forgotten")
    assert (code, "forgotten" in summary) == (1, True)


@pytest.mark.parametrize(
    "unfinished",
    [
        {"state": "running", "missing": [case()]},
        {"shards": {"count": 2, "plan": "p", "awaited": [{"index": 2, "cases": [case()]}]}},
    ],
)
def test_a_branch_means_its_newest_finished_run(gauge, unfinished):
    store(gauge, [*nights({"m": STEADY}), night(30, [], **unfinished)])
    store(gauge, nights({"m": [150]}, first=31, branch="pr"))
    found = gauge.json("compare", "main", "pr", strict=True, code=1)
    assert (found["base"]["id"], found["newer_runs"]) == ("main-29", ["main-30"])
    assert (found["counts"]["regression"], found["counts"]["improvement"]) == (1, 0)

    store(gauge, [night(32, [], branch="new", **unfinished)])
    newest = refused(gauge, 'no finished run; .* the id "(.+)"', "report", "new")
    assert gauge.json("report", newest)["id"] == "new-32"


def test_a_case_that_one_side_lacks_is_no_change_but_a_partial_head_does_not_pass(gauge):
    runs = nights({"m": STEADY})
    runs[-2] |= {"missing": [case("late")]}
    runs[-2]["results"] += [case("gone", "OOM")]
    runs[-1]["results"] += [case("late"), case("new", "OOM")]
    store(gauge, runs)
    forward = gauge.json("compare", "main~1", "main", strict=True)
    backward = gauge.json("compare", "main", "main~1", strict=True, code=1)
    for found in (forward, backward):
        assert [one["direction"] for one in found["statuses"]] == ["neither"] * 3
    assert backward["obstacle"] == "the head is missing 1 of its cases"


OLD_BOX, NEW_BOX = ({"machine": f"x86_64-{cores}c-985c5319"} for cores in (8, 4))


@pytest.mark.parametrize(
    ("old", "new", "named"),
    [
        ({"fields": {"threads": 8}}, {"fields": {"threads": 7}}, "threads 8 → 7"),
        ({"fields": {"device_name": "A"}}, {"fields": {"device_name": "B"}}, "device_name A → B"),
        ({"run": OLD_BOX}, {"run": NEW_BOX}, "cores 8 → 4"),
    ],
)
def test_a_slower_twin_fails_until_it_is_accepted(gauge, old, new, named):
    store(gauge, series(latency_ms=STEADY, **old) + series(30, latency_ms=[110], **new))
    assert [one["standing"] for one in changes(gauge, 0)] == ["suspected"]
    store(gauge, series(31, latency_ms=[110], **new))
    (change,) = changes(gauge, 1, run="latest")
    assert (change["previous_run"], change["first_run"]) == ("main-29", "main-30")
    assert change["hardware"][0]["name"] == named.split()[0]
    store(gauge, series(32, latency_ms=[110] * 30, **new))
    assert named in gauge("regressions", code=1)[0]
    gauge("accept", change["id"], reason="a smaller machine")
    assert [one["standing"] for one in changes(gauge, 0)] == ["settled"]


@pytest.mark.parametrize(("level", "direction"), [(100, "neither"), (50, "improvement")])
def test_a_twin_that_is_no_slower_is_listed_and_passes(gauge, level, direction):
    store(gauge, series(0, {"threads": 8}, latency_ms=STEADY, peak_host_bytes=STEADY))
    store(gauge, series(30, {"threads": 9}, latency_ms=[level] * 8, peak_host_bytes=[200] * 8))
    assert [one["direction"] for one in changes(gauge, 0)] == [direction]


@pytest.mark.parametrize("together", [3, 30])
def test_series_that_ran_side_by_side_are_no_twins(gauge, together):
    runs = series(0, {"threads": 8}, latency_ms=STEADY)
    slower = series(30 - together, {"threads": 1}, latency_ms=[400] * (together + 5))
    for run, other in zip(runs[-together:], slower, strict=False):
        run["results"] += other["results"]
    store(gauge, runs + slower[together:])
    assert changes(gauge, 0) == []


def test_a_weekly_series_has_not_stopped_until_it_misses_its_turn(gauge):
    store(gauge, series(0, {"threads": 8}, latency_ms=[100] * 50)[::7])
    nightly = series(50, {"threads": 1}, latency_ms=[400] * 12)
    store(gauge, nightly[:6])
    assert [one["standing"] for one in changes(gauge, 0)] == ["suspected"]
    store(gauge, nightly)
    assert [one["standing"] for one in changes(gauge, 1)] == ["open"]


def test_a_trial_on_other_hardware_sets_no_standard(gauge):
    usual = series(0, {"threads": 8}, latency_ms=[100] * 40)
    for level in (400, 50):
        trial = series(30, {"threads": 16}, latency_ms=[level] * 6)
        store(gauge, usual[:30] + trial + usual[36:], db=f"{level}.db")
        assert changes(gauge, 0, db=f"{level}.db") == []


def test_a_twin_inherits_an_open_regression(gauge):
    store(gauge, series(0, {"threads": 8}, latency_ms=STEADY + [120] * 6))
    store(gauge, series(36, {"threads": 7}, latency_ms=[120] * 6))
    assert changes(gauge, 1, run="latest")[0]["first_run"] == "main-30"


def again(first, commits, level):
    runs = nights({"m": [level] * len(commits)}, first=first)
    return [run | {"commit": f"{one:04d}abcd"} for run, one in zip(runs, commits, strict=True)]


def test_measuring_an_old_commit_again_cures_nothing(gauge):
    store(gauge, nights({"m": STEADY + [200] * 6}))
    with serving(gauge) as server:
        (change,) = server.get("changes")["changes"]
        store(gauge, again(36, [29] * 4, 100))
        assert [one["id"] for one in changes(gauge, 1)] == [change["id"]]
        assert server.get("changes") == gauge.json("regressions", code=1)
        (history,) = server.get("history", model="m")["series"]
    assert [point["run"] for point in history["points"][33:35]] == ["main-39", "main-30"]
    assert gauge.json("report", "main")["id"] == "main-35"
    assert gauge.json("report", "main~1")["id"] == "main-34"


def test_old_commits_that_are_as_slow_as_ever_are_no_regression(gauge):
    store(gauge, nights({"m": [120] * 15 + [100] * 15}) + again(30, [5, 6, 7, 8], 120))
    assert [one["direction"] for one in changes(gauge, 0)] == ["improvement"]


def test_a_branch_that_stays_at_an_old_commit_was_rolled_back(gauge):
    store(gauge, nights({"m": STEADY + [200] * 6}) + again(36, [29] * 15, 100))
    assert changes(gauge, 0)[-1]["recovered"]
    assert gauge.json("report", "main")["id"] == "main-50"


def test_variables_are_recorded_with_no_secret_and_compared(gauge):
    def run(name, **variables):
        gauge.env |= variables
        return gauge.run(model="./absent", run_id=name, code=1)["variables"]

    run("a", OMP_PLACES="cores")
    recorded = run(
        "b",
        OMP_PLACES="threads",
        LD_PRELOAD="libm.so.6",
        TORCHINDUCTOR_REDIS_URL="redis://me:hunter2@cache/0",
        TORCH_HUB_TOKEN="hunter3",
        TORCHGAUGE_TOKEN="hunter4",
    )
    assert "hunter" not in json.dumps(recorded)
    differs = gauge.json("compare", "a", "b")["environment"]
    assert {"name": "OMP_PLACES", "base": "cores", "head": "threads"} in differs
    assert {"LD_PRELOAD", "TORCHINDUCTOR_REDIS_URL"} <= {one["name"] for one in differs}
    store(gauge, [night(0, [case()])])
    assert "OMP_PLACES" not in gauge("compare", "main-0", "b")[0]


@pytest.mark.parametrize("date", ["2999-01-01", "1970-01-02"])
def test_an_impossible_date_is_refused_and_can_be_put_right(gauge, date):
    wrong = night(1, [case()], started_at=date, finished_at=date)
    message = store(gauge, [night(0, [case()]), wrong], code=2)[1]
    assert f'runs.jsonl:2: run "main-1": "started_at" is {date}' in message
    with serving(gauge) as server:
        assert (server.post("runs", wrong)[0], server.get("runs")["total"]) == (400, 0)
    write(gauge, "a.csv", "dev,name,batch_size,speedup\ncuda,m,1,1.5\n")
    assert "a.csv" in gauge("import", "a.csv", date=date, code=2)[1]
    flag = refused(gauge, r"its true (--\w+)", "import", write(gauge, "wrong.json", wrong))
    assert "Added 1 result" in gauge("import", "wrong.json", flag, "2026-01-02")[0]


def test_a_stored_run_from_the_future_is_disregarded_until_it_is_removed(gauge):
    store(gauge, nights({"m": STEADY + [200] * 6 + [100] * 3}))
    edit(
        gauge,
        "UPDATE runs SET started_at = '2999' || substr(started_at, 5), info = replace(info, "
        "'\"2026-', '\"2999-') WHERE id IN ('main-36', 'main-37', 'main-38')",
    )
    found = gauge.json("regressions", code=1)
    assert (found["runs"], found["misdated"]) == (36, ["main-36", "main-37", "main-38"])
    assert [gauge.json("report", name)["id"] for name in ("latest", "main")] == ["main-35"] * 2
    assert "impossible date" in gauge.json("regressions", run="main-38", code=1)["obstacle"]
    assert gauge.json("compare", "main", "main-38")["head"]["id"] == "main-38"
    with serving(gauge) as server:
        overview = server.get("overview")
    assert (overview["ticks"][-1]["id"], overview["regressions"]["total"]) == ("main-35", 1)
    out, _ = gauge("regressions", code=1)
    command, ids = out.split("`")[1], out.rstrip(".\n").rsplit(": ", 1)[1]
    paste(gauge, f"{command} {ids.replace(',', '')}")
    assert gauge.json("regressions", code=1)["misdated"] == []


def test_a_run_is_removed_whole_and_an_acceptance_outlives_it(gauge):
    store(gauge, nights({"m": STEADY + [120] * 10}))
    gauge("accept", changes(gauge, 1)[0]["id"], reason="meant")
    with serving(gauge) as server:
        assert 'has no run "nope"' in gauge("db", "remove", "main-30", "nope", code=2)[1]
        assert "Would remove run main-39" in gauge("db", "remove", "latest", dry_run=True)[0]
        assert server.get("runs")["total"] == 40
        assert "main-31 and its 1 result" in gauge("db", "remove", "main-31", "main-30")[0]
        assert server.get("runs")["total"] == 38
        assert server.get("changes") == gauge.json("regressions")
        assert changes(gauge, 0)[0]["first_run"] == "main-32"
        gauge("db", "remove", "main-39")
        store(gauge, [night(39, [case("other")])])
        assert [one["model"] for one in server.get("results")["results"]] == ["other"]


def test_a_baseline_with_no_row_is_watched(gauge):
    runs = series(0, {"baseline": "eager"}, latency_ms=[100] * 38, speedup=[1.2] * 30 + [2.4] * 8)
    store(gauge, runs)
    (change,) = changes(gauge, 1)
    assert (change["metric"], round(change["ratio"], 1)) == ("baseline_latency_ms", 2)
    found = gauge.json("compare", "main-29", "main", strict=True, code=1)
    assert [one["metric"] for one in found["metrics"] if one["finding"] == "regression"] == [
        "baseline_latency_ms"
    ]
    with serving(gauge) as server:
        (history,) = server.get("history", model="m", metric=change["metric"])["series"]
    assert (round(history["points"][-1]["value"], -1), history["changes"]) == (240, [change])

    own = series(0, {"backend": "eager", "baseline": "eager"}, latency_ms=[120] * 30 + [240] * 8)
    for run, other in zip(runs, own, strict=True):
        run["results"] += other["results"]
    store(gauge, runs, db="rows.db")
    failing = [one for one in changes(gauge, 1, db="rows.db") if one["fails_gate"]]
    assert [(one["backend"], one["metric"]) for one in failing] == [("eager", "latency_ms")]


def test_a_disturbed_result_is_in_no_history_and_is_not_judged(gauge):
    store(gauge, series(latency_ms=STEADY))
    store(gauge, series(30, {"disturbed": "another process"}, latency_ms=[900] * 5))
    assert changes(gauge, 0) == []
    assert "disturbed" in gauge.json("regressions", run="latest", code=1)["obstacle"]
    found = gauge.json("compare", "main-29", "latest", strict=True, code=1)
    assert (found["metrics"], found["judged"]) == ([], 0)
    assert [(one["head"], one["direction"], one["message"]) for one in found["statuses"]] == [
        ("disturbed", "neither", "another process")
    ]


def test_the_end_of_a_short_dip_is_no_regression(gauge):
    store(gauge, nights({"m": STEADY + [70] * 3 + STEADY}))
    assert changes(gauge, 0) == []


def test_a_step_that_was_mostly_reverted_is_judged_at_what_is_left(gauge):
    store(gauge, series(latency_ms=STEADY + [117] * 6 + [103] * 20))
    change = changes(gauge, 1)[0]
    assert change["ratio"] == pytest.approx(1.03, abs=0.005)
    assert change["initial"] == pytest.approx(117, abs=1)
    store(gauge, series(latency_ms=STEADY + [117] * 6 + [100.5] * 20), db="less.db")
    assert changes(gauge, 0, db="less.db")[-1]["recovered"]


SLOWDOWN = {
    "latency_ms": STEADY + [150] * 12,
    "tpot_ms": STEADY + [150] * 12,
    "speedup": [3] * 30 + [2] * 12,
    "ttft_ms": STEADY + [101.7] * 12,
}


def test_one_slowdown_is_one_change_from_its_second_night(gauge):
    runs = series(**SLOWDOWN)
    store(gauge, runs[:31])
    assert [one["standing"] for one in changes(gauge, 0)] == ["suspected"]
    store(gauge, runs[:32])
    (change,) = changes(gauge, 1)
    assert {"latency_ms", "tpot_ms", "speedup"} <= {one["metric"] for one in change["metrics"]}
    assert "1 confirmed regression," in gauge("regressions", code=1)[0]

    gauge("accept", change["id"], reason="meant")
    store(gauge, runs)
    (later,) = changes(gauge, 0)
    assert (later["id"], len(later["metrics"])) == (change["id"], 4)


def test_an_acceptance_of_one_metric_holds_for_the_slowdown_but_not_for_memory(gauge):
    store(gauge, series(**SLOWDOWN, peak_host_bytes=STEADY + [130] * 12))
    assert len(changes(gauge, 1)) == 1
    accept_by_hand(gauge, "speedup", "main-30", 0.667)
    memory, speed = changes(gauge, 1)
    assert (memory["metric"], memory["standing"]) == ("peak_host_bytes", "open")
    # The id that the speedup's change had when each metric had one.
    assert (speed["id"], speed["accepted"]["reason"]) == ("28bd9048cf", "of old")
    gauge("accept", memory["id"], reason="meant too")
    gauge("regressions")


def test_a_slowdown_that_was_accepted_when_it_landed_again_stays_so(gauge):
    store(gauge, nights({"m": STEADY + [120] * 6 + [100] * 5 + [120] * 6}))
    assert [one["first_run"] for one in changes(gauge, 1)] == ["main-30"]
    accept_by_hand(gauge, "latency_ms", "main-41", 1.2)
    assert changes(gauge, 0)[0]["accepted"]["reason"] == "of old"


def test_a_larger_error_is_a_change_apart_from_a_slowdown(gauge):
    store(gauge, series(latency_ms=STEADY + [120] * 5, logit_error=[0.01] * 30 + [0.05] * 5))
    assert [len(one["metrics"]) for one in changes(gauge, 1)] == [1, 1]
