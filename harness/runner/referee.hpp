#pragma once

#include "harness/runner/side.hpp"
#include "harness/runner/workers.hpp"

namespace torchgauge {

/// Has the reference score each side's tokens, and judges the side's logits by that.
class Referee {
 public:
  Referee(Workers& workers, Command reference, const fs::path& scratch)
      : workers_(workers),
        reference_(std::move(reference)),
        scores_(scratch / "scores.safetensors") {}

  /// Also notes the tokens that the side generated.
  Judgement judge(Side& side);

 private:
  void score(Side& side);

  Workers& workers_;
  Command reference_;
  fs::path scores_;
  /// Sides that chose the same tokens share one scoring.
  std::optional<std::vector<std::int64_t>> scored_tokens_;
};

}  // namespace torchgauge
