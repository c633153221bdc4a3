#pragma once

#include "harness/io/safetensors.hpp"
#include "harness/measure/side.hpp"
#include "harness/process/workers.hpp"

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
  /// The reference's logits for the prompts and these `generated` tokens, by way of these
  /// `experts`.
  Safetensors score(Side& side, const std::vector<std::int64_t>& generated,
                    const std::optional<fs::path>& experts);
  Judgement judge_capture(Side& side, const fs::path& file, const std::optional<fs::path>& experts,
                          std::vector<std::int64_t>& generated);
  /// What is wrong with a choice other than the captured one, if anything.
  std::optional<std::string> find_fault(Side& side, const TokenChoice& choice);

  Workers& workers_;
  Command reference_;
  fs::path scores_;
  /// Sides that chose the same tokens and experts share one scoring.
  std::optional<std::pair<std::vector<std::int64_t>, std::string>> scored_;
};

}  // namespace torchgauge
