"""Help, completion and the `cache` command, as a terminal meets them."""

import os
import re
import shlex
import shutil
import subprocess
import time

import pytest

from program import CACHE, PROGRAM, ROOT


def commands(gauge):
    return re.findall(r"(?m)^  ([a-z]+) ", gauge("--help")[0].partition("Subcommands:")[2])


def test_each_commands_help_has_an_example_with_flags_that_exist(gauge):
    assert {"run", "plan", "serve", "cache"} <= set(commands(gauge))
    for command in commands(gauge):
        text, _, example = gauge(command, "--help")[0].partition("Example:")
        words = shlex.split(re.search(r"torchgauge [^)\n]*", example)[0])
        assert words[1] == command
        if command in ("db", "cache"):
            text += gauge(command, words[2], "--help")[0].partition("Example:")[0]
        assert all(re.search(rf"{word}\b", text) for word in words if word.startswith("--"))


def test_the_version_is_the_projects(gauge):
    version = re.search(r"torchgauge VERSION (\S+)", (ROOT / "CMakeLists.txt").read_text())[1]
    assert gauge("--version")[0] == f"torchgauge {version}\n"


def test_bash_completes_commands_subcommands_and_flags(gauge):
    def complete(line):
        words = line.split(" ")
        script = f"source <({shlex.quote(str(PROGRAM))} completion bash); COMP_WORDS=("
        script += f"{shlex.join(words)}); COMP_CWORD={len(words) - 1}; _torchgauge; "
        script += 'echo "${COMPREPLY[@]}"'
        return subprocess.check_output(["bash", "-c", script], text=True).split()

    assert complete("torchgauge re") == ["report", "regressions"]
    assert complete("torchgauge run") == ["run"]
    assert complete("torchgauge plan --model m --hard") == ["--hardware"]
    assert complete("torchgauge db ") == ["backup", "prune", "remove"]
    assert complete("torchgauge db prune --ol") == ["--older-than"]
    assert complete("torchgauge run ") == []  # Which leaves it to the files.


@pytest.mark.skipif(not shutil.which("zsh"), reason="needs zsh")
def test_zsh_takes_the_same_completions(gauge):
    script = f"source <({shlex.quote(str(PROGRAM))} completion zsh); echo $_comps[torchgauge]; "
    script += "COMP_WORDS=(torchgauge re); COMP_CWORD=1; compgen -F _torchgauge"
    environment = gauge.env | {"ZDOTDIR": str(gauge.folder)}
    out = subprocess.check_output(["zsh", "-fc", script], text=True, env=environment)
    assert {"_torchgauge", "report", "regressions"} <= set(out.split())


def test_the_cache_is_in_its_own_folder_or_else_xdgs_or_else_the_homes(gauge):
    places = {"TORCHGAUGE_CACHE": "", "XDG_CACHE_HOME": "torchgauge", "HOME": ".cache/torchgauge"}
    gauge.env |= {name: str(gauge.folder / name) for name in places}
    for name, below in places.items():
        assert str(gauge.folder / name / below / "packages") in gauge("cache")[0]
        gauge.env[name] = ""  # Which counts as unset.
    assert "TORCHGAUGE_CACHE" in gauge("cache", code=3)[1]


def test_the_cache_is_listed_and_pruned_by_last_use(gauge, llama3):
    case = {"model": llama3, "mode": "forward", "backend": "aot_inductor"}
    gauge.results(**case)
    folder = gauge.folder / "cache/packages"
    shutil.copytree(CACHE / "packages", folder, ignore=shutil.ignore_patterns("tmp-*"))
    (folder / f"{'0' * 32}.json").write_text("damaged")
    (folder / "notes.txt").write_text("not ours")
    for file in folder.iterdir():
        os.utime(file, (0, time.time() - 40 * 86400))
    gauge.env["TORCHGAUGE_CACHE"] = str(folder.parent)
    assert gauge.results(**case)[0]["compile_cache"] == "hit"

    used, *others = gauge.json("cache")["packages"]
    assert (used["backend"], used["graph"], used["dtype"]) == ("aot_inductor", "forward", "float32")
    assert "--older-than DAYS or --all" in gauge("cache", "prune", code=2)[1]
    assert gauge.json("cache", "prune", older_than=30, dry_run=True)["packages"] == others
    assert gauge.json("cache", "prune", older_than=30)["packages"] == others
    assert set(map(str, folder.iterdir())) == {*used["files"], str(folder / "notes.txt")}
    assert "Removed 1 package," in gauge("cache", "prune", all=True)[0]
