"""The routes that read."""

from datetime import datetime, timedelta, timezone
from urllib.parse import quote

import pytest
from jsonschema import Draft202012Validator

from documents import case, night, nights, store
from served import fetch, serving

STEADY = [100] * 30


@pytest.fixture
def server(gauge):
    with serving(gauge) as running:
        yield running


def test_the_api_shows_runs_as_they_are_stored(gauge, server):
    assert server.get("runs") == {"runs": [], "total": 0}
    ids = ["first", "a/b #1 '; DROP TABLE runs; --", "c++ 100%"]
    runs = [gauge.run(model="./absent", run_id=name, code=1) for name in ids]
    for run in runs:
        assert server.get(f"runs/{quote(run['id'], safe='')}") == run
        assert gauge.json("report", run["id"], server=server.url) == run
    page = server.get("runs", limit=2, offset=1)
    assert ([run["id"] for run in page["runs"]], page["total"]) == (ids[1::-1], 3)
    assert page["runs"][0]["summary"] == runs[1]["summary"]
    assert {metric["name"] for metric in server.get("metrics")["metrics"]} == set(
        runs[0]["results"][0]["metrics"]
    )


def test_errors_are_json(gauge):
    with serving(gauge, token="") as server:
        for route, status in {
            "runs/none": 404,
            "none": 404,
            "compare?base=a&head=b": 404,
            "runs?limit=x": 400,
            "runs?limit=1001": 400,
            "runs?since=soon": 400,
            "history": 400,
            "changes?standing=x": 400,
        }.items():
            found, body = server.call(route)
            assert (route, found, bool(body["error"])) == (route, status, True)
        assert [
            server.post(route, night(1, []), token="")[0]
            for route in ("runs", "acceptances", "metrics")
        ] == [405] * 3
        assert "--port" in gauge("serve", port=server.port, code=3)[1]
    assert not (gauge.folder / "torchgauge.db").exists()


def test_a_runs_table_has_each_results_caveats(gauge, server):
    more = [
        {},
        {"accuracy": {"passed_by": "strict"}},
        {"accuracy": {"self_check": True}, "disturbed": "busy"},
        {"accuracy": {"passed_by": "shift_apart"}},
    ]
    store(gauge, [night(0, [case(f"m{index}") | one for index, one in enumerate(more)])])
    assert [row["caveats"] for row in server.get("results")["results"]] == [
        [],
        [],
        ["disturbed", "self-check"],
        ["looser rule"],
    ]


def test_runs_are_filtered(gauge, server):
    store(gauge, [night(0, []), night(1, [], "topic"), night(2, [], machine="ci-02"), night(3, [])])
    for wanted, ids in [
        ({"branch": "topic"}, ["topic-1"]),
        ({"machine": "ci-02"}, ["main-2"]),
        ({"since": "2026-01-02", "until": "2026-01-03"}, ["main-2", "topic-1"]),
        ({"until": "2026-01-02T01:00:00Z"}, ["main-0"]),
    ]:
        assert [run["id"] for run in server.get("runs", **wanted)["runs"]] == ids


def test_a_history_has_its_band_changes_versions_and_failures(gauge, server):
    runs = nights({"m": STEADY}, versions={"torch": "2.13.0"}) + nights(
        {"m": [120] * 10}, first=30, versions={"torch": "2.14.0"}
    )
    store(
        gauge,
        [
            *runs,
            night(40, [case(status="fail_accuracy", latency_ms=5)]),
            night(41, [case(latency_ms=1)], "topic"),
        ],
    )
    (history,) = server.get("history", model="m", metric="latency_ms")["series"]
    assert [point["value"] for point in history["points"]] == [
        run["results"][0]["metrics"]["latency_ms"]["value"] for run in runs
    ] + [None]
    assert [(level["first_run"], round(level["value"], -1)) for level in history["levels"]] == [
        ("main-0", 100),
        ("main-30", 120),
    ]
    assert all(1.01 < level["high"] / level["value"] < 1.04 for level in history["levels"])
    assert history["versions"] == [
        {"run": "main-30", "name": "torch", "from": "2.13.0", "to": "2.14.0"}
    ]
    assert history["changes"] == gauge.json("regressions", code=1)["changes"]


def test_the_overview_puts_changes_first_and_its_means_move_only_with_their_series(gauge, server):
    runs = nights(
        {"small": STEADY + [95] * 5, "large": STEADY + [50] * 5, "up": STEADY + [200] * 5},
        metric="speedup",
        noise=0,
    )
    for day, run in enumerate(runs):
        run["results"] += [
            case("slow", speedup=1) if day < 33 else case("slow", "OOM"),
            case("known", "OOM") | {"verdict": "XFAIL"},
        ]
        run["results"] += [case("dropped", speedup=7)] if day < 20 else []
    store(gauge, runs)
    overview = server.get("overview")
    assert [
        [one["model"] for one in overview[name]["items"]]
        for name in ("failures", "regressions", "improvements")
    ] == [["slow"], ["large", "small"], ["up"]]
    (failure,) = overview["failures"]["items"]
    assert (failure["previous_run"]["id"], failure["first_run"]["id"], failure["runs"]) == (
        "main-32",
        "main-33",
        2,
    )
    (group,) = overview["groups"]
    assert (group["overdue"], group["pass_rate"]["trend"][0], group["pass_rate"]["value"]) == (
        1,
        0.8,
        0.6,
    )
    speedup = group["means"]["speedup"]
    assert (speedup["cases"], speedup["trend"][0], speedup["value"]) == (
        3,
        pytest.approx(100),
        pytest.approx(950_000 ** (1 / 3)),
    )


def test_a_machine_that_stopped_reporting_is_called_out(gauge, server):
    def daily(machine, last_day, every=1):
        times = [datetime.now(timezone.utc) - timedelta(last_day + every * day) for day in range(5)]
        return [
            night(0, [case()], machine=machine, id=f"{machine}{time}", started_at=time.isoformat())
            for time in times
        ]

    store(gauge, daily("fine", 0) + daily("stopped", 45) + daily("weekly", 4, every=7))
    assert [(one["name"], one["silent"]) for one in server.get("overview")["machines"]] == [
        ("stopped", True),
        ("fine", False),
        ("weekly", False),
    ]


def test_the_server_keeps_up_with_late_runs_and_with_a_replaced_store(gauge, server):
    runs = nights({"m": STEADY + [110] * 8 + [100] * 8})
    for part in (runs[:20], runs[36:], runs[20:36]):
        store(gauge, part)
        assert server.get("changes") == gauge.json("regressions", code=None)
    assert len(server.get("changes")["changes"]) == 2
    (gauge.folder / "torchgauge.db").unlink()
    store(gauge, nights({"other": STEADY * 2}))
    assert (
        [one["model"] for one in server.get("series")["series"]],
        server.get("changes")["changes"],
    ) == (["other"], [])


def test_a_restored_backup_is_read_afresh(gauge, server):
    store(gauge, [night(0, [case()])])
    gauge("db", "backup", "copy.db")
    store(gauge, [night(1, [case("lost")])])
    assert server.get("runs")["total"] == 2
    (gauge.folder / "copy.db").replace(gauge.folder / "torchgauge.db")
    store(gauge, [night(2, [case("new")]), night(3, [])])
    assert [run["id"] for run in server.get("runs")["runs"]] == ["main-3", "main-2", "main-0"]
    assert server.get("results", run="main-2")["results"][0]["model"] == "new"


@pytest.mark.parametrize(
    "lost",
    [
        {"shards": {"count": 2, "plan": "p", "awaited": [{"index": 2, "cases": [case("b")]}]}},
        {"state": "running", "missing": [case("b") | {"threads": 8}]},
    ],
)
def test_a_lost_shard_or_runner_is_a_new_failure(gauge, server, lost):
    both = [case("a"), case("b") | {"threads": 8}]
    store(gauge, [night(0, both), night(1, both[:1], **lost)])
    (failure,) = server.get("overview")["failures"]["items"]
    assert (failure["model"], failure["status"], failure["previous_run"]["id"]) == (
        "b",
        "missing",
        "main-0",
    )


def test_it_works_under_a_prefix_that_the_proxy_leaves_on(gauge):
    store(gauge, nights({"m": [1, 2]}))
    with serving(gauge, base_path="ci/gauge/") as server:
        with fetch(server.url.rstrip("/") + "?page=runs") as page:
            assert page.url == f"http://127.0.0.1:{server.port}/ci/gauge/?page=runs"
            assert "default-src 'self'" in page.headers["Content-Security-Policy"]
        assert gauge.json("compare", "main~1", "main", server=server.url)["total"] == 1


def closed(schema, named, keep_open=False):
    """The schema with its references resolved, and no undeclared field allowed."""
    if isinstance(schema, list):
        return [closed(item, named, keep_open) for item in schema]
    if not isinstance(schema, dict):
        return schema
    if "$ref" in schema:
        return closed(named[schema["$ref"].split("/")[-1]], named, keep_open)
    copy = {name: closed(part, named, name == "allOf") for name, part in schema.items()}
    return (
        copy | {"unevaluatedProperties": False}
        if "properties" in schema and not keep_open
        else copy
    )


def test_every_reply_is_as_the_openapi_description_says(gauge, server, plain):
    real = gauge.run(
        model=plain, backend="eager", mode="generate", run_id="real", db="real.db", branch="topic"
    )
    history = nights(
        {
            "m": STEADY + [110] * 5,
            "better": STEADY + [90] * 5,
            "new": [100] * 34 + [120],
            "fails": [1] * 35,
        },
        versions={"torch": "1"},
    )
    history[-1]["results"][-1]["status"] = "OOM"
    history[-1] |= {"versions": {"torch": "2"}, "missing": [case("lost")]}
    replies = {("post", "/runs"): server.post("runs", [*history, real])[1]}
    series = server.get("results", run="real")["results"][0]["series_id"]
    replies["post", "/acceptances"] = server.post(
        "acceptances", {"changes": [server.get("changes")["changes"][0]["id"]], "reason": "r"}
    )[1]
    replies["post", "/withdrawals"] = server.post(
        "withdrawals", {"changes": replies["post", "/acceptances"]["accepted"]}
    )[1]
    queries = {
        "/case": {"series": series},
        "/compare": {"base": "main~1", "head": "main", "report": "true"},
        "/history": {"model": "m"},
        "/explanation": {"base": "real", "head": "real"},
    }

    document = server.get("openapi.json")
    for path in [path for path, methods in document["paths"].items() if "get" in methods]:
        replies["get", path] = server.get(path[1:].format(id="real"), **queries.get(path, {}))
    assert set(replies) == {
        (method, path) for path, methods in document["paths"].items() for method in methods
    }
    for (method, path), reply in replies.items():
        schema = document["paths"][path][method]["responses"]["200"]["content"]["application/json"][
            "schema"
        ]
        validator = Draft202012Validator(closed(schema, document["components"]["schemas"]))
        validator.validate(reply)
        assert not validator.is_valid(reply | {"undeclared": 1})
    assert all(
        replies["get", "/overview"][name]["items"]
        for name in ("failures", "suspected", "improvements")
    )
