# The LLMs of PyTorch's benchmark suite, at its workload. It is meant for a GPU with 80 GB, and for
# --cold. Llama, Gemma and Mistral are gated: accept their terms, and set HF_TOKEN.
defaults:
  backend: [eager, aot_inductor, transformers, inductor]
  mode: [forward, generate]
  dtype: bfloat16
  batch_size: 1
  prompt_tokens: 1000
  new_tokens: 2000
  max_time: 300
  timeout: 14400

models:
  - meta-llama/Llama-3.2-1B
  - google/gemma-2-2b
  - google/gemma-3-4b-it
  - Qwen/Qwen3-0.6B
  - mistralai/Mistral-7B-Instruct-v0.3
  - openai/gpt-oss-20b

  # The start token alone, then up to the decoder's 448 positions.
  - model: openai/whisper-tiny
    prompt_tokens: 1
    new_tokens: 447
