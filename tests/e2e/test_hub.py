"""huggingface_hub against a stand-in Hub on the loopback address."""

import hashlib
import json
import shutil
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from tokenizers import Tokenizer, models, pre_tokenizers
from transformers import PreTrainedTokenizerFast

from program import statuses

EAGER = {"backend": "eager", "mode": "forward"}
COMMITS = {"main": "a" * 40, "old": "b" * 40}


class Hub(BaseHTTPRequestHandler):
    def answer(self):
        if "/tree/" in self.path:
            files = [
                {"type": "file", "path": file.name, "size": file.stat().st_size, "oid": "0"}
                for file in self.server.model.iterdir()
            ]
            return 200, {}, json.dumps(files).encode()
        _, owner, name, _, revision, file = self.path.split("/", 5)
        commit = COMMITS.get(revision, revision)
        headers = {"X-Repo-Commit": commit}
        if owner != "lab":
            return 404, {"X-Error-Code": "RepoNotFound"}, b""
        if name == "gated" and self.headers["Authorization"] != "Bearer sesame":
            return 401, {"X-Error-Code": "GatedRepo"}, b""
        if commit not in COMMITS.values():
            return 404, {"X-Error-Code": "RevisionNotFound"}, b""
        if not (self.server.model / file).exists():
            return 404, headers | {"X-Error-Code": "EntryNotFound"}, b""
        body = (self.server.model / file).read_bytes()
        return 200, headers | {"ETag": f'"{hashlib.sha256(body).hexdigest()}"'}, body

    def do_HEAD(self):
        self.server.requests.append(self.path)
        status, headers, body = self.answer()
        self.send_response(status)
        for name, text in (headers | {"Content-Length": len(body)}).items():
            self.send_header(name, text)
        self.end_headers()
        return body

    def do_GET(self):
        self.wfile.write(self.do_HEAD())

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(gauge, llama3):
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.model, server.requests = llama3, []
        threading.Thread(target=server.serve_forever, daemon=True).start()
        gauge.env = {name: text for name, text in gauge.env.items() if not name.startswith("HF_")}
        gauge.env["HF_ENDPOINT"] = f"http://127.0.0.1:{server.server_port}"
        gauge.env["HF_HOME"] = str(gauge.folder / "hf")
        yield server
        server.shutdown()


def test_gated_and_unknown_models_name_their_cause_and_the_rest_runs(gauge, hub):
    results = gauge.results(model="lab/gated,nobody/model,not a/hub/id,lab/open", code=1, **EAGER)
    assert statuses(results) == ["model_fail_to_load"] * 3 + ["pass"]
    assert "is gated" in results[0]["message"]
    assert "was not found" in results[1]["message"]
    assert "neither a folder here nor a Hub id" in results[2]["message"]


def test_the_standard_token_opens_a_gated_model(gauge, hub):
    gauge.env["HF_TOKEN"] = "sesame"
    out, _ = gauge("run", model="lab/gated", format="json", max_time=0, prompt_tokens=4, **EAGER)
    assert '"status":"pass"' in out
    assert "sesame" not in out


def test_only_the_fetch_tool_has_the_token_and_it_fetches_the_tokenizer_too(gauge, hub):
    hub.model = shutil.copytree(hub.model, gauge.folder / "model")
    words = Tokenizer(models.WordLevel({f"w{i}": i for i in range(10)}, "w0"))
    words.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    PreTrainedTokenizerFast(tokenizer_object=words).save_pretrained(hub.model)
    (gauge.folder / "sitecustomize.py").write_text(
        "import os, sys\n"
        "print(sys.argv[-1], 'HF_TOKEN' in os.environ, file=open('tools.txt', 'a'), flush=True)"
    )
    gauge.env |= {"HF_TOKEN": "sesame", "PYTHONPATH": str(gauge.folder)}
    case = EAGER | {"model": "lab/gated", "prompt": "w7 w8 w9", "prompt_tokens": None}
    assert gauge.results(**case)[0]["prompt_tokens"] == 3
    tools = set((gauge.folder / "tools.txt").read_text().splitlines())
    assert {tool for tool in tools if tool.endswith("True")} == {"fetch True"}
    assert "text False" in tools

    # As for a user who downloaded the model with no listing of its files.
    (listings,) = gauge.folder.glob("hf/hub/*/trees")
    shutil.rmtree(listings)
    gauge.env["HF_HUB_OFFLINE"] = "1"
    assert gauge.results(**case)[0]["prompt_tokens"] == 3


def test_the_revision_is_resolved_recorded_and_pinned(gauge, hub):
    (result,) = gauge.results(model="lab/open", revision="old", **EAGER)
    assert result["revision"] == COMMITS["old"]
    assert f"--revision {COMMITS['old']}" in result["command"]
    (result,) = gauge.results(model="lab/open", revision="typo", code=1, **EAGER)
    assert 'no revision "typo"' in result["message"]


def test_offline_uses_the_standard_cache_and_asks_nothing(gauge, hub):
    _, progress = gauge("run", model="lab/open", max_time=0, prompt_tokens=4, **EAGER)
    assert "downloading" in progress
    hub.requests.clear()
    gauge.env["HF_HUB_OFFLINE"] = "1"
    results = gauge.results(model="lab/open,lab/other", code=1, **EAGER)
    assert statuses(results) == ["pass", "model_fail_to_load"]
    assert "HF_HUB_OFFLINE" in results[1]["message"]
    assert hub.requests == []


def test_with_no_network_a_cached_model_runs_and_another_names_the_cause(gauge, hub):
    gauge.results(model="lab/open", **EAGER)
    hub.shutdown()
    hub.server_close()
    results = gauge.results(model="lab/open,lab/other", code=1, **EAGER)
    assert statuses(results) == ["pass", "model_fail_to_load"]
    assert "the Hub cannot be reached" in results[1]["message"]


def test_random_weights_download_the_config_alone(gauge, hub):
    assert statuses(gauge.results(model="lab/open", weights="random", **EAGER)) == ["pass"]
    assert {path.rsplit("/", 1)[1] for path in hub.requests if "/resolve/" in path} == {
        "config.json"
    }
