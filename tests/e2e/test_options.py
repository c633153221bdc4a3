import json
import shutil
from collections import Counter
from pathlib import Path

import pytest
from safetensors.torch import load_file
from tokenizers import Tokenizer, models, pre_tokenizers
from transformers import PreTrainedTokenizerFast

from checkpoints import PLAIN, assert_matches, load_oracle
from program import statuses

GENERATE = {"backend": "eager", "mode": "generate"}


def test_a_text_prompt_is_tokenized_and_the_generated_text_is_shown(gauge, plain):
    model = shutil.copytree(plain, gauge.folder / "model")
    words = Tokenizer(models.WordLevel({f"w{i}": i for i in range(PLAIN["vocab_size"])}, "w0"))
    words.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    PreTrainedTokenizerFast(tokenizer_object=words).save_pretrained(model)

    case = {"prompt": "w7 w8 w9", "batch_size": 2, "new_tokens": 4, "save_outputs": "out"}
    result, lacking = gauge.results(model=f"{model},{plain}", code=1, **case, **GENERATE)
    assert_matches(load_oracle(plain), result)
    saved = load_file(result["outputs"])
    assert saved["input_ids"].tolist() == [[7, 8, 9]] * 2
    assert (result["prompt_tokens"], result["options"]) == (3, {"prompt": "w7 w8 w9"})
    assert result["generated_text"] == " ".join(f"w{token}" for token in saved["tokens"][0])
    assert result["generated_text"] in gauge("report")[0]
    assert lacking["status"] == "model_fail_to_load"
    assert "tokenizer" in lacking["message"]


def test_a_profile_is_a_short_pass_of_its_own(gauge, plain):
    (result,) = gauge.results(model=plain, profile=True, **GENERATE)
    trace = Path(result["trace"])
    assert trace.parent == gauge.folder / "profiles"
    names = Counter(event["name"] for event in json.loads(trace.read_text())["traceEvents"])
    assert (names["prefill"], names["decode"]) == (1, 7)
    assert names["aten::linear"] == 8 * (7 * PLAIN["num_hidden_layers"] + 1)


def test_a_tolerance_widens_the_check_and_starts_a_series_of_its_own(gauge, llama3):
    gauge.plant("offset", "eager")
    (strict,) = gauge.results(model=llama3, code=1, **GENERATE)
    (wide,) = gauge.results(model=llama3, tolerance=0.005, **GENERATE)
    assert statuses([strict, wide]) == ["fail_accuracy", "pass"]
    assert (strict["options"], wide["options"]) == ({}, {"tolerance": "0.005"})


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"cpp.simd_len": 256}, 'did you mean "cpp.simdlen"'),
        ({"cpp.simdlen": "256"}, "takes no text"),
    ],
)
def test_an_inductor_setting_that_would_not_act_is_refused(gauge, llama3, settings, words):
    case = {"backend": "aot_inductor", "mode": "forward", "inductor_configs": settings}
    (result,) = gauge.results(model=llama3, code=1, **case)
    assert result["status"] == "fail_to_run"
    assert words in result["message"]


@pytest.mark.slow
def test_variants_are_compiled_apart_and_sampled_together(gauge, plain):
    variants = {
        "frozen": {"freezing": True},
        "marked": {"inductor_configs": {"cpp.enable_kernel_profile": True}},
        "tuned": {"max_autotune": True},
    }
    case = {"backend": "aot_inductor", "mode": "forward", "variants": variants, "profile": True}
    results = gauge.results(model=plain, save_outputs="out", **case)
    assert [result["variant"] for result in results] == ["default", *variants]
    for result in results:
        assert_matches(load_oracle(plain), result)
        assert result["baseline_samples"] == results[0]["baseline_samples"]
        # The setting reached the compiler if its kernels, and no others', name themselves.
        named = "cpp_fused" in Path(result["trace"]).read_text()
        assert named == (result["variant"] == "marked")
    assert results[1]["options"]["weights_as"] == "constants"


@pytest.mark.slow
def test_a_package_of_constants_is_not_used_for_other_weights(gauge, plain):
    case = {"backend": "aot_inductor", "mode": "generate", "weights_as": "constants"}
    for seed in (1, 2):
        assert statuses(gauge.results(model=plain, weights="random", seed=seed, **case)) == ["pass"]
