"""A tiny config of each architecture, with every feature of it switched on."""

WINDOW = 8

SIZES = {
    "vocab_size": 384,
    "hidden_size": 128,
    "intermediate_size": 192,
    "num_hidden_layers": 2,
    "num_attention_heads": 4,
    "num_key_value_heads": 2,
    "max_position_embeddings": 512,
}
# The scalar is not the head size, and the caps are low enough to bend these models' scores.
GEMMA = SIZES | {"head_dim": 48, "query_pre_attn_scalar": 20, "sliding_window": WINDOW}
QWEN = SIZES | {"use_sliding_window": True, "sliding_window": WINDOW, "max_window_layers": 1}

# Those in models/.
WITH_CPP_MODEL = {
    "llama": SIZES | {"model_type": "llama", "rope_theta": 1000},
    "mistral": SIZES | {"model_type": "mistral", "head_dim": 48, "sliding_window": WINDOW},
    "qwen2": QWEN | {"model_type": "qwen2", "tie_word_embeddings": True},
    "qwen3": QWEN
    | {
        "model_type": "qwen3",
        "head_dim": 48,
        "attention_bias": True,
        "rope_scaling": {"rope_type": "yarn", "factor": 4, "original_max_position_embeddings": 128},
    },
    "gemma2": GEMMA
    | {"model_type": "gemma2", "attn_logit_softcapping": 2.0, "final_logit_softcapping": 3.0},
    "gemma3_text": GEMMA
    | {
        "model_type": "gemma3_text",
        "layer_types": ["full_attention", "sliding_attention"],
        "final_logit_softcapping": 3.0,
        "tie_word_embeddings": False,
        "rope_parameters": {
            "full_attention": {"rope_type": "linear", "factor": 2.0, "rope_theta": 5000},
            "sliding_attention": {"rope_type": "default", "rope_theta": 50},
        },
    },
    # As published, it leaves the heads, both RoPE bases and the query scale to their defaults.
    "gemma3": {
        "model_type": "gemma3",
        "text_config": {
            "model_type": "gemma3_text",
            "vocab_size": 384,
            "hidden_size": 64,
            "intermediate_size": 96,
            "num_hidden_layers": 2,
            "sliding_window_pattern": 2,
            "sliding_window": WINDOW,
            "rope_scaling": {"rope_type": "linear", "factor": 8.0},
        },
        "mm_tokens_per_image": 4,
        "vision_config": {
            "hidden_size": 16,
            "intermediate_size": 16,
            "num_hidden_layers": 1,
            "num_attention_heads": 2,
            "image_size": 16,
            "patch_size": 4,
        },
    },
    "gpt2": {
        "model_type": "gpt2",
        "vocab_size": 384,
        "n_embd": 128,
        "n_layer": 2,
        "n_head": 4,
        "n_positions": 512,
        "scale_attn_by_inverse_layer_idx": True,
        "bos_token_id": 0,
        "eos_token_id": 0,
    },
    "gpt_oss": SIZES
    | {
        "model_type": "gpt_oss",
        "head_dim": 48,
        "sliding_window": WINDOW,
        "num_local_experts": 8,
        "num_experts_per_tok": 3,
        "rope_theta": 150000,
        "rope_scaling": {
            "rope_type": "yarn",
            "factor": 4.0,
            "beta_fast": 16.0,
            "beta_slow": 1.0,
            "original_max_position_embeddings": 128,
            "truncate": False,
        },
    },
    "whisper": {
        "model_type": "whisper",
        "vocab_size": 384,
        "d_model": 128,
        "num_mel_bins": 12,
        "encoder_layers": 1,
        "decoder_layers": 2,
        "encoder_attention_heads": 2,
        "decoder_attention_heads": 4,
        "encoder_ffn_dim": 160,
        "decoder_ffn_dim": 192,
        "max_source_positions": 50,
        "max_target_positions": 448,
        "decoder_start_token_id": 5,
        "bos_token_id": 0,
        "eos_token_id": 0,
        "pad_token_id": 0,
    },
}

# With no C++ of their own: partial RoPE and parallel blocks, learned positions with an offset, and
# experts whose checkpoint transformers rearranges as it loads.
WITHOUT_CPP_MODEL = {
    "gpt_neox": {name: size for name, size in SIZES.items() if name != "num_key_value_heads"}
    | {"model_type": "gpt_neox"},
    "opt": {
        "model_type": "opt",
        "vocab_size": 384,
        "hidden_size": 128,
        "ffn_dim": 192,
        "num_hidden_layers": 2,
        "num_attention_heads": 4,
    },
    "mixtral": SIZES | {"model_type": "mixtral", "num_local_experts": 4, "sliding_window": WINDOW},
}

DELTA_NET = {name: size for name, size in SIZES.items() if name != "intermediate_size"} | {
    "head_dim": 48,
    "layer_types": ["linear_attention", "full_attention"],
    "linear_key_head_dim": 16,
    "linear_value_head_dim": 24,
    "linear_num_key_heads": 2,
    "linear_num_value_heads": 4,
    "rope_parameters": {"rope_type": "default", "rope_theta": 1000, "mrope_section": [2, 2, 2]},
}
SMALL_EXPERTS = {"moe_intermediate_size": 64, "num_experts_per_tok": 2}
EYES = {"hidden_size": 16, "intermediate_size": 16}

# Some of their layers keep a state of a fixed size, in place of keys and values.
RECURRENT = {
    "lfm2": SIZES | {"model_type": "lfm2", "layer_types": ["conv", "full_attention"]},
    "qwen3_5": {
        "model_type": "qwen3_5",
        "text_config": DELTA_NET | {"intermediate_size": 192},
        "vision_config": EYES | {"depth": 1, "num_heads": 2, "out_hidden_size": 128},
    },
    "qwen3_5_moe_text": DELTA_NET
    | SMALL_EXPERTS
    | {"model_type": "qwen3_5_moe_text", "num_experts": 4, "shared_expert_intermediate_size": 64},
    "granitemoehybrid": SIZES
    | {
        "model_type": "granitemoehybrid",
        "layer_types": ["mamba", "attention"],
        "num_local_experts": 0,
        "shared_intermediate_size": 192,
        "mamba_n_heads": 8,
        "mamba_d_state": 16,
        "mamba_chunk_size": 16,
    },
    "falcon_h1": SIZES
    | {
        "model_type": "falcon_h1",
        "mamba_d_ssm": 128,
        "mamba_n_heads": 8,
        "mamba_d_state": 16,
        "mamba_chunk_size": 16,
    },
    "mamba": {"model_type": "mamba", "vocab_size": 384, "hidden_size": 64, "num_hidden_layers": 2},
}

# Heads that differ by layer and a shared cache, experts, and keys that are wider than the values.
UNEVEN = {
    "gemma4": {
        "model_type": "gemma4",
        "text_config": SIZES
        | {
            "num_hidden_layers": 4,
            "layer_types": ["sliding_attention", "full_attention"] * 2,
            "num_kv_shared_layers": 2,
            "sliding_window": WINDOW,
            "head_dim": 32,
            "global_head_dim": 64,
            "vocab_size_per_layer_input": 384,
            "hidden_size_per_layer_input": 32,
        },
        "vision_config": EYES
        | {
            "num_hidden_layers": 1,
            "num_attention_heads": 2,
            "num_key_value_heads": 2,
            "head_dim": 8,
        },
    },
    "qwen3_moe": SIZES | SMALL_EXPERTS | {"model_type": "qwen3_moe", "num_experts": 4},
    "deepseek_v3": SIZES
    | SMALL_EXPERTS
    | {
        "model_type": "deepseek_v3",
        "num_key_value_heads": 4,
        "first_k_dense_replace": 1,
        "n_routed_experts": 8,
        "n_group": 2,
        "topk_group": 1,
        "kv_lora_rank": 32,
        "q_lora_rank": 48,
        "qk_rope_head_dim": 16,
        "qk_nope_head_dim": 32,
        "v_head_dim": 24,
    },
}
ARCHITECTURES = WITH_CPP_MODEL | WITHOUT_CPP_MODEL | RECURRENT | UNEVEN


def short_bfloat16_case(architecture):
    """Eight positions, where the largest error is at its noisiest."""
    config = WITH_CPP_MODEL[architecture]
    if architecture == "gpt_oss":
        # The real model's choice of experts, whose near-ties are what can fail by chance.
        config = config | {
            "num_local_experts": 32,
            "num_experts_per_tok": 4,
            "num_hidden_layers": 4,
        }
    case = {"name": architecture, "config": config, "weights": "random", "dtype": "bfloat16"}
    return case | {"mode": "generate", "prompt_tokens": 32, "new_tokens": 8}
