"""scripts/pr_comment.py, against a mock of GitHub's API."""

import os
import subprocess
import sys
from urllib.parse import parse_qs, urlsplit

import pytest

from documents import nights, store
from mock_http import answering
from program import PROGRAM, ROOT

BOT = "github-actions[bot]"
MARKER = "<!-- torchgauge: compare -->"
REFUSED = 403, {"message": "Resource not accessible by integration"}


class GitHub:
    def __init__(self, folder):
        self.folder = folder
        self.login = BOT
        self.comments = []
        self.write_fault = None
        self.loses_a_reply = False

    def add(self, login, body):
        user = login and {"login": login}
        self.comments.append({"id": len(self.comments), "user": user, "body": body, "html_url": ""})
        return self.comments[-1]

    def answer(self, request, sent):
        url = urlsplit(request.path)
        if request.headers["Authorization"] != "Bearer the-token":
            return 401, {"message": "Bad credentials"}
        if url.path == "/user":
            return REFUSED if self.login.endswith("[bot]") else (200, {"login": self.login})
        route = request.command, url.path.removeprefix("/repos/lab/gauge/issues/")
        if route == ("GET", "7/comments"):
            size, page = (int(parse_qs(url.query)[name][0]) for name in ("per_page", "page"))
            return 200, self.comments[(page - 1) * min(size, 100) :][: min(size, 100)]
        if request.command == "GET":
            return 200, {"html_url": "elsewhere"}
        if self.write_fault or len(sent["body"].encode("utf-16-le")) > 2 * 65_536:
            return self.write_fault or (422, {"message": "Body is too long"})
        if route == ("POST", "7/comments"):
            comment = self.add(self.login, sent["body"])
            return (502, {}) if self.loses_a_reply else (201, comment)
        comment = self.comments[int(route[1].removeprefix("comments/"))]
        comment["body"] = sent["body"]
        return 200, comment

    def post(self, text, *words, code=0):
        (self.folder / "comment.md").write_text(text)
        env = {"GITHUB_API_URL": self.url, "GITHUB_REPOSITORY": "lab/gauge", "no_proxy": "*"}
        done = subprocess.run(
            [sys.executable, ROOT / "scripts/pr_comment.py", "7", "comment.md", *words],
            cwd=self.folder,
            env=os.environ | env | {"GITHUB_TOKEN": "the-token"},
            capture_output=True,
            text=True,
        )
        assert done.returncode == code, done.stderr
        assert "the-token" not in done.stdout + done.stderr
        return done.stdout + done.stderr

    def bodies(self):
        return [comment["body"] for comment in self.comments]


@pytest.fixture
def github(tmp_path):
    github = GitHub(tmp_path)
    with answering(github.answer) as github.url:
        yield github


@pytest.mark.parametrize("login", [BOT, "a-user", "an-app[bot]"])
def test_it_updates_its_own_comment_and_no_other(github, login):
    github.login = login
    words = ["--author", login] if "app" in login else []
    github.add("someone", f"{MARKER}\n\ncopied")
    github.add(login, f"> {MARKER}")
    for _ in range(198):
        github.add(None, "of a deleted account")
    others = github.bodies()
    assert github.post("first", *words).startswith("Posted")
    assert github.post("`$(second)` é", *words).startswith("Updated")
    github.post("third", "--name", "rocm", *words)
    own = [f"{MARKER}\n\n`$(second)` é", "<!-- torchgauge: rocm -->\n\nthird"]
    assert github.bodies() == others + own


def test_a_long_text_is_cut_after_a_whole_line(github):
    row = "| 🐢🐢🐢🐢🐢🐢🐢🐢 | +5.1% |"
    github.post(f"{row}\n" * 3200)
    _, _, *rows, _, note = github.bodies()[0].splitlines()
    assert (set(rows), len(rows) > 1000, "too long" in note) == ({row}, True, True)


def test_a_reply_that_is_lost_makes_no_second_comment(github):
    github.loses_a_reply = True
    github.post("text")
    assert github.bodies() == [f"{MARKER}\n\ntext"]


def test_a_read_only_token_is_a_warning_and_other_faults_are_errors(github):
    github.write_fault = REFUSED
    assert github.post("text").startswith("::warning::No comment was posted")
    for status, message in ((403, "API rate limit exceeded"), (301, "Moved")):
        github.write_fault = status, {"message": message}
        assert f"issues/7/comments: status {status}" in github.post("text", code=1)
    assert "comment.md: is missing or empty" in github.post("\n", code=2)
    assert "--name: use letters" in github.post("text", "--name", "a-->", code=2)


def test_the_gate_writes_the_comparison_with_a_base(gauge):
    store(gauge, nights({"m": [100] * 10}))
    store(gauge, nights({"m": [130]}, first=10, branch="7/merge"), db="shard.db")
    (gauge.folder / "e.csv").write_text("name,accuracy\nm,pass\n")

    def gate(base, shard):
        words = ["--base", base, "torchgauge.db", "7/merge-10", "e.csv", "out", shard]
        env = gauge.env | {"TORCHGAUGE": str(PROGRAM)}
        subprocess.run([ROOT / "scripts/nightly-gate", *words], cwd=gauge.folder, env=env)
        return (gauge.folder / "out/compare.md").read_text()

    text = gate("main", "runs.jsonl")
    assert text == gauge("compare", "main", "7/merge", format="markdown")[0]
    assert text.startswith("**1 regression")
    assert gate("", "runs.jsonl") == "There is no run to compare with.\n"
    assert gate("main", "absent.json") == "**No shard reported.**\n"
