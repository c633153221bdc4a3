#include "harness/results/result.hpp"

namespace torchgauge {

std::vector<std::string> caveats_of(const Result& result) {
  std::vector<std::string> caveats;
  if (result.disturbed) caveats.emplace_back("disturbed");
  if (result.accuracy && result.status == Status::kPass) {
    if (result.accuracy->self_check) caveats.emplace_back("self-check");
    if (result.accuracy->passed_by.value_or(AccuracyRule::kStrict) != AccuracyRule::kStrict)
      caveats.emplace_back("looser rule");
  }
  if (result.tensor_accuracy && result.status == Status::kPass &&
      result.tensor_accuracy->self_check)
    caveats.emplace_back("self-check");
  if (result.ab && result.ab->same_program) caveats.emplace_back("same program");
  return caveats;
}

}  // namespace torchgauge
