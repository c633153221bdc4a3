"""Tiny checkpoints, written by transformers itself, and transformers as the oracle for them."""

import json

import torch
from safetensors.torch import load_file
from transformers import AutoConfig, AutoModelForCausalLM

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


def write_checkpoint(folder, config, dtype, shards):
    torch.manual_seed(0)
    model = AutoModelForCausalLM.from_config(AutoConfig.for_model(**json.loads(json.dumps(config))))
    with torch.no_grad():
        # Large enough that a wrong detail shows, and with no gain or bias left neutral.
        for name, weight in model.named_parameters():
            weight.normal_(1 if "norm" in name else 0, 0.08)
    model.to(getattr(torch, dtype))
    size = sum(weight.nbytes for weight in model.parameters())
    model.save_pretrained(folder, max_shard_size=size // shards + 1)
    assert (folder / "model.safetensors").exists() == (shards == 1)
    (folder / "config.json").write_text(json.dumps(config))
    return folder


def load_oracle(model):
    return AutoModelForCausalLM.from_pretrained(model, dtype=torch.float32).eval()


@torch.no_grad()
def assert_matches(oracle, result, tolerance=2e-4):
    """Holds a float32 result's saved logits and tokens to transformers. Returns the largest gap."""
    assert result["status"] == "pass", result["message"]
    saved = load_file(result["outputs"])
    prompt = saved["input_ids"]
    assert prompt.shape == (result["batch_size"], result["prompt_tokens"])
    if result["mode"] == "forward":
        expected = oracle(prompt).logits
    else:
        oracle.generation_config.eos_token_id = None
        generated = oracle.generate(
            prompt,
            attention_mask=torch.ones_like(prompt),
            max_new_tokens=result["new_tokens"],
            do_sample=False,
            output_logits=True,
            return_dict_in_generate=True,
        )
        assert saved["tokens"].tolist() == generated.sequences[:, prompt.shape[1] :].tolist()
        expected = torch.stack(generated.logits, dim=1)
    torch.testing.assert_close(saved["logits"], expected, atol=tolerance, rtol=0)
    return (saved["logits"] - expected).abs().max().item()
