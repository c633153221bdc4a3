"""The manual's commands as they are printed, in a folder where their models are tiny."""

import importlib.util
import json
import re
import shlex
import shutil
import subprocess
import sys

import pytest
from tokenizers import Tokenizer, models, pre_tokenizers
from transformers import PreTrainedTokenizerFast

from documents import case, night, nights, store, with_tables
from program import PROGRAM, ROOT
from repositories import git, repository
from served import serving

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
BRIEFLY = "--max-time 0 --min-launches 2 --max-disturbance 100"


def blocks(language):
    return [
        pytest.param(block, id=f"{page.stem}-{number}")
        for page in PAGES
        for number, block in enumerate(
            re.findall(f"```{language}\n(.*?)```", page.read_text(), re.S)
        )
        if language != "sh" or re.search("^(torchgauge|scripts/nightly-gate) ", block, re.M)
    ]


def place_models(folder, text, plain):
    words = Tokenizer(models.WordLevel({"Once": 0, "upon": 1}, unk_token="upon"))
    words.pre_tokenizer = pre_tokenizers.Whitespace()
    for name in set(re.findall(r"--model (\S+)", text)):
        shutil.copytree(plain, folder / name)
        PreTrainedTokenizerFast(tokenizer_object=words).save_pretrained(folder / name)


def furnish(gauge, plain):
    """The files and the history that the commands speak of."""
    folder = gauge.folder
    for name in ("configs", "venvs", "backups", "nightly/dec-25", "expected"):
        (folder / name).mkdir(parents=True)
    suite = {"defaults": {"prompt_tokens": 24, "new_tokens": 8}, "models": [str(plain)]}
    for name in (
        "suite",
        "configs/quickstart",
        "configs/offline",
        "configs/nightly",
        "configs/pytorch",
        "small",
    ):
        (folder / f"{name}.yaml").write_text(json.dumps(suite))
    for name in ("main", "patched"):
        (folder / "venvs" / name).symlink_to(sys.prefix)
    (folder / "scripts").symlink_to(ROOT / "scripts")
    for backend in ("eager", "aot_inductor"):
        (folder / f"expected/{backend}.csv").write_text(f"name,accuracy\nm,pass\n{plain},pass\n")
    timed = "dev,name,batch_size,speedup\ncuda,m,1,1.5\n"
    (folder / "speedup.csv").write_text(timed)
    (folder / "accuracy.csv").write_text("dev,name,batch_size,accuracy\ncuda,m,1,pass\n")
    (folder / "nightly/dec-25/inductor_huggingface_amp_inference_cuda_performance.csv").write_text(
        timed
    )
    (folder / "shard-1.json").write_text(
        json.dumps(night(0, [case(), case(str(plain))], id="tonight"))
    )
    history = nights({"m": [100] * 20 + [130] * 6}, first=1)
    for document in with_tables(history, 20):
        document["results"][0]["command"] = f"torchgauge run --model {plain} --mode forward"
        document["results"][0]["command"] += " --backend eager"
    for name in ("pytorch", "transformers"):
        commits = repository(folder / name, ["", ""])
        git(folder / name, "checkout", "--quiet", "-B", "main")
        git(folder / name, "tag", "v5.17.0", commits[0])
        for tag, commit in zip(("0020abcd", "0021abcd"), commits, strict=True):
            git(folder / name, "tag", tag, commit)
    store(gauge, history + nights({"m": [130] * 2}, first=30, branch="my-branch"))
    gauge.with_torchao()
    gauge.env |= {"HOME": str(folder), "NIGHT": "tonight", "HF_HUB_OFFLINE": "1"}
    gauge.env |= {"PATH": f"{PROGRAM.parent}:{gauge.env['PATH']}", "TORCHGAUGE": str(PROGRAM)}


def shell(gauge, command):
    return subprocess.Popen(
        ["bash", "-c", f"exec {command}"],
        cwd=gauge.folder,
        env=gauge.env,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )


def runnable(command, in_full):
    """The command for this machine, or None. What would take long or needs hardware is dry-run."""
    if command.startswith("export "):
        return None  # The fixture's server has its token.
    if " export " in command:
        is_possible = "stablehlo" not in command or importlib.util.find_spec("torch_mlir")
        return command if in_full and is_possible else None
    if command.startswith("torchgauge bisect"):
        return f"{command} --dry-run"
    if not re.match("torchgauge (run|ab) (?!--resume)", command):
        return command
    needs_more = re.search("cuda|--slurm", command)
    if in_full and "--shard 2/4" in command:
        each = command.replace("2/4", "$i/4").replace("shard-2", "shard-$i")
        loop = f"for i in 1 2 3 4; do {each} {BRIEFLY} --backend eager,transformers; done"
        return f"bash -ec {shlex.quote(loop)}"
    if in_full and not needs_more:
        return f"{command} {BRIEFLY}"
    return f"{command.split(' >')[0]} --dry-run"


@pytest.mark.parametrize("in_full", [False, pytest.param(True, marks=pytest.mark.slow)])
@pytest.mark.parametrize("block", blocks("sh"))
def test_the_manuals_commands_work(gauge, plain, block, in_full):
    place_models(gauge.folder, block, plain)
    furnish(gauge, plain)
    if "--resume" in block:
        gauge.run(model=plain, backend="eager", mode="forward")
    (change,) = gauge.json("regressions", code=1)["changes"]
    gauge("import", "shard-1.json", db="served.db")
    with serving(gauge, db="served.db") as server:
        block = block.replace("http://gauge:8484", server.url).replace("3f9c01d2ab", change["id"])
        for line in re.sub(r"\\\n *", "", block).splitlines():
            command = runnable(line.split("  #")[0].strip(), in_full)
            if command and command.startswith("torchgauge serve"):
                with shell(gauge, command.replace("0.0.0.0", "127.0.0.1") + " --port 0") as served:
                    announcement = served.stdout.readline()
                    served.kill()
                assert announcement.startswith("Serving"), line
            elif command:
                with shell(gauge, command) as process:
                    output = process.communicate()[0]
                # The history has a regression.
                code = 1 if command == "torchgauge regressions" else 0
                assert process.returncode == code, f"{line}\n{output}"


@pytest.mark.parametrize("suite", blocks("yaml"))
def test_the_manuals_suites_have_cases(gauge, suite):
    suite += "" if "models:" in suite else "models: [org/model]\n"
    gauge.env["HF_HUB_OFFLINE"] = "1"
    (gauge.folder / "suite.yaml").write_text(suite)
    assert "generate" in gauge("run", "suite.yaml", dry_run=True, device="cpu")[0]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_manuals_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall("^#+ (.*)", target.read_text().lower(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", one).replace(" ", "-") for one in headings]
