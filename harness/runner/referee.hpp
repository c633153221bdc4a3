#pragma once

#include "harness/formats/safetensors.hpp"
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

  /// Covers every choice of tokens that the side's runs made. Also notes the tokens that its
  /// captured run generated.
  Judgement judge(Side& side);

 private:
  /// The reference's logits for the prompts and these `generated` tokens.
  Safetensors score(Side& side, const std::vector<std::int64_t>& generated);
  Judgement judge_capture(Side& side, const fs::path& file, std::vector<std::int64_t>& generated);
  /// What is wrong with a choice other than the captured one, if anything.
  std::optional<std::string> find_fault(Side& side, const TokenChoice& choice);

  Workers& workers_;
  Command reference_;
  fs::path scores_;
  /// Sides that chose the same tokens share one scoring.
  std::optional<std::vector<std::int64_t>> scored_tokens_;
};

}  // namespace torchgauge
