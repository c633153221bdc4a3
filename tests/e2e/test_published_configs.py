"""Real configs of many families and ages, each cut down to two small layers."""

import json
import re

import pytest

from architectures import WITH_CPP_MODEL
from program import PUBLIC_CONFIGS

FOLDER = PUBLIC_CONFIGS.parent / "published-configs"
pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not FOLDER.exists(), reason="the public sample files are not here"),
]

REFUSED = {
    "chatglm3-6b": "needs the code in its repository",
    "qwen2.5-vl-7b": "is no class of transformers that takes text",
}
LAYERS = ["num_hidden_layers", "n_layer", "n_layers", "encoder_layers", "decoder_layers"]
HEADS = ["num_attention_heads", "n_head", "n_heads", "decoder_attention_heads"]
WIDTHS = ["hidden_size", "n_embd", "n_embed", "d_model"]
KEY_HEADS = ["num_key_value_heads", "num_kv_heads", "encoder_attention_heads"]


def shrunk(config):
    """A suite's `config` for it. The head size stays, and with it the RoPE."""
    if "text_config" in config:
        return {"text_config": shrunk(config["text_config"])}
    if config.get("model_type") == "falcon":  # It keeps two older spellings, which nothing reads.
        config = {key: config[key] for key in config.keys() - {"n_head", "n_layer"}}
    small = {key: 2 for key in LAYERS + HEADS if key in config} or {"num_hidden_layers": 2}
    small |= {key: min(2, config[key]) for key in KEY_HEADS if config.get(key)}
    heads = next((config[key] for key in HEADS if key in config), 16)
    for key in config.keys() & WIDTHS:
        small[key] = 2 * (config.get("head_dim") or config[key] // heads)
    inner = ("intermediate_size", "intermediate_size_mlp", "ffn_dim", "n_inner")
    small |= {key: 64 for key in config if key.endswith(inner) and config[key]}
    if "first_k_dense_replace" in config:
        small["first_k_dense_replace"] = 1
    if "hybrid_override_pattern" in config:
        small["hybrid_override_pattern"] = "M*"
    return small


@pytest.mark.parametrize("folder", sorted(FOLDER.glob("*/")), ids=lambda folder: folder.name)
def test_a_published_config_passes_or_is_refused_for_what_it_is(gauge, folder):
    config = json.loads((folder / "config.json").read_text())
    # `eager` declines a model that attends both ways, or has another head.
    is_ours = config["model_type"] in WITH_CPP_MODEL and config.get("is_causal", True)
    is_ours = is_ours and folder.name not in ("e5-mistral-7b", "skywork-reward-llama")
    refusal = REFUSED.get(folder.name)
    if "quantization_config" in config and config["model_type"] != "gpt_oss":
        refusal = "quantisation is not read|is no class of transformers that takes text"
    case = {"model": folder, "config": shrunk(config), "weights": "random", "mode": "forward"}
    backends = "eager,transformers" if is_ours and not refusal else "transformers"
    for result in gauge.results(backend=backends, prompt_tokens=8, code=None, **case):
        assert result["status"] == ("model_fail_to_load" if refusal else "pass"), result["message"]
        assert not refusal or re.search(refusal, result["message"])
