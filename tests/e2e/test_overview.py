"""The Overview says what `regressions` says."""

import random

from documents import case, night, store
from served import serving


def generated_branch(seed):
    """Series that start late, step, recover in part or whole, fail, and stop."""
    draw = random.Random(seed)
    length = draw.choice([3, 8, 30, 90])
    results = [[] for _ in range(length)]
    for model in "abc"[: draw.randint(1, 3)]:
        first, last = (
            draw.choice([0, 0, length // 3]),
            draw.choice([length, length, length // 2 + 1]),
        )
        level, failing = 100, draw.choice([0, 0, 0.1, 1])
        for results_of_night in results[first:last]:
            if draw.random() < 0.06:
                level = draw.choice([100, level * 1.3, level * 0.9])
            status = "fail_to_run" if draw.random() < failing else "pass"
            results_of_night.append(case(model, status, latency_ms=level * draw.gauss(1, 0.01)))
    return [night(index, own, branch=f"b{seed}") for index, own in enumerate(results) if own]


def test_the_overview_and_the_gate_agree_on_generated_histories(gauge):
    branches = {f"b{seed}": generated_branch(seed) for seed in range(60)}
    store(gauge, [run for runs in branches.values() for run in runs])
    seen = set()
    with serving(gauge) as server:
        for index, branch in enumerate(branches):
            changes = server.get("changes", branch=branch, standing="open")["changes"]
            if changes and index % 2:
                gauge("accept", changes[0]["id"], reason="intended")
            gate = gauge.json("regressions", branch=branch, code=None)
            overview = server.get("overview", branch=branch, days=7, limit=1000)
            for name, standing in (("regressions", "open"), ("suspected", "suspected")):
                listed = {one["id"]: one for one in gate["changes"] if one["standing"] == standing}
                assert {one["id"]: one for one in overview[name]["items"]} == listed, branch
            for field in ("passes", "obstacle", "series", "judged"):
                assert overview[field] == gate[field], branch
            seen.add((gate["passes"], gate["obstacle"] is None))
    assert seen == {(True, True), (False, True), (False, False)}


def test_an_acceptance_is_withdrawn_whole_and_a_second_time_does_nothing(gauge):
    levels = [100] * 20 + [130] * 5
    runs = [
        night(index, [case(latency_ms=ms + index % 2, tpot_ms=ms + index % 3)], branch="master")
        for index, ms in enumerate(levels)
    ]
    store(gauge, [*runs, night(30, [case()], branch="topic")])
    before = gauge.json("regressions", code=1)
    (change,) = before["changes"]
    gauge("accept", change["id"], reason="intended")
    gauge("regressions")
    assert "No longer accepted: 1 change" in gauge("accept", change["id"], undo=True)[0]
    assert gauge.json("regressions", code=1) == before
    assert "None of these was accepted" in gauge("accept", change["id"], undo=True)[0]
