"""Every architecture against transformers' own code, weights and loader."""

import json
import shutil

import pytest
import torch
from safetensors.torch import load_file, save_file
from transformers.integrations.mxfp4 import convert_moe_packed_tensors

from architectures import WINDOW, WITH_CPP_MODEL, WITHOUT_CPP_MODEL, short_bfloat16_case
from checkpoints import assert_matches, load_oracle
from program import share_of_limit, statuses

# The prompt passes the window, and so do the new tokens by themselves.
CASE = {"batch_size": 3, "prompt_tokens": 2 * WINDOW + 3, "new_tokens": WINDOW + 4}


def assert_right_on(gauge, tiny, architecture, backends):
    model = tiny(architecture)
    results = gauge.results(model=model, backend=",".join(backends), save_outputs="out", **CASE)
    cases = [(mode, backend) for mode in ("forward", "generate") for backend in backends]
    assert [(result["mode"], result["backend"]) for result in results] == cases
    plain = "eager" if architecture in WITH_CPP_MODEL else "transformers"
    for result in results:
        assert_matches(load_oracle(model), result)
        assert result["accuracy"]["reference"] == plain
        assert result["accuracy"]["follows_experts"] == (architecture in ("gpt_oss", "mixtral"))
        in_python = result["backend"] in ("transformers", "inductor")
        assert result["baseline"] == ("transformers" if in_python else plain)
        assert (result["metrics"]["speedup"] is None) == (result["baseline"] == result["backend"])


@pytest.mark.parametrize(
    ("architecture", "backend"),
    [*((name, "eager") for name in WITH_CPP_MODEL), ("gpt_oss", "aot_inductor")],
)
def test_an_architecture_gives_transformers_logits(gauge, tiny, architecture, backend):
    assert_right_on(gauge, tiny, architecture, [backend])


@pytest.mark.slow
@pytest.mark.parametrize("architecture", WITH_CPP_MODEL | WITHOUT_CPP_MODEL)
def test_an_architecture_is_right_on_every_backend(gauge, tiny, architecture):
    # In pairs, since each backend is launched as often as there are backends.
    assert_right_on(gauge, tiny, architecture, ["transformers", "inductor"])
    plain = ["eager"] if architecture in WITH_CPP_MODEL else []
    assert_right_on(gauge, tiny, architecture, [*plain, "aot_inductor"])


@pytest.mark.parametrize("architecture", ["mistral", "gpt_oss"])
def test_decoding_crosses_into_the_window(gauge, tiny, architecture):
    model = tiny(architecture)
    case = CASE | {"prompt_tokens": 1, "backend": "eager", "mode": "generate"}
    (result,) = gauge.results(model=model, save_outputs="out", **case)
    assert_matches(load_oracle(model), result)


def test_attention_with_no_fused_kernel_is_right_in_pieces(gauge, tiny):
    # Past 2^24 scores, the queries go a piece at a time.
    model = shutil.copytree(tiny("gemma2"), gauge.folder / "model")
    config = WITH_CPP_MODEL["gemma2"] | {"max_position_embeddings": 4096, "sliding_window": 300}
    (model / "config.json").write_text(json.dumps(config))
    case = {"prompt_tokens": 2200, "backend": "eager", "mode": "forward"}
    (result,) = gauge.results(model=model, save_outputs="out", **case)
    assert_matches(load_oracle(model), result)


@pytest.fixture
def mxfp4(gauge, tiny):
    """The folders of one model, packed and as transformers unpacks it."""
    packed = shutil.copytree(tiny("gpt_oss"), gauge.folder / "packed")
    plain = shutil.copytree(tiny("gpt_oss"), gauge.folder / "plain")
    tensors = load_file(tiny("gpt_oss") / "model.safetensors")
    unpacked = dict(tensors)
    torch.manual_seed(0)
    for name in [name for name, tensor in tensors.items() if tensor.dim() == 3]:
        experts, inputs, outputs = tensors.pop(name).shape
        blocks = torch.randint(256, (experts, outputs, inputs // 32, 16), dtype=torch.uint8)
        scales = torch.randint(120, 124, blocks.shape[:3], dtype=torch.uint8)
        tensors |= {f"{name}_blocks": blocks, f"{name}_scales": scales}
        unpacked[name] = convert_moe_packed_tensors(blocks, scales, dtype=torch.float32)
    save_file(tensors, packed / "model.safetensors")
    save_file(unpacked, plain / "model.safetensors")
    config = WITH_CPP_MODEL["gpt_oss"] | {"quantization_config": {"quant_method": "mxfp4"}}
    (packed / "config.json").write_text(json.dumps(config))
    return packed, plain


@pytest.mark.slow
def test_an_mxfp4_checkpoint_serves_transformers_as_backend_and_reference(gauge, mxfp4):
    packed, plain = mxfp4
    case = {"backend": "transformers", "reference": "transformers", "mode": "forward"}
    (result,) = gauge.results(model=packed, save_outputs="out", **case)
    assert_matches(load_oracle(plain), result)


def test_an_mxfp4_checkpoint_is_dequantised_as_transformers_does(gauge, mxfp4):
    packed, plain = mxfp4
    case = {"backend": "eager", "mode": "forward"}
    (result,) = gauge.results(model=packed, save_outputs="out", **case)
    assert_matches(load_oracle(plain), result)

    tensors = load_file(packed / "model.safetensors")
    name = "model.layers.0.mlp.experts.down_proj_scales"
    tensors[name] = tensors[name][:, :, :-1].contiguous()
    save_file(tensors, packed / "model.safetensors")
    (result,) = gauge.results(model=packed, code=1, **case)
    assert f'"{name}": its shape is' in result["message"]


def test_gpt2_is_read_as_it_was_published(gauge, tiny):
    model = shutil.copytree(tiny("gpt2"), gauge.folder / "model")
    tensors = load_file(tiny("gpt2") / "model.safetensors")
    published = {name.removeprefix("transformer."): tensor for name, tensor in tensors.items()}
    save_file(published | {"h.0.attn.bias": torch.ones(1, 1, 4, 4)}, model / "model.safetensors")
    (result,) = gauge.results(model=model, backend="eager", mode="forward", save_outputs="out")
    assert_matches(load_oracle(tiny("gpt2")), result)


def test_whisper_starts_from_its_start_token_and_hears_seeded_features(gauge, tiny):
    def saved(seed):
        case = {"backend": "eager", "mode": "forward", "batch_size": 2, "seed": seed}
        (result,) = gauge.results(model=tiny("whisper"), save_outputs="out", **case)
        return load_file(result["outputs"])

    first, again, other = saved(1), saved(1), saved(2)
    assert first["input_ids"][:, 0].tolist() == [5, 5]
    assert torch.equal(first["input_features"], again["input_features"])
    assert not torch.equal(first["input_features"], other["input_features"])
    assert not torch.equal(*first["input_features"])


@pytest.mark.slow
@pytest.mark.parametrize("architecture", WITH_CPP_MODEL)
def test_bfloat16_does_not_fail_by_chance(gauge, architecture):
    results = []
    for seed in range(5):
        results += gauge.results(seed=seed, **short_bfloat16_case(architecture))
    assert set(statuses(results)) == {"pass"}
    worst = max(map(share_of_limit, results))
    print(f"{architecture}: {len(results)} cases, the worst at {worst:.0%} of its limit")
