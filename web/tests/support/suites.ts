import { MARKUP_NAME } from "./documents";

/** A pass, a failure and a skip, for the stand-in GPU. */
export const MIXED_SUITE = `defaults: {backend: eager, device: cuda, mode: generate, weights: random,
  prompt_tokens: 8, new_tokens: 4, max_time: 0, min_launches: 2, max_disturbance: 100,
  steps: [time, memory, limits]}
models:
  - name: '${MARKUP_NAME}'
    config: {model_type: llama, vocab_size: 128, hidden_size: 32, intermediate_size: 64,
      num_hidden_layers: 1, num_attention_heads: 2}
  - {model: ./absent, mode: forward}
  - {model: some/skipped, mode: forward, skip: [{device: cuda, reason: too big}]}
`;
