"""Each kind of layer compiled once, against transformers."""

import json
import sys
from unittest import mock

import pytest
import torch
from torch import nn

from architectures import ARCHITECTURES, RECURRENT, SIZES, WINDOW
from checkpoints import assert_matches, load_oracle, write_checkpoint
from program import ROOT, slow, statuses, value
from python_tools import model_files

sys.path.insert(0, str(ROOT / "python"))
from torchgauge.compile.export import blueprint_of
from torchgauge.compile.regions import export_regions
from torchgauge.modeling import model as modeling
from torchgauge.modeling import private_api
from torchgauge.modeling.stacks import repeated_layers
from torchgauge.protocol import UnsupportedError
from torchgauge.worker.regional import noting_cache_numbers, with_its_own_cache

CASE = {"batch_size": 2, "prompt_tokens": 2 * WINDOW + 3, "new_tokens": 4, "save_outputs": "out"}
CASE |= {"regional": True, "steps": "accuracy", "mode": "generate"}
CPU = torch.device("cpu")
# Its two kinds differ only in a number that the layers were built with.
NO_ROPE = SIZES | {"model_type": "smollm3", "num_hidden_layers": 4, "no_rope_layers": [1, 0, 1, 1]}
NO_ROPE |= {"pad_token_id": 0, "bos_token_id": 0, "eos_token_id": 0}
# Its two kinds differ only in the values of a constant.
OWN_MASKS = {"model_type": "gpt_neo", "vocab_size": 301, "hidden_size": 32, "num_heads": 2}
OWN_MASKS |= {"num_layers": 4, "attention_types": [[["global", "local"], 2]], "window_size": 3}
OWN_MASKS |= {"max_position_embeddings": 256}
TWELVE_KINDS = {"model_type": "gpt2", "vocab_size": 301, "n_embd": 32, "n_head": 2, "n_layer": 12}
TWELVE_KINDS |= {"scale_attn_by_inverse_layer_idx": True}


@torch.no_grad()
def split(config, change=lambda model: None, tokens=None):
    model = modeling.as_stored(model_files(json.loads(json.dumps(config))), CPU)
    change(model)
    private_api.allow_grouped_experts(model)
    graph = {"role": "step", "batch_size": 2, "tokens": tokens, "continues": False}
    whole = blueprint_of(model, graph | {"capacity": None, "max_tokens": None}, CPU, "updated")
    return whole, export_regions(whole)


@torch.no_grad()
def run_regions(regions, arguments):
    """As docs/export.md tells a package's user to."""
    values, hidden = list(arguments), len(arguments)
    for call in regions.calls:
        results = regions.programs[call["region"]].module()([values[at] for at in call["inputs"]])
        if len(values) == hidden:
            values += results
        else:
            values[hidden] = results
    return values[hidden]


def assert_regions_are_right(folder, config):
    tokens = CASE["prompt_tokens"]
    whole, regions = split(config, tokens=tokens if config in RECURRENT.values() else None)
    oracle = load_oracle(folder)
    prompt = torch.randint(300, (2, tokens), generator=torch.Generator().manual_seed(0))
    cache = [torch.zeros(one.shape, dtype=one.dtype) for one in whole.examples[2]]
    stored = {name.replace("language_model.", ""): one for name, one in oracle.state_dict().items()}
    weights = [stored[name] for name in whole.weights]
    logits = run_regions(regions, [prompt, torch.arange(tokens), *cache, *weights])
    torch.testing.assert_close(logits, oracle(prompt).logits[:, -1:], atol=2e-4, rtol=0)
    return [call["region"] for call in regions.calls]


def test_layers_are_one_kind_only_if_they_compute_alike(tmp_path):
    called = assert_regions_are_right(write_checkpoint(tmp_path, NO_ROPE), NO_ROPE)
    assert called == ["prologue", *(f"layer_00{kind}" for kind in (0, 1, 0, 0)), "epilogue"]


@pytest.mark.slow
@pytest.mark.parametrize("architecture", sorted(ARCHITECTURES.keys() - {"whisper", "gemma4"}))
def test_the_regions_of_an_architecture_give_transformers_logits(tiny, architecture):
    assert_regions_are_right(tiny(architecture), ARCHITECTURES[architecture])


def scale_between(model):
    model.model.layers[1].register_forward_pre_hook(lambda _, given: (2 * given[0],))


def read_a_neighbour(model):
    first, second = model.model.layers
    kept = []
    first.mlp.register_forward_hook(lambda _, __, result: kept.append(result))
    second.mlp.register_forward_hook(lambda _, __, result: result + kept[-1])


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (scale_between, "computes between model.layers.0 and model.layers.1"),
        (read_a_neighbour, "model.layers.1 reads a tensor that it is not given"),
    ],
)
def test_a_model_that_cannot_be_cut_at_its_layers_is_refused(change, cause):
    with pytest.raises(UnsupportedError, match=cause):
        split(ARCHITECTURES["llama"], change)


@pytest.mark.parametrize(
    ("architecture", "modes"),
    [
        ("mixtral", "generate"),
        *(slow(name, "forward,decode") for name in ("gemma2", "gpt2", "gpt_oss", "lfm2")),
    ],
)
def test_a_regional_package_gives_transformers_logits(gauge, tiny, architecture, modes):
    model = tiny(architecture)
    for result in gauge.results(model=model, backend="aot_inductor", **CASE | {"mode": modes}):
        assert_matches(load_oracle(model), result)
        assert (result["variant"], result["options"]["regional"]) == ("regional", "true")
        assert result["accuracy"]["follows_experts"] == (architecture in ("mixtral", "gpt_oss"))


@pytest.mark.parametrize("compiler", ["eager", slow("inductor")])
def test_dynamo_traces_one_layer_for_all_of_a_kind(gauge, tmp_path, compiler):
    model = write_checkpoint(tmp_path / "deep", ARCHITECTURES["llama"] | {"num_hidden_layers": 8})
    (result,) = gauge.results(model=model, backend="inductor", compiler=compiler, **CASE)
    assert_matches(load_oracle(model), result)
    assert value(result, "graphs") <= 4


def test_a_layer_sees_the_part_of_the_cache_that_it_updates_whatever_its_number():
    model = modeling.as_stored(model_files(dict(ARCHITECTURES["llama"])), CPU)
    first, second = model.model.layers
    cache, found = mock.Mock(), {}
    first.forward = lambda: cache.update(None, None, layer_idx=7)
    second.forward = lambda: [cache.update(None, None, number) for number in (1, 3)]
    with noting_cache_numbers(model, cache, found):
        first(), second()
    assert found == {first: {7}, second: {1, 3}}
    assert with_its_own_cache(found[second], second.forward) is second.forward


def test_layers_are_found_beside_leaves_and_in_nested_lists_but_not_in_a_side_list():
    def block():
        return nn.TransformerEncoderLayer(4, 1)

    nested = nn.ModuleList([nn.ModuleList([block(), block()]), block(), nn.LayerNorm(4)])
    assert list(repeated_layers(nested)) == ["0.0", "0.1", "1"]
    side = nn.ModuleList([nn.Sequential(nn.Linear(4, 4))])
    with pytest.raises(UnsupportedError, match="no list of layers that makes up most"):
        repeated_layers(nn.ModuleDict({"body": block(), "heads": side}))


def test_a_layer_that_runs_uncompiled_fails_the_case(gauge, tiny):
    gauge.patch_python_workers(
        "import itertools, torch\n"
        "real, turn = torch.compile, itertools.count()\n"
        "torch.compile = lambda code, **options: real(code, **options) if next(turn) else code"
    )
    case = CASE | {"backend": "inductor", "compiler": "eager", "mode": "forward"}
    (result,) = gauge.results(model=tiny("llama"), code=1, **case)
    assert "made 0 compiled calls where the work has 1" in result["message"]


def test_an_encoder_decoder_is_skipped_and_only_aoti_is_exported(gauge, tiny):
    results = gauge.results(model=tiny("whisper"), backend="aot_inductor", code=None, **CASE)
    assert statuses(results) == ["pass_due_to_skip"]
    words = ("export", "--regional", "--to=stablehlo", "--output=out")
    assert "only --to aoti" in gauge(*words, model=tiny("llama"), code=2)[1]


@pytest.mark.slow
@pytest.mark.parametrize("config", [ARCHITECTURES["llama"], OWN_MASKS, TWELVE_KINDS])
def test_an_exported_package_runs_by_its_manifest(gauge, tmp_path, config):
    model = write_checkpoint(tmp_path / "model", config)
    gauge("export", "--regional", to="aoti", output="out", model=model, mode="forward")
    (module,) = json.loads((gauge.folder / "out/manifest.json").read_text())["modules"]
    oracle, prompt = load_oracle(model), torch.arange(9)[None]
    values = [prompt, *(oracle.state_dict()[one["tensor"]] for one in module["arguments"][1:])]
    hidden, package = len(values), str(gauge.folder / "out" / module["file"])
    for call in module["calls"]:
        region = torch._C._aoti.AOTIModelPackageLoader(package, call["region"], False, 1, -1)
        results = region.run([values[place] for place in call["inputs"]])
        values[hidden : hidden + 1] = results if len(values) == hidden else results[:1]
    torch.testing.assert_close(values[hidden], oracle(prompt).logits, atol=2e-4, rtol=0)
