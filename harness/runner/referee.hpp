#pragma once

#include "harness/runner/side.hpp"
#include "harness/runner/workers.hpp"

namespace torchgauge {

/// Has the reference score each side's tokens, and judges the side's logits by that.
class Referee {
 public:
  Referee(Workers& workers, const fs::path& scratch)
      : workers_(workers), scores_(scratch / "scores.safetensors") {}

  Judgement judge(Side& side);

 private:
  void score(Side& side);

  Workers& workers_;
  fs::path scores_;
  /// Sides that chose the same tokens share one scoring.
  std::optional<std::string> scored_tokens_;
};

}  // namespace torchgauge
