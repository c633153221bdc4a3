"""configs/pytorch.yaml, under the command lines of PyTorch's nightly."""

import csv
import json
import sys

import pytest
import transformers
import yaml

from program import ROOT, value

SUITE = ROOT / "configs/pytorch.yaml"
CLASSIC = {
    entry.get("name", entry["class"]): entry
    for entry in yaml.safe_load(SUITE.read_text())["models"]
    if "class" in entry
}
DEPTHS = ("num_hidden_layers", "n_layer", "n_layers", "num_layers", "num_decoder_layers")
DEPTHS += ("encoder_layers", "decoder_layers")
ONE_OF_EACH_KIND = [
    "OPTForCausalLM",
    "BertForMaskedLM",
    "T5Small",
    "GPT2ForSequenceClassification",
]
CI = "--ci --accuracy --timing --explain --print-compilation-time"
DASHBOARD = "--performance --cold-start-latency"
TRAINING, INFERENCE = "--training --amp", "--inference --bfloat16"


def planned(gauge, line):
    gauge.env["HF_HUB_OFFLINE"] = "1"
    cases = gauge.json("run", SUITE, *line.split(), dry_run=True)["cases"]
    return {one["model"]: one for one in cases}


def test_the_suite_has_pytorchs_names_and_batch_sizes(gauge):
    folder = ROOT.parent / "shared/data/pytorch-harness"
    if not folder.exists():
        pytest.skip("PyTorch's lists are not at hand")
    lists = yaml.safe_load((folder / "huggingface.yaml").read_text())
    cases = planned(gauge, f"{DASHBOARD} {INFERENCE} --inductor -d cuda")
    for name, size in csv.reader((folder / "huggingface_models_list.txt").read_text().splitlines()):
        if name in lists["skip"]["all"]:
            assert name not in cases or cases[name]["skip_reason"]
        else:
            assert cases[name]["batch_size"] == int(size) // lists["batch_size"]["divisors"][name]
            assert not cases[name]["skip_reason"]
    assert len(CLASSIC) == 26


@pytest.mark.parametrize(
    ("flags", "variant"),
    [
        ("--backend inductor --disable-cudagraphs", "default"),
        ("--backend inductor", "cudagraphs"),
        ("--inductor --dynamic-shapes --dynamic-batch-only", "dynamic_batch_only+cudagraphs"),
        ("TORCHINDUCTOR_CPP_WRAPPER --inductor --disable-cudagraphs", "cpp_wrapper"),
        ("TORCHINDUCTOR_MAX_AUTOTUNE --inductor", "max_autotune+cudagraphs"),
        ("--inductor --deterministic --disable-cudagraphs", "default"),
        ("--inductor --freezing", "freezing+cudagraphs"),
        ("--inductor --inductor-compile-mode max-autotune", "max-autotune+cudagraphs"),
        (
            "--inductor --disable-cudagraphs --nopython -c max_autotune=True",
            "fullgraph+max_autotune",
        ),
        ("--backend aot_eager", "dynamo_aot_eager"),
        ("--export-aot-inductor", "default"),
        ("--export", "export"),
    ],
)
def test_each_line_of_the_nightly_has_its_variant(gauge, flags, variant):
    if flags.startswith("TORCH"):
        variable, flags = flags.split(" ", 1)
        gauge.env[variable] = "1"
    modes = [INFERENCE] if "export" in flags or "freezing" in flags else [INFERENCE, TRAINING]
    for kind in (CI, DASHBOARD):
        for mode in modes:
            line = (
                f"{kind} {mode} {flags} --device cuda --device-index 1 -k ^BertFor --output a.csv"
            )
            (case,) = planned(gauge, line).values()
            assert (case["variant"], case["skip_reason"]) == (variant, None)
            assert case["mode"] == ("train" if mode == TRAINING else "forward")
            assert case["batch_size"] == (1 if kind == CI else 16)


def test_models_have_their_own_optimizers_tolerances_and_dtypes(gauge):
    gauge.env["TORCHBENCH_ONLY_MODELS"] = ",".join(CLASSIC)
    trained = planned(gauge, f"{CI} {TRAINING} --inductor -d cuda")
    assert trained.keys() == CLASSIC.keys()
    assert [one["options"].get("optimizer") for one in trained.values()].count("sgd") == 10
    assert trained["MT5ForConditionalGeneration"]["options"]["tolerance"] == "0.02"
    assert trained["GoogleFnet"]["dtype"] == "float32"
    assert [name for name, one in trained.items() if one["skip_reason"]] == [
        "BlenderbotForCausalLM"
    ]
    for device, tolerance in {"cpu": "0.005", "cuda": "0.004"}.items():
        (case,) = planned(gauge, f"{CI} {INFERENCE} --inductor -d {device} -k GPT2For").values()
        assert case["options"]["tolerance"] == tolerance


@pytest.mark.parametrize(
    ("flags", "our_way"),
    [
        ("--tolerance --inference", "--format json"),
        ("--iterations-per-run 4", "--precision"),
        ("--batch-size-file sizes.txt", "batch_size"),
        ("--tag mine", "--run-id"),
        ("--baseline old.csv", "torchgauge compare"),
        ("--cosine", "--tolerance"),
        ("--skip-accuracy-check", "--expected"),
        ("--save-model-outputs-to=a.pkl", "--save-outputs"),
        ("--dump-raw-metrics", "--format json"),
        ("--device-index 1", "--device cuda:1"),
        ("-c max_autotune", "KEY=VALUE"),
    ],
)
def test_a_flag_with_no_meaning_here_names_our_way(gauge, flags, our_way):
    assert our_way in gauge("run", SUITE, *flags.split(), "--dry-run", code=2)[1]


def at_two_layers(folder, name):
    """A suite of that model alone, with its other sizes as they are."""
    entry = CLASSIC[name]
    declared = getattr(transformers, entry["class"]).config_class().to_dict()
    config = entry.get("config", {}) | {key: 2 for key in DEPTHS if key in declared}
    suite = yaml.safe_load(SUITE.read_text()) | {"models": [entry | {"config": config}]}
    (folder / "suite.yaml").write_text(json.dumps(suite))
    return "suite.yaml"


def test_an_accuracy_line_writes_a_csv_that_its_own_update_passes(gauge):
    suite = at_two_layers(gauge.folder, "ElectraForCausalLM")
    line = ["--accuracy", "--inference", "--float32", "--export", "--output=a.csv"]
    (result,) = gauge.results(suite, *line, python=sys.prefix)
    assert result["samples"] == []
    assert value(result, "graphs") == 1
    assert f"--python {sys.prefix}/bin/python" in result["command"]
    gauge("check", "--update", actual="a.csv", expected="e.csv")
    calls = round(value(result, "calls_captured"))
    assert f"ElectraForCausalLM,pass,0,{calls},0" in (gauge.folder / "e.csv").read_text()


@pytest.mark.slow
@pytest.mark.parametrize(
    "line",
    [
        f"{TRAINING} --inductor --dynamic-shapes --dynamic-batch-only --deterministic",
        f"{TRAINING} --inductor --cpp-wrapper --compiled-autograd",
        f"{TRAINING} --inductor --max-autotune --activation-checkpointing",
        f"{INFERENCE} --inductor --freezing --dynamic-shapes --compile-mode reduce-overhead",
        f"{INFERENCE} --export-aot-inductor",
    ],
)
def test_the_nightlys_options_run_on_a_tiny_bert(gauge, line):
    config = {"vocab_size": 99, "hidden_size": 32, "intermediate_size": 32}
    config |= {"num_hidden_layers": 1, "num_attention_heads": 2}
    case = {"only": "BertForMaskedLM", "config": config, "batch_size": 2, "output": "a.csv"}
    (result,) = gauge.results(SUITE, "--accuracy", *line.split(), **case)
    assert (result["status"], result["warnings"]) == ("pass", [])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "compiler"),
    [(name, "inductor") for name in ONE_OF_EACH_KIND] + [(name, "aot_eager") for name in CLASSIC],
)
def test_a_classic_model_passes_at_two_layers(gauge, name, compiler):
    gauge.env["TORCHGAUGE_CACHE"] = str(gauge.folder / "cache")
    case = {"backend": "inductor", "compiler": compiler, "dtype": "float32,amp", "threads": 1}
    case |= {"batch_size": 1, "prompt_tokens": 16, "steps": "accuracy"}
    expected = ROOT / "expected/pytorch-two-layers"
    results = gauge.results(at_two_layers(gauge.folder, name), expected=expected, **case)
    assert [one["status"] for one in results] == ["pass"] * 4
    gauge("cache", "prune", "--all")
