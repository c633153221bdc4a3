"""The advice of errors in suites and flags works when it is followed."""

import re
import shlex

import pytest

from advice import MEANT, advice_in, paste, refused, write

MODELS = "models: [./m]\n"


def defaults(text):
    return f"{MODELS}defaults: {{{text}}}"


def planned(gauge, *words):
    cases = gauge.json("run", "--dry-run", *words)["cases"]
    assert cases
    return cases


# A suite, its advice, and the edit that follows the advice. @ stands for what the advice names.
SUITES = {
    "key": (defaults("new_token: 4"), MEANT, "new_token", "@"),
    "key like no other": (defaults("zzz: eager"), r"choose from .*, (backend),", "zzz", "@"),
    "value": (defaults("dtype: bfloat61"), MEANT, "bfloat61", "@"),
    "value like no other": (defaults("mode: zzz"), r"choose from (\w+)", "zzz", "@"),
    "variant": (defaults("variant: fsat, variants: {fast: {freezing: true}}"), MEANT, "fsat", "@"),
    "model at the top": ("model: ./m", MEANT, "model", "@"),
    "key at the top": (MODELS + "seed: 1", r'belongs under "(\w+)"', "seed: 1", "@: {seed: 1}"),
    "name at the top": (
        "models: [{model: ./m}]\nname: n",
        'belongs in an item of "models"',
        "}]\nname: n",
        ", name: n}]",
    ),
    "model in the defaults": (
        "defaults: {model: ./m}",
        r'belongs in an item of "(\w+)"',
        "defaults: {model: ./m}",
        "@: [{model: ./m}]",
    ),
    "no models": ("defaults: {}", r'a suite with a "(\w+)" list', "{}", "{}\n@: [./m]"),
    "empty": ("# to do", r'it needs a "(\w+)" list', "# to do", "@: [./m]"),
    "twice": (defaults("seed: 1, seed: 2"), "keep one", "seed: 1, ", ""),
    "twice in a config": (defaults("config: {a: 1, a: 2}"), "keep one", "a: 1, ", ""),
    "commas": (
        MODELS + "defaults:\n  backend: eager,inductor",
        "a list goes in brackets",
        "eager,inductor",
        "[eager, inductor]",
    ),
    "separator": (defaults("prompt_tokens: [1,024]"), "without separators", "1,024", "1024"),
    "tab": ("models:\n\t- ./m", "indent with spaces", "\t", "  "),
    "no-break space": (
        "models:\n  - model: ./m\n\xa0\xa0- model: ./n\n    seed: 1",
        "with plain ones",
        "\xa0",
        " ",
    ),
    "no reason": (defaults("skip: {mode: forward}"), r'needs a "(\w+)"', "d}", "d, @: slow}"),
    "bad name": (defaults("variants: {A b: {freezing: true}}"), "small letters", "A b", "a_b-1+."),
    "no settings": (defaults("variants: {v: null}"), r"such as (\{.*\})", "null", "@"),
    "default variant": (
        defaults("variants: {default: {freezing: true}}"),
        "choose another name",
        "default:",
        "own:",
    ),
    "built in": (defaults("executables: {eager: ./b}"), "choose another name", "eager", "own"),
    "no checkpoint": ("models: [{name: n, config: {a: 1}}]", r'set "(.+)"', "n,", "n, @,"),
    "same case": (
        "models: [./m, {model: ./m}]",
        r'give one of them another "(\w+)"',
        "{model",
        "{@: other, model",
    ),
}


@pytest.mark.parametrize(("text", "pattern", "old", "new"), SUITES.values(), ids=SUITES)
def test_a_suite_is_mended_as_advised(gauge, text, pattern, old, new):
    named = refused(gauge, pattern, "run", write(gauge, "s.yaml", text), "--dry-run", "-dcpu")
    planned(gauge, write(gauge, "s.yaml", text.replace(old, new.replace("@", named))), "-dcpu")


# The same for a command, which is a dry run.
COMMANDS = {
    "command": ("runn --model ./m", MEANT, "runn", "@"),
    "flag": ("run --model ./m --new-token 4", MEANT, "--new-token", "@"),
    "format": ("run --model ./m --format jsno", MEANT, "jsno", "@"),
    "no model": ("run --seed 1", r"give (--\w+)", "--seed", "@ ./m --seed"),
    "eager reference": (
        "run --model ./m --amp --reference eager",
        r"use --reference (\w+)",
        "eager",
        "@",
    ),
    "device index": (
        "run --model ./m -d cuda:0 --device-index 1",
        r"or use (.+)",
        "-d cuda:0 --device-index 1",
        "@",
    ),
    "untimed ab": ("ab --model ./m --steps memory", r"so add (\w+)", "memory", "memory,@"),
    "no match": ("run --model ./m -k zzz", "--dry-run`? without it lists them", "-k zzz", ""),
    "none left": ("run --model ./m -x m", "--dry-run` without it lists them", "-x m", ""),
    "lookahead": (
        "run --model ./m -k ^(?!zzz)",
        r"drop others with (-\w)",
        "-k ^(?!zzz)",
        "@ ^zzz",
    ),
    "no pair": ("ab --model ./m -k zzz", "--dry-run`? without it lists them", "-k zzz", ""),
    "shard": ("run --model ./m --shard 0/4", r"as in (\S+)", "0/4", "@"),
    "run id": ("run --model ./m --run-id latest", "choose another", "latest", "last"),
    "gpu": ("run --model ./m -d cuda:x", r"such as (\S+)", "cuda:x", "@"),
    "two gpus": ("run --model ./m -d cuda:0,cuda:1", "each a run of its own", "cuda:0,", ""),
    "side": ("ab --model ./m --b-set freezing", r"as in (\S+)", "freezing", "@"),
    "side's baseline": (
        "ab --model ./m --baseline transformers",
        r"with (--a-set \w+=)NAME",
        "--baseline ",
        "@",
    ),
    "config alone": (
        "run --config {}",
        'a "name" and a whole "config"',
        "{}",
        "'{\"a\": 1}' --name n --weights random",
    ),
}


@pytest.mark.parametrize(("command", "pattern", "old", "new"), COMMANDS.values(), ids=COMMANDS)
def test_a_command_is_mended_as_advised(gauge, command, pattern, old, new):
    command += " --dry-run" if " -d " in command else " --dry-run -dcpu"
    named = refused(gauge, pattern, *shlex.split(command))
    out, _ = gauge(*shlex.split(command.replace(old, new.replace("@", named))))
    assert re.search("forward|generate", out)


def test_a_word_like_no_flag_leads_to_the_help(gauge):
    flag = refused(gauge, r"see (--\w+)", "run", "--zzzzzzzz")
    assert "--model" in gauge("run", flag)[0]


def test_a_suite_is_saved_as_utf_8(gauge):
    suite = gauge.folder / "s.yaml"
    suite.write_text("models: [./modèle]", encoding="latin-1")
    encoding = refused(gauge, r"save the file as (\S+)", "run", suite, "--dry-run", "-dcpu")
    suite.write_text("models: [./modèle]", encoding=encoding)
    assert planned(gauge, suite, "-dcpu")[0]["model"] == "./modèle"


def test_pytorchs_eager_backend_is_reached_by_the_notes_flags(gauge):
    words = ("--model=./m", "-dcpu", "--inference")
    _, note = gauge("run", "--dry-run", *words, backend="eager")
    cases = planned(gauge, *words, *advice_in(note, "--backend eager is (.+)").split())
    assert {(one["backend"], one["variant"]) for one in cases} == {("inductor", "dynamo_eager")}


@pytest.mark.parametrize("command", ["plan --hardware=a100", "export --to=aoti --output=out"])
def test_a_command_with_no_dry_run_says_which_one_lists_its_cases(gauge, command):
    case = "--model=./m -dcpu"
    listing = refused(gauge, "; `(.+)` without it lists", *f"{command} {case} -k zzz".split())
    assert "./m eager forward" in paste(gauge, f"{listing} {case}")


def test_with_no_home_a_cache_folder_is_named(gauge):
    gauge.env = {}
    variable = refused(gauge, r"name a cache folder in (\w+)", "cache", code=3)
    gauge.env[variable] = "cache"
    assert gauge.json("cache")["folder"] == str(gauge.folder / "cache/packages")


def test_an_age_is_written_as_in_either_example(gauge):
    gauge.env["TORCHGAUGE_CACHE"] = "cache"
    for pattern in (r"days, as in (\d+)", r"a date, as in (\S+)"):
        age = refused(gauge, pattern, "cache", "prune", older_than="3 weeks")
        assert gauge.json("cache", "prune", older_than=age)["packages"] == []
