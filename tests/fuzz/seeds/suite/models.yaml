defaults:
  backend: [eager, own]
  executables: {own: [sh, ./own.sh]}
  mode: generate
  device: [cpu, "cuda:1"]
  prompt_tokens: &lengths [8, 16]
  new_tokens: [1-2, 8-32*4, 40-50+10]
  precision: 2%
  warm_up: 0.5
models:
  - a/one
  - model: a/two
    name: two
    revision: main
    batch_size: *lengths
    prompt: Once upon
    weights: random
    config: {num_hidden_layers: 2, rope_scaling: {factor: 1.5}, sliding_window: null}
    skip: [{device: cpu, dtype: [float16], reason: slow}]
