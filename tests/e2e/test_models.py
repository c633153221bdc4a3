import json
import re
import shutil
import struct

import pytest
import torch
from safetensors.torch import load_file, save_file
from transformers import AutoConfig

from checkpoints import LLAMA3, assert_matches, load_oracle
from program import PUBLIC_CONFIGS, statuses

EAGER = {"backend": "eager", "mode": "forward"}


def edit_tensors(model, change):
    tensors = {
        name: tensor.clone() for name, tensor in load_file(model / "model.safetensors").items()
    }
    change(tensors)
    save_file(tensors, model / "model.safetensors")


def truncate(model):
    file = model / "model.safetensors"
    file.write_bytes(file.read_bytes()[:-100])


NORM = "model.norm.weight"
DAMAGE = {
    "model.safetensors: tensor .* the file is truncated": truncate,
    "has no model.safetensors": lambda model: (model / "model.safetensors").unlink(),
    "config.json: not valid JSON.* line 2": lambda model: (model / "config.json").write_text(
        "{\n,"
    ),
    f'lacks the tensor "{NORM}"': lambda model: edit_tensors(model, lambda t: t.pop(NORM)),
    r"shape is \[5\], and the config calls for \[96\]": lambda model: edit_tensors(
        model, lambda t: t.update({NORM: torch.ones(5)})
    ),
    "dtype I8 are not implemented": lambda model: edit_tensors(
        model, lambda t: t.update({NORM: torch.ones(96, dtype=torch.int8)})
    ),
    '"q_norm.weight": .* has no place for it': lambda model: edit_tensors(
        model, lambda t: t.update({"q_norm.weight": torch.ones(5)})
    ),
}


def assert_refused(results, patterns):
    assert statuses(results) == ["model_fail_to_load"] * len(patterns)
    for result, pattern in zip(results, patterns, strict=True):
        assert re.search(pattern, result["message"]), result["message"]


def test_a_damaged_checkpoint_gives_its_cause_and_the_next_model_runs(gauge, plain):
    models = [shutil.copytree(plain, gauge.folder / f"m{index}") for index in range(len(DAMAGE))]
    for model, damage in zip(models, DAMAGE.values(), strict=True):
        damage(model)
    *broken, whole = gauge.results(model=",".join(map(str, [*models, plain])), code=1, **EAGER)
    assert_refused(broken, DAMAGE)
    assert whole["status"] == "pass"


HEAD, EMBEDDING = "lm_head.weight", "model.embed_tokens.weight"


def without_prefix(tensors):
    for name in list(tensors):
        tensors[name.removeprefix("model.")] = tensors.pop(name)


TIED_CHECKPOINTS = {
    "no_prefix": without_prefix,
    "head_alone": lambda tensors: tensors.update({HEAD: tensors.pop(EMBEDDING)}),
    "head_twice": lambda tensors: tensors.update({HEAD: tensors[EMBEDDING].clone()}),
    "head_differs": lambda tensors: tensors.update({HEAD: tensors[EMBEDDING].flip(0)}),
}


@pytest.mark.parametrize("backend", ["eager", pytest.param("transformers", marks=pytest.mark.slow)])
def test_a_tied_checkpoint_is_read_in_every_form_that_transformers_reads(gauge, tiny, backend):
    models = [shutil.copytree(tiny("qwen2"), gauge.folder / name) for name in TIED_CHECKPOINTS]
    for model, change in zip(models, TIED_CHECKPOINTS.values(), strict=True):
        edit_tensors(model, change)
    case = {"backend": backend, "reference": backend, "mode": "forward", "save_outputs": "out"}
    results = gauge.results(model=",".join(map(str, models)), **case)
    for model, result in zip(models, results, strict=True):
        assert_matches(load_oracle(model), result)
    said = ["are untied" in " ".join(result["warnings"]) for result in results]
    assert said == [False, False, False, True]
    head_bytes = 4 * 384 * 128
    tied, *_, untied = (result["demand"]["weight_bytes"] for result in results)
    assert untied - tied == head_bytes


@pytest.mark.parametrize(
    ("shard", "pattern"),
    [
        ("../outside.safetensors", "not a file in the same folder"),
        ("gone.safetensors", "cannot read"),
    ],
)
def test_a_bad_shard_index_is_refused(gauge, llama3, shard, pattern):
    model = shutil.copytree(llama3, gauge.folder / "model")
    index = json.loads((model / "model.safetensors.index.json").read_text())
    shutil.copy(model / index["weight_map"][NORM], gauge.folder / "outside.safetensors")
    index["weight_map"][NORM] = shard
    (model / "model.safetensors.index.json").write_text(json.dumps(index))
    assert_refused(gauge.results(model=model, code=1, **EAGER), [pattern])


def test_eager_names_what_is_wrong_with_a_config(gauge):
    refusals = {
        "two spellings": {"rope_parameters": {"rope_type": "default"}},
        "differs from": {"rope_scaling": None, "rope_parameters": {"rope_theta": 5}},
        'did you mean "num_hidden_layers"': {"num_hiden_layers": 1},
        '"num_key_value_heads" .* must divide': {"num_key_value_heads": 3},
        '"hidden_size" .* whole number': {"hidden_size": "big"},
        'suite.yaml:1: "vocab_size" .missing.* "vocabsize"': {"vocab_size": None, "vocabsize": 9},
    }
    models = [
        {"name": f"m{i}", "config": LLAMA3 | change} for i, change in enumerate(refusals.values())
    ]
    (gauge.folder / "suite.yaml").write_text(json.dumps({"models": models}))
    assert_refused(gauge.results("suite.yaml", weights="random", code=1, **EAGER), refusals)


@pytest.mark.slow
@pytest.mark.skipif(not PUBLIC_CONFIGS.exists(), reason="the public sample files are not here")
def test_published_configs_are_understood(gauge):
    # A case that is too long is refused after the config is accepted, before any weight is made.
    models = list(PUBLIC_CONFIGS.iterdir())
    case = {"weights": "random", "prompt_tokens": 200_000, **EAGER}
    results = gauge.results(model=",".join(map(str, models)), code=1, **case)
    assert len(results) >= 15
    for model, result in zip(models, results, strict=True):
        config = AutoConfig.from_pretrained(model)
        if config.model_type == "whisper":
            positions = config.max_target_positions
        else:
            positions = config.get_text_config().max_position_embeddings
        assert f"more than the model's {positions} positions" in result["message"]


def test_a_case_may_fill_the_models_positions_and_no_more(gauge, plain):
    case = {"config": {"max_position_embeddings": 30}, "backend": "eager", "mode": "generate"}
    results = gauge.results(model=plain, new_tokens="6,7", code=1, **case)
    assert statuses(results) == ["pass", "fail_to_run"]


def test_a_case_too_big_to_set_up_is_refused_before_it_is_tried(gauge, plain):
    (result,) = gauge.results(model=plain, batch_size=1_000_000, code=1, **EAGER)
    assert "past the limit" in result["message"]
    for hidden_size, cause in [(3_000_000, "needs .* GiB of disk"), (60_000_000, "15 parameters")]:
        config = {"vocab_size": 60_000_000, "hidden_size": hidden_size}
        (result,) = gauge.results(model=plain, weights="random", config=config, code=1, **EAGER)
        assert re.search(cause, result["message"])


def test_a_checkpoint_in_the_right_dtype_is_not_copied_unless_it_is_misaligned(gauge, plain):
    gauge.env["TORCHGAUGE_CACHE"] = str(gauge.folder / "cache")
    gauge.results(model=plain, **EAGER)
    assert not (gauge.folder / "cache/weights").exists()

    model = shutil.copytree(plain, gauge.folder / "odd model é")
    data = (model / "model.safetensors").read_bytes()
    (length,) = struct.unpack_from("<Q", data)
    shifted = struct.pack("<Q", length + 1) + data[8 : 8 + length] + b" " + data[8 + length :]
    (model / "model.safetensors").write_bytes(shifted)
    (result,) = gauge.results(model=model, save_outputs="out", **EAGER)
    assert_matches(load_oracle(plain), result)


def test_converted_weights_follow_the_checkpoint(gauge, plain):
    model = shutil.copytree(plain, gauge.folder / "model")

    def logits():
        (result,) = gauge.results(model=model, dtype="bfloat16", save_outputs="out", **EAGER)
        return load_file(result["outputs"])["logits"]

    before = logits()
    edit_tensors(model, lambda tensors: tensors["lm_head.weight"].neg_())
    assert torch.equal(logits(), -before)


def test_random_weights_are_seeded_marked_and_written_once(gauge):
    cache = gauge.folder / "cache"
    gauge.env["TORCHGAUGE_CACHE"] = str(cache)
    case = {"name": "tiny", "config": LLAMA3, "weights": "random", **EAGER}
    (result,) = gauge.results(**case, save_outputs="out", threads=2)
    assert (result["weights"], result["config"]) == ("random", LLAMA3)
    (file,) = cache.glob("weights/*/model.safetensors")
    written, content = file.stat().st_mtime_ns, file.read_bytes()
    assert_matches(load_oracle(file.parent), result)
    assert load_file(file)["model.layers.0.mlp.up_proj.weight"].std() > 0.05

    gauge.results(**case)
    assert file.stat().st_mtime_ns == written
    file.write_bytes(content[:-1])
    gauge.results(**case, threads=1)
    assert file.read_bytes() == content
    gauge.results(**case, seed=1)
    assert len({path.read_bytes() for path in cache.glob("weights/*/model.safetensors")}) == 2
