#include "harness/measure/accuracy_check.hpp"

#include <algorithm>

#include "harness/accuracy/choices.hpp"
#include "harness/accuracy/tensors.hpp"

namespace torchgauge {
namespace {

bool is_own_reference(const LaunchPlan& plan) {
  return plan.load.backend == plan.backend.spec.scorer() && !plan.load.model.attention;
}

AccuracyFindings check_capture(const LaunchPlan& plan, const fs::path& file, Reference& reference,
                               TimeLimit& limit) {
  const Capture capture(plan, file);
  const auto [logits, margins] = reference.score(plan, capture, limit);
  AccuracyFindings found{.judgement = judge_logits(logits), .tokens = capture.tokens};
  Judgement& judgement = found.judgement;
  if (!margins || !judgement.accuracy) return found;
  judgement.accuracy->follows_experts = true;
  if (const auto fault = find_unlikely_expert(*margins, logits); fault && !judgement.message) {
    judgement.status = Status::kFailAccuracy;
    judgement.message = fault;
    judgement.accuracy->passed_by.reset();
  }
  return found;
}

/// What is wrong with a choice other than the captured one, if anything.
std::optional<std::string> find_fault(const LaunchPlan& plan, const TokenChoice& choice,
                                      Reference& reference, TimeLimit& limit) {
  if (choice.capture)
    return check_capture(plan, *choice.capture, reference, limit).judgement.message;
  const std::vector<std::int64_t> shape = logits_shape(plan);
  const auto is_token = [&](std::int64_t token) { return token >= 0 && token < shape[2]; };
  if (std::ssize(choice.tokens) != shape[0] * shape[1] ||
      !std::ranges::all_of(choice.tokens, is_token))
    return "one choice did not come again, and the worker's evidence has no valid \"tokens\" for "
           "it";
  return find_unlikely_token(choice.tokens, reference.score_tokens(plan, choice.tokens, limit));
}

/// One run is captured, and the others must have done the same work from the same state.
std::optional<std::string> find_other_work(const std::set<std::optional<double>>& checksums,
                                           const Case& spec) {
  if (checksums.size() < 2) return std::nullopt;
  const char* what = task_of(spec.series.mode).trains ? "losses" : "outputs of sizes";
  if (!*checksums.begin()) return "one run of the same input gave a NaN or an infinity";
  const double low = checksums.begin()->value_or(0);
  const double high = checksums.rbegin()->value_or(0);
  // The order of a GPU's atomic sums varies.
  const double allowed =
      spec.numerics.deterministic ? 0 : std::max(1e-5, epsilon_of(spec.series.compute_dtype()));
  if (high - low <= allowed * std::max(std::abs(low), std::abs(high))) return std::nullopt;
  return fmt::format("runs of the same input from the same state gave {} from {:.8g} to {:.8g}",
                     what, low, high);
}

AccuracyFindings check_tensors(const LaunchPlan& plan, const WorkerReports& reports,
                               Reference& reference, TimeLimit& limit) {
  const Case& spec = plan.backend.spec;
  const Dtype rounding = spec.numerics.tf32 && spec.series.dtype == Dtype::kFloat32
                             ? Dtype::kFloat16
                             : spec.series.compute_dtype();
  AccuracyFindings found{
      .judgement = judge_tensors(reference.score_tensors(plan, limit), rounding, spec.tolerance)};
  Judgement& judgement = found.judgement;
  if (judgement.warning) found.warnings.push_back(*judgement.warning);
  if (const auto fault = find_other_work(reports.checksums, spec);
      fault && judgement.status != Status::kReferenceFail) {
    judgement.status = Status::kFailAccuracy;
    judgement.message = fault;
  }
  if (judgement.tensor_accuracy) {
    judgement.tensor_accuracy->reference = spec.reference();
    judgement.tensor_accuracy->self_check = is_own_reference(plan);
  }
  return found;
}

AccuracyFindings check_logits(const LaunchPlan& plan, const WorkerReports& reports,
                              Reference& reference, TimeLimit& limit) {
  AccuracyFindings found = check_capture(plan, plan.capture, reference, limit);
  Judgement& judgement = found.judgement;
  if (judgement.warning) found.warnings.push_back(*judgement.warning);
  if (reports.choices.size() > 1 && judgement.status != Status::kReferenceFail) {
    std::optional<std::string> fault = judgement.message;
    for (const auto& [digest, choice] : reports.choices) {
      if (!fault && choice.capture != plan.capture)
        fault = find_fault(plan, choice, reference, limit);
    }
    if (fault) {
      throw CaseFailure(
          Status::kFailAccuracy,
          "runs of the same input chose different tokens, which near-ties do not explain: " +
              *fault);
    }
    found.warnings.push_back(
        fmt::format("its runs made {} different choices of tokens, all of them among near-ties",
                    reports.choices.size()));
  }
  if (judgement.accuracy) {
    judgement.accuracy->reference = plan.backend.spec.scorer();
    judgement.accuracy->self_check = is_own_reference(plan);
  }
  return found;
}

}  // namespace

AccuracyFindings check_accuracy(const LaunchPlan& plan, const WorkerReports& reports,
                                Reference& reference, TimeLimit& limit) {
  const bool gives_logits = Work(plan.backend.spec.series).gives_logits;
  AccuracyFindings found = gives_logits ? check_logits(plan, reports, reference, limit)
                                        : check_tensors(plan, reports, reference, limit);
  found.work = reference.work();
  return found;
}

}  // namespace torchgauge
