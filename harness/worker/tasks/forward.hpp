#pragma once

#include "harness/worker/task.hpp"

namespace torchgauge::worker {

/// One pass over the prompt, with no KV cache.
class ForwardTask : public Task {
 public:
  using Task::Task;

  void run(PhaseClock& /*clock*/) override {
    loop().encode();
    loop().forward();
  }

  models::NamedTensors outputs() override { return {{"logits", loop().logits()}}; }
};

}  // namespace torchgauge::worker
