import json
import re
from urllib.error import HTTPError
from urllib.parse import quote
from urllib.request import ProxyHandler, build_opener

import pytest

fetch = build_opener(ProxyHandler({})).open


@pytest.fixture
def url(gauge):
    with gauge.start("serve", port=0) as server:
        yield re.search(r"http://127\.0\.0\.1:\d+/", server.stdout.readline()).group()
        server.terminate()


def get(url):
    with fetch(url) as response:
        return json.load(response)


def test_the_api_shows_runs_as_they_are_stored(gauge, url):
    assert get(url + "api/v1/runs") == {"runs": [], "total": 0}
    ids = ["first", "a/b #1 '; DROP TABLE runs; --", "c++ 100%"]
    runs = [gauge.run(model="./absent", run_id=name, code=1) for name in ids]
    for run in runs:
        assert get(f"{url}api/v1/runs/{quote(run['id'], safe='')}") == run
    page = get(url + "api/v1/runs?limit=2&offset=1")
    assert ([run["id"] for run in page["runs"]], page["total"]) == (ids[1::-1], 3)
    assert page["runs"][0]["summary"] == runs[1]["summary"]
    assert {metric["name"] for metric in get(url + "api/v1/metrics")["metrics"]} == set(
        runs[0]["results"][0]["metrics"]
    )


@pytest.mark.parametrize(
    ("path", "body", "status"),
    [
        ("api/v1/runs/none", None, 404),
        ("api/v1/runs?limit=x", None, 400),
        ("none", None, 404),
        ("api/v1/runs", b"", 405),
    ],
)
def test_errors_are_json(url, path, body, status):
    with pytest.raises(HTTPError) as caught:
        fetch(url + path, body)
    assert caught.value.code == status
    assert json.load(caught.value)["error"]


def test_a_port_in_use_exits_3(gauge, url):
    assert "--port" in gauge("serve", port=url.rstrip("/").rsplit(":")[-1], code=3)[1]
