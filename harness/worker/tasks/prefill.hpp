#pragma once

#include "harness/worker/task.hpp"

namespace torchgauge::worker {

/// One pass over the prompt into an empty KV cache.
class PrefillTask : public Task {
 public:
  explicit PrefillTask(TokenLoop& loop) : Task(loop) { loop.allocate_cache(loop.prompt_tokens()); }

  void run(PhaseClock& /*clock*/) override {
    loop().encode();
    loop().prefill();
  }
};

}  // namespace torchgauge::worker
