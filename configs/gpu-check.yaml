# Llama-3.1-8B's dimensions on random weights, which needs no network and no token. The card needs
# 40 GB to hold both backends at once.
defaults:
  backend: [aot_inductor, inductor]
  baseline: inductor
  cudagraphs: true
  mode: generate
  dtype: bfloat16
  weights: random
  # With one prompt token, each compiler makes one graph, and tunes it for decoding.
  shapes: static
  prompt_tokens: 1
  new_tokens: 256
  min_launches: 2
  max_time: 0

models:
  - name: llama-3.1-8b-dimensions
    config:
      model_type: llama
      vocab_size: 128256
      hidden_size: 4096
      intermediate_size: 14336
      num_hidden_layers: 32
      num_attention_heads: 32
      num_key_value_heads: 8
      max_position_embeddings: 131072
      rms_norm_eps: 1e-5
      tie_word_embeddings: false
      rope_parameters:
        rope_type: llama3
        rope_theta: 500000
        factor: 8
        low_freq_factor: 1
        high_freq_factor: 4
        original_max_position_embeddings: 8192
