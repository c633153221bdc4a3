"""The suites in configs/."""

import json
import shutil

import pytest
from transformers import AutoConfig

from checkpoints import assert_matches, load_oracle
from program import PUBLIC_CONFIGS, ROOT, share_of_limit, statuses, value

NIGHTLY_BY_OFFLINE = {
    "llama-3.2-1b-dimensions": "meta-llama/Llama-3.2-1B",
    "gemma-2-2b-dimensions": "google/gemma-2-2b",
    "gemma-3-4b-dimensions": "google/gemma-3-4b-it",
    "qwen3-0.6b-dimensions": "Qwen/Qwen3-0.6B",
    "mistral-7b-dimensions": "mistralai/Mistral-7B-Instruct-v0.3",
    "gpt-oss-20b-dimensions-2-layers": "openai/gpt-oss-20b",
    "whisper-tiny-dimensions": "openai/whisper-tiny",
}
REAL_MODELS = [
    "HuggingFaceTB/SmolLM2-135M-Instruct",
    "openai-community/gpt2",
    "openai/whisper-tiny",
    "EleutherAI/pythia-70m",
]


def planned(gauge, suite):
    out, _ = gauge("run", ROOT / f"configs/{suite}.yaml", dry_run=True, device="cpu", format="json")
    return json.loads(out)["cases"]


def test_nightly_is_pytorchs_workload_with_nothing_skipped(gauge):
    cases = planned(gauge, "nightly")
    assert len(cases) == 7 * 4 * 2
    assert {(c["dtype"], c["batch_size"], c["skip_reason"]) for c in cases} == {
        ("bfloat16", 1, None)
    }
    lengths = {c["model"]: (c["prompt_tokens"], c["new_tokens"]) for c in cases if c["new_tokens"]}
    expected = dict.fromkeys(NIGHTLY_BY_OFFLINE.values(), (1000, 2000))
    assert lengths == expected | {"openai/whisper-tiny": (1, 447)}


def test_the_slow_tests_cover_the_other_suites(gauge):
    assert {case["model"] for case in planned(gauge, "cpu")} == set(REAL_MODELS)
    assert {case["model"] for case in planned(gauge, "offline")} == set(NIGHTLY_BY_OFFLINE)


@pytest.mark.skipif(not PUBLIC_CONFIGS.exists(), reason="the public sample files are not here")
def test_offline_has_the_published_dimensions(gauge):
    def settings(config):
        text = config.text_config if config.model_type == "gemma3" else config
        return text.to_dict()

    idle = {"architectures", "dtype", "use_cache", "_name_or_path", "suppress_tokens"}
    idle |= {"bos_token_id", "eos_token_id", "pad_token_id", "router_aux_loss_coef"}
    idle |= {"begin_suppress_tokens"}
    for case in planned(gauge, "offline"):
        folder = PUBLIC_CONFIGS / NIGHTLY_BY_OFFLINE[case["model"]].replace("/", "--")
        own = settings(AutoConfig.for_model(**case["config"]))
        published = settings(AutoConfig.from_pretrained(folder))
        differing = {key for key in own.keys() - idle if own[key] != published[key]}
        cut = {"num_hidden_layers", "layer_types"} if "layers" in case["model"] else set()
        assert differing == cut, case["model"]


@pytest.mark.slow
@pytest.mark.parametrize("model", REAL_MODELS)
def test_a_real_model(gauge, model):
    del gauge.env["TORCHGAUGE_CACHE"]  # The quickstart's packages serve here too.
    case = {"model": model, "prompt_tokens": None, "expected": ROOT / "expected"}
    results = gauge.results(ROOT / "configs/cpu.yaml", save_outputs="out", **case)
    assert len(results) == 4
    oracle = load_oracle(model)
    for result in results:
        # In GPT-2 and Pythia, float32's own rounding is above 1e-3.
        gap = assert_matches(
            oracle, result, tolerance=max(1e-3, 20 * result["accuracy"]["reference_max_error"])
        )
        print(f"{model} {result['backend']} {result['mode']}: within {gap:.1e} of transformers")


@pytest.mark.slow
@pytest.mark.parametrize("model", NIGHTLY_BY_OFFLINE)
def test_real_dimensions(gauge, model):
    gauge.env |= {"HF_HUB_OFFLINE": "1", "TORCHGAUGE_CACHE": str(gauge.folder / "cache")}
    case = {
        "model": model,
        "prompt_tokens": None,
        "new_tokens": None,
        "expected": ROOT / "expected",
    }
    try:
        results = gauge.results(ROOT / "configs/offline.yaml", **case)
    finally:
        shutil.rmtree(gauge.folder / "cache")  # Up to 15 GB.
    assert statuses(results) == ["pass"] * 2
    for result in results:
        peak = value(result, "peak_host_bytes") / 2**30
        share = share_of_limit(result)
        print(f"{model} {result['backend']}: {peak:.1f} GiB, {share:.0%} of its limit")
