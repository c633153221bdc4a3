#include "harness/tasks/tasks.hpp"

#include <algorithm>

namespace torchgauge {

const TaskKind& task_of(Mode mode) {
  static const std::vector<TaskKind> tasks{
      {.mode = Mode::kForward, .uses_kv_cache = false, .has_new_tokens = false},
      {.mode = Mode::kGenerate,
       .phases = {{kTtft, kTtftSpeedup, Span::kMarked}, {kTpot, kTpotSpeedup, Span::kRestPerStep}}},
      {.mode = Mode::kPrefill,
       .has_new_tokens = false,
       .phases = {{kTtft, kTtftSpeedup, Span::kRest}}},
      {.mode = Mode::kDecode,
       .times_prompt = false,
       .phases = {{kTpot, kTpotSpeedup, Span::kRestPerStep}}},
      {.mode = Mode::kTrain,
       .uses_kv_cache = false,
       .has_new_tokens = false,
       .phases = {{kForwardTime, kForwardSpeedup, Span::kMarked},
                  {kBackwardTime, kBackwardSpeedup, Span::kMarked},
                  {kOptimizerTime, kOptimizerSpeedup, Span::kMarked}},
       .trains = true},
  };
  const auto found = std::ranges::find(tasks, mode, &TaskKind::mode);
  return found == tasks.end() ? tasks.front() : *found;
}

// The pass over the prompt gives the first token, and the last token is never fed back.
Work::Work(const Series& series)
    : task(task_of(series.mode)),
      decode_steps(task.has_new_tokens ? series.new_tokens - (task.times_prompt ? 1 : 0) : 0),
      timed_passes(decode_steps + (task.times_prompt ? 1 : 0)),
      positions(series.prompt_tokens + decode_steps),
      cache_positions(task.uses_kv_cache ? positions : 0),
      logit_positions(task.uses_kv_cache ? 1 + decode_steps : positions),
      tokens(task.has_new_tokens ? series.new_tokens : series.prompt_tokens),
      has_optimizer(task.trains && !(series.options.contains("optimizer") &&
                                     series.options.at("optimizer") == "none")),
      phases(task.phases),
      gives_logits(!task.trains && !series.is_own_module()) {
  if (task.trains && !has_optimizer) phases.pop_back();
}

}  // namespace torchgauge
