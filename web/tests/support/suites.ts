export const MARKUP_NAME = "<img src=x onerror=alert(1)>";

const DEFAULTS = `defaults: {backend: eager, device: cpu, mode: [forward, generate], weights: random,
  prompt_tokens: 8, new_tokens: 4, max_time: 0, min_launches: 2}`;

const SKIPPED = "{model: some/skipped, mode: forward, skip: [{device: cpu, reason: too big}]}";

/** Two passes, a failure and a skip. */
export const MIXED_SUITE = `${DEFAULTS}
models:
  - name: '${MARKUP_NAME}'
    config: {model_type: llama, vocab_size: 128, hidden_size: 32, intermediate_size: 64,
      num_hidden_layers: 1, num_attention_heads: 2}
  - {model: ./absent, mode: forward}
  - ${SKIPPED}
`;

/** Makes a run without starting a worker. */
export const SKIPPED_SUITE = `${DEFAULTS}
models:
  - ${SKIPPED}
`;
