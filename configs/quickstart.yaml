# A small real model, eager against compiled, in both modes.
defaults:
  backend: [eager, aot_inductor]
  mode: [forward, generate]
  device: auto
  dtype: float32
  prompt_tokens: 64
  new_tokens: 32
  max_time: 5

models:
  - HuggingFaceTB/SmolLM2-135M-Instruct
