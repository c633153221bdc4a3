"""`serve --webhook`. That something was not posted shows in the next message, which lacks it."""

import json
import queue
import sqlite3
import threading
import time
from contextlib import closing

import pytest

from documents import case, night, nights, store
from mock_http import answering
from served import serving
from test_released_stores import restore

PATH = "/services/T0/a-secret+part,%2F?sig=b%3D"
STEADY = [100] * 30


class Receiver:
    def __init__(self):
        self.bodies = queue.Queue()
        self.statuses = []  # Of the next answers, after which it is 200.
        self.may_answer = threading.Event()
        self.may_answer.set()

    def answer(self, request, body):
        sent = request.command, request.path, request.headers["Content-Type"]
        self.bodies.put((sent, body))
        self.may_answer.wait()
        return self.statuses.pop(0) if self.statuses else 200, request.path

    def next(self):
        sent, body = self.bodies.get(timeout=20)
        assert sent == ("POST", PATH, "application/json")
        return body

    def next_models(self):
        body = self.next()
        return [one["model"] for kind in ("regressions", "failures") for one in body[kind]["items"]]


@pytest.fixture
def receiver(gauge):
    receiver = Receiver()
    with answering(receiver.answer) as url:
        gauge.env["TORCHGAUGE_WEBHOOK"] = receiver.url = url + PATH
        yield receiver
        receiver.may_answer.set()


def failing(number, *models, **fields):
    return night(number, [case(model, "fail_to_run") for model in models], **fields)


def wait_until_recorded(gauge):
    """A server that is killed between a post and its record posts again."""
    with closing(sqlite3.connect(gauge.folder / "torchgauge.db")) as database:
        for _ in range(2000):
            if database.execute("SELECT count(*) FROM announced").fetchone()[0] > 1:
                return
            time.sleep(0.01)
    pytest.fail("nothing was recorded")


def test_a_regression_is_posted_once_when_it_is_confirmed(gauge, receiver):
    documents = nights({"m": STEADY + [110] * 7})
    store(gauge, documents[:30])
    with serving(gauge) as server:
        server.post("runs", documents[31:32])
        server.post("runs", failing(31, "sign", id="sign", machine="ci-02"))
        assert receiver.next_models() == ["sign"]
        server.post("runs", documents[32:35])
        body = receiver.next()
        (change,), (posted,) = server.get("changes")["changes"], body["regressions"]["items"]
        assert posted == server.get("overview")["regressions"]["items"][0]
        assert body["text"].startswith("torchgauge: 1 confirmed regression on main\n• m aot")
        assert f"commits 0029abcd..0031abcd, id {change['id']}" in body["text"]

        # The run that comes late moves the step, and so its id.
        server.post("runs", [documents[30], documents[35], failing(35, "late", id="late")])
        assert server.get("changes")["changes"][0]["id"] != change["id"]
        assert receiver.next_models() == ["late"]
        server.post("runs", nights({"m": [110] * 5 + [140] * 4}, first=36))
        assert receiver.next()["regressions"]["items"][0]["first_run"] == "main-41"


def test_a_failure_is_posted_once_whoever_stores_it_and_again_after_a_repair(gauge, receiver):
    with serving(gauge, token=""):
        store(gauge, [failing(1, "a")])
        assert receiver.next_models() == ["a"]
        wait_until_recorded(gauge)
    store(gauge, [failing(2, "a", "while down")])
    with serving(gauge, token=""):
        assert receiver.next_models() == ["while down"]
        gauge("db", "remove", "main-1")
        quiet = [case("known", "OOM") | {"verdict": "XFAIL"}, case("skip", "pass_due_to_skip")]
        third = failing(3, "a", "b", missing=[case("lost")])
        third["results"] += quiet
        store(gauge, [third, failing(3, "of a branch", branch="topic")])
        assert receiver.next_models() == ["b"]
        store(gauge, [night(4, [case("a")]), failing(5, "a")])
        assert receiver.next_models() == ["a"]


@pytest.mark.parametrize("branch", ["main", "topic"])
def test_an_old_stores_history_is_not_posted(gauge, receiver, branch):
    slow = nights({"m": STEADY + [110] * 5}, branch=branch)
    store(gauge, [*slow[:-1], failing(33, "old", branch=branch, id="x"), night(0, [], id="trunk")])
    if branch != "main":
        with serving(gauge):
            pass  # The branch is added to a webhook that has run before.
    with serving(gauge, webhook_branch=branch) as server:
        server.post("runs", [slow[-1], failing(35, "old", "new", branch=branch)])
        assert receiver.next_models() == ["new"]


def test_nor_is_that_of_a_store_that_takes_the_servers_place(gauge, receiver):
    with serving(gauge) as server:
        with closing(sqlite3.connect(gauge.folder / "torchgauge.db")) as database:
            database.executescript("DELETE FROM announced")  # As in one that had no webhook.
        store(gauge, [failing(1, "old")])
        wait_until_recorded(gauge)
        server.post("runs", failing(2, "old", "new"))
        assert receiver.next_models() == ["new"]


@pytest.mark.parametrize("version", [1, 2, 3])
def test_a_released_store_takes_a_webhook(gauge, receiver, version):
    restore(version, gauge.folder / "torchgauge.db")
    with serving(gauge, webhook_branch="new") as server:
        server.post("runs", failing(1, "a", branch="new"))
        assert receiver.next_models() == ["a"]


def test_a_failed_delivery_is_tried_again_and_holds_up_no_upload(gauge, receiver):
    receiver.statuses = [302, 204]
    receiver.may_answer.clear()
    del gauge.env["TORCHGAUGE_WEBHOOK"]
    with serving(gauge, webhook=receiver.url) as server:
        server.post("runs", failing(1, "a"))
        assert receiver.next_models() == ["a"]
        assert server.post("runs", night(2, [case("fine")]))[0] == 200
        receiver.may_answer.set()
        assert receiver.next_models() == ["a"]
        leak = failing(3, "b")
        leak["results"][0]["message"] = f"cannot reach {receiver.url}"
        server.post("runs", leak)
        body = receiver.next()
        assert body["failures"]["total"] == 1
        served = json.dumps([body, server.get("server"), server.get("runs/main-3")])
        server.process.kill()
        printed = "".join(server.process.communicate())
    assert "webhook: HTTP status 302; check its URL" in printed
    assert "a-secret" not in printed + served


def test_a_bad_night_is_one_short_message_with_users_text_escaped(gauge, receiver):
    markup = "<!channel> & @here\n[a](b)"
    broken = failing(1, *(f"{markup}{n}" for n in range(150)))
    for result in broken["results"]:
        result["message"] = "x" + "é" * 5000
    with serving(gauge) as server:
        server.post("runs", broken)
        body = receiver.next()
    assert (body["failures"]["total"], len(body["failures"]["items"])) == (150, 100)
    assert body["failures"]["items"][0]["model"] == f"{markup}0"
    lines = body["text"].splitlines()
    assert (len(lines), lines[-1]) == (12, "• and 140 more")
    assert lines[1].startswith("• &lt;!channel&gt; &amp; @\u2060here [a]\u2060(b)0 ")
    assert lines[1].endswith(f"fail_to_run in run main-1: x{'é' * 99}…")


@pytest.mark.parametrize(
    "url", ["", "127.0.0.1/secret", "http://127.0.0.1:99999/secret", "http://127.0.0.1/secret b"]
)
def test_a_bad_url_is_refused_and_not_repeated(gauge, url):
    # The store is a folder, so that a URL that is let through leaves no server running.
    error = gauge("serve", "--webhook", url, db=".", port=0, code=2)[1]
    assert ("--webhook: is not a URL" in error, "secret" in error) == (True, False)


def test_a_branch_needs_a_webhook(gauge):
    error = gauge("serve", webhook_branch="main", db=".", port=0, code=2)[1]
    assert "set TORCHGAUGE_WEBHOOK" in error
