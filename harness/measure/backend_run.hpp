#pragma once

#include "harness/measure/accuracy_check.hpp"
#include "harness/measure/prepare.hpp"
#include "harness/measure/quality.hpp"
#include "harness/measure/solo_launch.hpp"

namespace torchgauge {

/// A backend's plan, and what each step has returned for it. Only the runner fills it in.
struct BackendRun {
  explicit BackendRun(BackendPlan planned) : plan(std::move(planned)) {}

  const BackendPlan plan;
  TimeLimit limit{.allowed = plan.spec.timeout};
  std::optional<CaseFailure> failure =
      obstacle_of(plan.spec);     ///< With one, it takes no more steps.
  bool lost_its_partner = false;  ///< In `ab`, which is its failure.
  std::vector<std::string> warnings;

  std::optional<fs::path> artifacts;
  std::optional<protocol::ModelShape> model;
  Preparation preparation;
  Timing timing;
  SoloFindings solo;
  AccuracyFindings accuracy;
  std::optional<Quality> quality;
  std::optional<std::string> generated_text;
  std::optional<Explanation> diagnosis;

  [[nodiscard]] bool is_wanted() const { return plan.has_row && !failure; }
  [[nodiscard]] Status status() const {
    return failure ? failure->status : accuracy.judgement.status;
  }
  [[nodiscard]] std::optional<std::string> message() const {
    return failure ? failure->what() : accuracy.judgement.message;
  }
  [[nodiscard]] std::optional<std::string> log() const {
    return failure && !failure->log().empty() ? std::optional(failure->log()) : std::nullopt;
  }

  void step(const auto& work) {
    if (!failure) failure = attempt(work);
  }
};

}  // namespace torchgauge
