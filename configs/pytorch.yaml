# PyTorch's Hugging Face suite, under its names. docs/pytorch.md has its command lines.
defaults:
  backend: [transformers, inductor]
  mode: [forward, train]
  weights: random
  max_time: 60
  timeout: 14400
  # As in PyTorch's harness, --accuracy checks one row and times nothing.
  accuracy: {batch_size: 1, steps: accuracy}

models:
  # The classic models: each class's default config on random weights, which needs no network.
  - class: AlbertForMaskedLM
    batch_size: 4
    prompt_tokens: 512
    optimizer: sgd
  - name: AllenaiLongformerBase
    class: LongformerForMaskedLM
    batch_size: 4
    prompt_tokens: 1024
    config: {vocab_size: 50265, max_position_embeddings: 4098, type_vocab_size: 1, layer_norm_eps: 1.0e-5}
    skip: {backend: aot_inductor, reason: its control flow does not export}
  - class: BartForCausalLM
    batch_size: 4
    prompt_tokens: 1024
    optimizer: sgd
  - class: BertForMaskedLM
    batch_size: 16
    prompt_tokens: 512
  - class: BlenderbotForCausalLM
    batch_size: 4
    prompt_tokens: 128
    accuracy:
      skip: {reason: PyTorch lists it under accuracy.skip.large_models}
  - class: DistilBertForMaskedLM
    batch_size: 128
    prompt_tokens: 128
  - name: DistillGPT2
    class: GPT2LMHeadModel
    batch_size: 16
    prompt_tokens: 512
    config: {n_layer: 6}
  - class: ElectraForCausalLM
    batch_size: 32
    prompt_tokens: 512
    optimizer: sgd
  - class: GPT2ForSequenceClassification
    batch_size: 4
    prompt_tokens: 1024
    config: {pad_token_id: 0}
    tolerances:
      - {mode: forward, device: cpu, tolerance: 0.005}
      - {mode: forward, tolerance: 0.004}
  - name: GoogleFnet
    class: FNetForMaskedLM
    batch_size: 16
    prompt_tokens: 512
    only_float32: true
  - class: LayoutLMForMaskedLM
    batch_size: 16
    prompt_tokens: 512
  - class: M2M100ForConditionalGeneration
    batch_size: 16
    prompt_tokens: 128
    optimizer: sgd
  - class: MBartForCausalLM
    batch_size: 4
    prompt_tokens: 1024
    optimizer: sgd
  - class: MT5ForConditionalGeneration
    batch_size: 16
    prompt_tokens: 128
    tolerances: [{mode: train, tolerance: 0.02}]
  - class: MegatronBertForCausalLM
    batch_size: 4
    prompt_tokens: 512
  - class: MobileBertForMaskedLM
    batch_size: 128
    prompt_tokens: 128
    optimizer: none
  - class: OPTForCausalLM
    batch_size: 2
    prompt_tokens: 2048
    optimizer: sgd
  - class: PLBartForCausalLM
    batch_size: 8
    prompt_tokens: 1024
    optimizer: sgd
  - class: PegasusForCausalLM
    batch_size: 32
    prompt_tokens: 128
    optimizer: sgd
  - class: RobertaForCausalLM
    batch_size: 16
    prompt_tokens: 512
    # Its positions start after the padding's. PyTorch makes room by having every token be padding.
    config: {pad_token_id: 0, max_position_embeddings: 513}
  - class: T5ForConditionalGeneration
    batch_size: 4
    prompt_tokens: 1024
  - name: T5Small
    class: T5ForConditionalGeneration
    batch_size: 4
    prompt_tokens: 1024
    config: {decoder_start_token_id: 0}
  - class: TrOCRForCausalLM
    batch_size: 32
    prompt_tokens: 256
    optimizer: sgd
  - class: XGLMForCausalLM
    batch_size: 8
    prompt_tokens: 128
    optimizer: sgd
  - class: XLNetLMHeadModel
    batch_size: 8
    prompt_tokens: 512
  - name: YituTechConvBert
    class: ConvBertForMaskedLM
    batch_size: 16
    prompt_tokens: 512
    config: {pad_token_id: 0}

  # The LLMs, on their own weights. Llama, Gemma and Mistral are gated: accept their terms, and set
  # HF_TOKEN.
  - model:
      - meta-llama/Llama-3.2-1B
      - google/gemma-2-2b
      - google/gemma-3-1b-it
      - Qwen/Qwen2.5-0.5B-Instruct
      - Qwen/Qwen3-0.6B
      - Qwen/Qwen3.5-0.8B
    weights: pretrained
    mode: &llm_modes [forward, generate, train]
    prompt_tokens: 1000
    new_tokens: 2000
    skip: &not_on_a_cpu {device: cpu, reason: PyTorch runs its LLMs on a GPU alone}
  - model: [google/gemma-3-4b-it, mistralai/Mistral-7B-Instruct-v0.3, openai/gpt-oss-20b]
    weights: pretrained
    mode: *llm_modes
    prompt_tokens: 1000
    new_tokens: 2000
    skip: {reason: PyTorch skips it as too large}
  # The start token alone, then up to the decoder's 448 positions.
  - model: [openai/whisper-tiny, openai/whisper-large-v3-turbo]
    weights: pretrained
    mode: *llm_modes
    prompt_tokens: 1
    new_tokens: 447
    skip: *not_on_a_cpu
