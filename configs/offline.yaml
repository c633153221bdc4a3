# The dimensions of nightly.yaml's models, from their published configs, on random weights. It needs
# no network and no token, but 24 GiB of memory, and 40 GB of disk for the weights.
defaults:
  weights: random
  dtype: bfloat16
  mode: generate
  prompt_tokens: 32
  new_tokens: 8
  min_launches: 2
  timeout: 7200

models:
  - name: llama-3.2-1b-dimensions
    config:
      model_type: llama
      vocab_size: 128256
      hidden_size: 2048
      intermediate_size: 8192
      num_hidden_layers: 16
      num_attention_heads: 32
      num_key_value_heads: 8
      max_position_embeddings: 131072
      rms_norm_eps: 1e-5
      tie_word_embeddings: true
      rope_parameters:
        rope_type: llama3
        rope_theta: 500000
        factor: 32
        low_freq_factor: 1
        high_freq_factor: 4
        original_max_position_embeddings: 8192

  - name: gemma-2-2b-dimensions
    config:
      model_type: gemma2
      vocab_size: 256000
      hidden_size: 2304
      intermediate_size: 9216
      num_hidden_layers: 26
      num_attention_heads: 8
      num_key_value_heads: 4
      head_dim: 256
      sliding_window: 4096
      attn_logit_softcapping: 50.0
      final_logit_softcapping: 30.0

  - name: gemma-3-4b-dimensions
    config:
      model_type: gemma3
      text_config:
        hidden_size: 2560
        intermediate_size: 10240
        num_hidden_layers: 34
        sliding_window: 1024
        rope_scaling: {rope_type: linear, factor: 8.0}

  - name: qwen3-0.6b-dimensions
    config:
      model_type: qwen3
      vocab_size: 151936
      hidden_size: 1024
      intermediate_size: 3072
      num_hidden_layers: 28
      num_attention_heads: 16
      num_key_value_heads: 8
      head_dim: 128
      max_position_embeddings: 40960
      rope_theta: 1000000
      tie_word_embeddings: true

  - name: mistral-7b-dimensions
    config:
      model_type: mistral
      vocab_size: 32768
      hidden_size: 4096
      intermediate_size: 14336
      num_hidden_layers: 32
      num_attention_heads: 32
      num_key_value_heads: 8
      max_position_embeddings: 32768
      rms_norm_eps: 1e-5
      rope_theta: 1000000
      sliding_window: null

  # All 24 layers take 42 GB. These two are one with a sliding window and one without.
  - name: gpt-oss-20b-dimensions-2-layers
    config:
      model_type: gpt_oss
      vocab_size: 201088
      hidden_size: 2880
      intermediate_size: 2880
      num_hidden_layers: 2
      num_attention_heads: 64
      num_key_value_heads: 8
      head_dim: 64
      num_local_experts: 32
      num_experts_per_tok: 4
      sliding_window: 128

  - name: whisper-tiny-dimensions
    config:
      model_type: whisper
      vocab_size: 51865
      d_model: 384
      encoder_layers: 4
      decoder_layers: 4
      encoder_attention_heads: 6
      decoder_attention_heads: 6
      decoder_start_token_id: 50258
