#pragma once

#include <vector>

#include "harness/results/result.hpp"

// What each mode times and checks. docs/measuring.md defines them.

namespace torchgauge {

/// Where the time of a phase comes from.
enum class Span : std::uint8_t {
  kMarked,       ///< The worker marks its end, and reports it under the metric's name.
  kRest,         ///< What the marked phases leave of the latency.
  kRestPerStep,  ///< The same, divided among the decode steps.
};

struct Phase {
  Metric time;
  Metric speedup;
  Span span;
};

struct TaskKind {
  Mode mode;
  bool uses_kv_cache = true;
  bool times_prompt = true;  ///< If not, each worker prefills once, before its runs.
  bool has_new_tokens = true;
  std::vector<Phase> phases;
  bool trains = false;  ///< A run changes the weights, which are then restored.

  /// The metric of its tokens per second.
  [[nodiscard]] const Metric& rate() const {
    return has_new_tokens || trains ? kTokenRate : kPromptRate;
  }
};

/// A mode that only imported results have counts as `forward`.
const TaskKind& task_of(Mode mode);

/// What one run of a series' task comes to, for each row of the batch.
struct Work {
  explicit Work(const Series& series);

  const TaskKind& task;
  std::int64_t decode_steps;     ///< Passes over one token, after the prompt.
  std::int64_t timed_passes;     ///< Those, and any over the prompt.
  std::int64_t positions;        ///< That go through the model.
  std::int64_t cache_positions;  ///< Of the KV cache.
  std::int64_t logit_positions;
  std::int64_t tokens;  ///< The units that its rate and its energy count.
  bool has_optimizer;
  std::vector<Phase> phases;  ///< The task's, without that of an optimizer that it lacks.
  /// Whether it is checked by its logits, with the tokens of a task that uses a KV cache. If not,
  /// it is checked by named tensors.
  bool gives_logits;
};

}  // namespace torchgauge
