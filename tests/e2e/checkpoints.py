"""Tiny checkpoints, written by transformers itself, and transformers as the oracle for them."""

import json

import torch
from safetensors.torch import load_file
from transformers import (
    MODEL_FOR_CAUSAL_LM_MAPPING,
    AutoConfig,
    Gemma3ForConditionalGeneration,
    Qwen3_5ForConditionalGeneration,
    WhisperForConditionalGeneration,
)

# The transformers 4 spelling, with grouped queries, tied embeddings and Llama 3's RoPE scaling. The
# short original context puts frequencies in all three of that scaling's bands.
LLAMA3 = {
    "architectures": ["LlamaForCausalLM"],
    "model_type": "llama",
    "vocab_size": 5000,
    "hidden_size": 256,
    "intermediate_size": 384,
    "num_hidden_layers": 2,
    "num_attention_heads": 4,
    "num_key_value_heads": 2,
    "max_position_embeddings": 4096,
    "rms_norm_eps": 1e-5,
    "tie_word_embeddings": True,
    "torch_dtype": "bfloat16",
    "rope_theta": 500000.0,
    "rope_scaling": {
        "rope_type": "llama3",
        "factor": 8.0,
        "low_freq_factor": 1.0,
        "high_freq_factor": 4.0,
        "original_max_position_embeddings": 64,
    },
}

# The transformers 5 spelling, with biases, a head of its own, and a head size that is not implied.
PLAIN = {
    "model_type": "llama",
    "vocab_size": 301,
    "hidden_size": 96,
    "intermediate_size": 200,
    "num_hidden_layers": 2,
    "num_attention_heads": 3,
    "head_dim": 48,
    "attention_bias": True,
    "mlp_bias": True,
    "dtype": "float32",
    "rope_parameters": {"rope_type": "default", "rope_theta": 1000},
}


def model_class(config):
    return {
        "whisper": WhisperForConditionalGeneration,
        "gemma3": Gemma3ForConditionalGeneration,
        "qwen3_5": Qwen3_5ForConditionalGeneration,
    }.get(config.model_type) or MODEL_FOR_CAUSAL_LM_MAPPING[type(config)]


def parsed_config(config):
    """From a copy, since transformers writes into the nested values, which the tests share."""
    return AutoConfig.for_model(**json.loads(json.dumps(config)))


def write_checkpoint(folder, config, dtype="float32", shards=1):
    torch.manual_seed(0)
    parsed = parsed_config(config)
    model = model_class(parsed)(parsed)
    with torch.no_grad():
        # Large enough that a wrong detail shows, and with no gain or bias left neutral.
        for name, weight in model.named_parameters():
            is_gain = weight.dim() == 1 and name.endswith("weight")
            adds_one = config["model_type"].startswith(("gemma2", "gemma3", "qwen3_5"))
            mean = 1 if is_gain and (not adds_one or "linear_attn" in name) else 0
            # These reach gpt-oss's clamps, and give its sinks a share.
            weight.normal_(mean, {"gate_up_proj": 0.4, "sinks": 1}.get(name.split(".")[-1], 0.08))
    model.to(getattr(torch, dtype))
    size = sum(weight.nbytes for weight in model.parameters())
    model.save_pretrained(folder, max_shard_size=size // shards + 1 if shards > 1 else "1GB")
    assert (folder / "model.safetensors").exists() == (shards == 1)
    (folder / "config.json").write_text(json.dumps(config))
    return folder


def load_oracle(model):
    # SDPA, the default, leaves out Gemma 2's soft-capping.
    return (
        model_class(AutoConfig.from_pretrained(model))
        .from_pretrained(model, dtype=torch.float32, attn_implementation="eager")
        .eval()
    )


def greedy_logits(oracle, inputs, steps):
    """Each step from the whole text so far, so that no cache has a part in it."""
    ids = next(name for name in inputs if name.endswith("input_ids"))
    logits = []
    for _ in range(steps):
        logits.append(oracle(**inputs, use_cache=False).logits[:, -1:])
        inputs = inputs | {ids: torch.cat([inputs[ids], logits[-1].argmax(-1)], dim=1)}
    return torch.cat(logits, dim=1)


@torch.no_grad()
def assert_matches(oracle, result, tolerance=2e-4):
    """Holds a float32 result's saved logits and tokens to transformers. Returns the largest gap."""
    assert result["status"] == "pass", result["message"]
    saved = load_file(result["outputs"])
    prompt = saved["input_ids"]
    assert prompt.shape == (result["batch_size"], result["prompt_tokens"])
    inputs = {"input_ids": prompt}
    if "input_features" in saved:
        inputs = {"decoder_input_ids": prompt, "input_features": saved["input_features"]}
    if result["mode"] == "forward":
        expected = oracle(**inputs).logits
    else:
        # In these two, the prefill's token is not among the new ones.
        steps = result["new_tokens"] + (result["mode"] in ("prefill", "decode"))
        expected = greedy_logits(oracle, inputs, steps)
        assert saved["tokens"].tolist() == expected.argmax(-1).tolist()
    torch.testing.assert_close(saved["logits"], expected, atol=tolerance, rtol=0)
    return (saved["logits"] - expected).abs().max().item()
