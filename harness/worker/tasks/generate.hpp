#pragma once

#include "harness/worker/task.hpp"

namespace torchgauge::worker {

/// A prefill, which gives the first new token, and a decode step for each of the others.
class GenerateTask : public Task {
 public:
  GenerateTask(TokenLoop& loop, const protocol::Load& request)
      : Task(loop), steps_(request.new_tokens - 1) {
    loop.allocate_cache(loop.prompt_tokens() + steps_);
  }

  void run(PhaseClock& clock) override {
    loop().encode();
    loop().prefill();
    clock.mark(kTtft);
    loop().decode(steps_, clock);
  }

 private:
  std::int64_t steps_;
};

}  // namespace torchgauge::worker
