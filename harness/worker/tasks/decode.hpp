#pragma once

#include "harness/worker/task.hpp"

namespace torchgauge::worker {

/// Decode steps from the depth of the prompt, which is prefilled only once.
class DecodeTask : public Task {
 public:
  DecodeTask(TokenLoop& loop, const protocol::Load& request)
      : Task(loop), steps_(request.new_tokens) {
    loop.allocate_cache(loop.prompt_tokens() + steps_);
  }

  void setup() override {
    loop().encode();
    loop().prefill();
    loop().hold_prompt();
  }

  void reset() override { loop().rewind_to_prompt(); }
  void run(PhaseClock& clock) override { loop().decode(steps_, clock); }

 private:
  std::int64_t steps_;
};

}  // namespace torchgauge::worker
