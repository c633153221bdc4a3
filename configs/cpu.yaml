# Small real models that need no token, sized for a machine with two cores.
defaults:
  device: cpu
  dtype: float32
  prompt_tokens: 64
  new_tokens: 32

models:
  - HuggingFaceTB/SmolLM2-135M-Instruct
  - openai-community/gpt2
  - model: openai/whisper-tiny
    prompt_tokens: 4
  # It has no C++ model, so transformers stands in for eager.
  - EleutherAI/pythia-70m
