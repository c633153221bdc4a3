"""Who gets a token, and what is printed and stored of one."""

import json
import sys

import pytest

from advice import EAGER, refused, write
from documents import case, night, store
from program import flags
from served import serving

TOKENS = {
    "HF_TOKEN": "first-hub-secret",
    "HUGGING_FACE_HUB_TOKEN": "second-hub-secret",
    "TORCHGAUGE_TOKEN": "the-servers-secret",
    "TORCHGAUGE_WEBHOOK": "http://127.0.0.1/the-webhooks-secret",
}
URL = "https://me:hunter2@mirror.invalid/x"
MASKED_URL = "https://me:***@mirror.invalid/x"


def stored_bytes(gauge):
    return b"".join(file.read_bytes() for file in gauge.folder.glob("torchgauge.db*"))


def test_a_backend_gets_no_token_and_what_it_says_is_masked(gauge, plain):
    gauge.env |= TOKENS | {"HF_HOME": str(gauge.folder / "hf")}
    write(gauge, "hf/token", "from-a-login\n")
    talks = (
        "import os, sys; print(*os.environ, file=open('variables', 'w')); "
        "sys.exit(open('hf/token').read().strip() + ' ' + sys.argv[1] + ' ' + sys.argv[2])"
    )
    executables = {"mine": [sys.executable, "-c", talks, URL, TOKENS["HF_TOKEN"]]}
    settings = EAGER | {"model": plain, "backend": "mine", "executables": executables}
    out, error = gauge("run", format="json", code=1, **settings | {"baseline": "mine"})
    assert set((gauge.folder / "variables").read_text().split()) & {*TOKENS, "HF_HOME"} == {
        "HF_HOME"
    }
    run = json.loads(out)
    (result,) = run["results"]
    assert result["message"].endswith(f"*** {MASKED_URL} ***")
    assert all(MASKED_URL in text for text in (result["log"], result["command"], run["command"]))
    for secret in ("hunter2", "from-a-login", *TOKENS.values()):
        assert secret not in out + error
        assert secret.encode() not in stored_bytes(gauge)

    flag = refused(gauge, r"not stored; give (\S+) again beside --resume", "run", resume="latest")
    resumed = gauge.json("run", flag, json.dumps(executables), resume="latest", code=1)
    assert resumed["results"] == [result]


@pytest.mark.parametrize(
    "words",
    [
        ["report", "--server", URL],
        ["push", "--to", "http://127.0.0.1:1", "--token-file", TOKENS["TORCHGAUGE_TOKEN"]],
        ["serve", "--port", TOKENS["HF_TOKEN"]],
    ],
)
def test_an_error_about_a_flag_repeats_no_secret(gauge, words):
    gauge.env |= TOKENS
    error = gauge(*words, code=2)[1]
    assert ("***" in error, "hunter2" in error, "secret" in error) == (True, False, False)


def test_an_imported_run_is_stored_printed_and_served_masked(gauge):
    failure = case(status="fail_to_run") | {"message": URL, "log": URL, "warnings": [URL]}
    store(gauge, [night(1, [failure], command=URL)])
    assert b"hunter2" not in stored_bytes(gauge)
    assert gauge("report", format="json")[0].count(MASKED_URL) == 4
    # A case's own fields name its history, so they are stored as they are.
    store(gauge, [night(2, [case() | {"options": {"mirror": URL}}])])
    assert MASKED_URL in gauge("report", format="json")[0]
    with serving(gauge) as server:
        assert server.get("runs/main-2")["results"][0]["options"] == {"mirror": MASKED_URL}


def test_a_slurm_option_with_a_token_is_given_again_to_resume(gauge):
    scripts = {"sbatch": 'for last; do :; done; SLURM_ARRAY_TASK_ID=1 bash "$last"; echo 7'}
    for name, script in (scripts | {"squeue": ""}).items():
        (gauge.folder / write(gauge, name, f"#!/bin/sh\n{script}\n")).chmod(0o755)
    gauge.env["PATH"] = f"{gauge.folder}:{gauge.env['PATH']}"
    option = "--sbatch-option=--export=ALL,HF_TOKEN=hunter2"
    gauge("run", "--slurm", option, code=1, model="./absent", **EAGER)
    assert b"hunter2" not in stored_bytes(gauge)
    refused(gauge, "give --slurm and --sbatch-option again beside", "run", resume="latest")
    assert gauge.json("run", "--slurm", option, resume="latest", code=1)["state"] == "finished"


def test_a_model_that_is_a_url_is_named_without_its_password(gauge):
    gauge.env["HF_HUB_OFFLINE"] = "1"
    run = gauge.run(model=URL, code=1, **EAGER)
    assert run["results"][0]["model"] == MASKED_URL
    assert b"hunter2" not in stored_bytes(gauge)
    refused(gauge, "not stored; give its suite and flags beside --resume", "run", resume="latest")
    assert gauge.run(resume="latest", model=URL, code=1, **EAGER)["id"] == run["id"]


def test_slurm_jobs_get_the_hubs_token_alone_and_leave_no_password(gauge, plain):
    for name in ("sbatch", "squeue"):
        script = f"#!/bin/sh\nenv | grep -o '^[A-Z_]*' >{name}.variables\necho 7\n"
        if name == "sbatch":
            script += 'for last; do :; done; grep -c hunter2 "$last" >passwords\n'
        else:
            script = script.replace("echo 7", "")
        (gauge.folder / write(gauge, name, script)).chmod(0o755)
    gauge.env |= TOKENS | {"PATH": f"{gauge.folder}:{gauge.env['PATH']}"}
    words = flags(model=plain, device="cpu", executables={"mine": ["true", URL]})
    assert "no shard reported" in gauge("run", "--slurm", *words, code=3)[1]
    given = [
        set((gauge.folder / f"{name}.variables").read_text().split()) & set(TOKENS)
        for name in ("sbatch", "squeue")
    ]
    assert given == [{"HF_TOKEN", "HUGGING_FACE_HUB_TOKEN"}, set()]
    assert (gauge.folder / "passwords").read_text() == "1\n"
    assert [path for path in gauge.folder.glob("torchgauge-slurm/**/*") if path.is_file()] == []
