#include "harness/accuracy/logits.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace torchgauge {
namespace {

bool is_finite(double value) { return std::isfinite(value); }

double root_mean_square(const std::vector<double>& errors) {
  return std::sqrt(std::inner_product(errors.begin(), errors.end(), errors.begin(), 0.0) /
                   static_cast<double>(errors.size()));
}

class Rules {
 public:
  explicit Rules(const LogitSummary& logits)
      : logits_(logits),
        own_(logits.backend),
        reference_(logits.reference),
        anchor_(logits.anchor),
        factor_(error_factor(own_.whole.size())) {}

  [[nodiscard]] bool has_a_finite_reference() const {
    return std::ranges::all_of(reference_.whole, is_finite);
  }

  [[nodiscard]] Accuracy measure() const {
    const std::vector<double>& errors = own_.whole;
    const auto not_finite = std::ranges::find_if_not(errors, is_finite);
    const auto worst = static_cast<std::size_t>(
        (not_finite == errors.end() ? std::ranges::max_element(errors) : not_finite) -
        errors.begin());
    const ErrorSizes reference = ErrorSizes::of(reference_.whole).value_or(ErrorSizes{});
    const ErrorSizes limit = limits(&PositionErrors::whole, factor_);
    Accuracy accuracy{.positions = std::ssize(errors),
                      .factor = factor_,
                      .reference_max_error = reference.max,
                      .reference_median_error = reference.median,
                      .max_limit = limit.max,
                      .median_limit = limit.median,
                      .worst_row = static_cast<std::int64_t>(worst / logits_.steps),
                      .worst_step = static_cast<std::int64_t>(worst % logits_.steps),
                      .top1_agreement = top1_agreement(),
                      .non_finite = std::ssize(errors) - std::ranges::count_if(errors, is_finite),
                      .whole_tensor_pass = whole_tensor_passes()};
    const auto note = [](std::optional<ErrorSizes> sizes, auto& max, auto& median) {
      if (sizes) std::tie(max, median) = std::pair(sizes->max, sizes->median);
    };
    note(ErrorSizes::of(errors), accuracy.max_error, accuracy.median_error);
    note(ErrorSizes::of(anchor_.whole), accuracy.anchor_max_error, accuracy.anchor_median_error);
    note(with_rerouting(), accuracy.rerouted_max_error, accuracy.rerouted_median_error);
    return accuracy;
  }

  /// The first that the backend meets.
  [[nodiscard]] std::optional<AccuracyRule> rule_met() const {
    // GPT-2's error is nearly all shift, which changes no probability. That is one draw at a
    // position, where an RMSE is the mean of thousands, so two correct runs can differ fourfold.
    constexpr double kShiftWidening = 4;
    if (meets(&PositionErrors::whole, factor_)) return AccuracyRule::kStrict;
    if (meets(&PositionErrors::spreads, factor_) &&
        meets(&PositionErrors::shifts, kShiftWidening * factor_))
      return AccuracyRule::kShiftApart;
    return is_excused_by_rerouting() ? std::optional(AccuracyRule::kRerouting) : std::nullopt;
  }

  /// Experts that were not followed may well take it there.
  [[nodiscard]] std::optional<std::string> reference_past_its_ceiling() const {
    const auto reference = ErrorSizes::of(reference_.whole);
    const auto anchor = ErrorSizes::of(anchor_.whole);
    if (!reference || !anchor || !logits_.rerouted.whole.empty()) return std::nullopt;
    const double ceiling = ceiling_over(*anchor, logits_).median + logits_.slack();
    if (reference->median <= ceiling) return std::nullopt;
    return fmt::format(
        "the reference is itself {:.3g} from float64, where rounding explains at most {:.3g}",
        reference->median, ceiling);
  }

 private:
  using Part = std::vector<double> PositionErrors::*;

  [[nodiscard]] ErrorSizes limits(Part part, double factor) const {
    const ErrorSizes expected = expected_errors(reference_.*part, anchor_.*part, logits_);
    return {.max = (factor * expected.max) + logits_.slack(),
            .median = (factor * expected.median) + logits_.slack()};
  }

  [[nodiscard]] bool is_within(Part part, ErrorSizes limit) const {
    const auto own = ErrorSizes::of(own_.*part);
    return own && own->max <= limit.max && own->median <= limit.median;
  }

  [[nodiscard]] bool meets(Part part, double factor) const {
    return is_within(part, limits(part, factor));
  }

  /// With the larger of the two routings' errors at each position.
  [[nodiscard]] std::optional<ErrorSizes> with_rerouting() const {
    std::vector<double> errors = logits_.rerouted.whole;
    for (std::size_t i = 0; i < errors.size(); ++i)
      errors[i] =
          is_finite(errors[i]) ? std::max(errors[i], reference_.whole[i]) : reference_.whole[i];
    return ErrorSizes::of(errors);
  }

  [[nodiscard]] bool is_excused_by_rerouting() const {
    // The rerouted reference takes every near-tie the other way, and a backend only some, so these
    // do not widen for short runs.
    constexpr ErrorSizes kFactors{.max = 2, .median = 1.25};
    const std::optional<ErrorSizes> rerouted = with_rerouting();
    if (!rerouted) return false;
    const ErrorSizes plain = ErrorSizes::of(reference_.whole).value_or(ErrorSizes{});
    ErrorSizes limit{
        .max = std::max(factor_ * plain.max, kFactors.max * rerouted->max) + logits_.slack(),
        .median =
            std::max(factor_ * plain.median, kFactors.median * rerouted->median) + logits_.slack()};
    // In float32 near-ties are rare, and cannot excuse the typical position.
    if (!logits_.is_narrow())
      limit.median = std::min(limit.median, limits(&PositionErrors::whole, factor_).median);
    return is_within(&PositionErrors::whole, limit);
  }

  [[nodiscard]] double top1_agreement() const {
    double agreeing = 0;
    for (std::size_t position = 0; position < own_.whole.size(); ++position) {
      if (is_finite(own_.whole[position]) && logits_.chosen[position] == logits_.best[position])
        ++agreeing;
    }
    return agreeing / static_cast<double>(own_.whole.size());
  }

  /// PyTorch's test: close element by element, or else by one RMSE over the whole tensor.
  [[nodiscard]] bool whole_tensor_passes() const {
    const double multiplier =
        logits_.dtype != Dtype::kFloat32 || own_.whole.size() * logits_.vocabulary < 1000 ? 3 : 2;
    return root_mean_square(own_.whole) <=
               (multiplier * root_mean_square(reference_.whole)) + logits_.slack() ||
           logits_.is_close;
  }

  const LogitSummary& logits_;
  const PositionErrors &own_, &reference_, &anchor_;
  double factor_;
};

std::string describe_fault(const Accuracy& found) {
  const std::string where = fmt::format("row {}, step {}", found.worst_row, found.worst_step);
  if (found.non_finite > 0) {
    return fmt::format("a NaN or an infinity at {} of {} positions, first at {}", found.non_finite,
                       found.positions, where);
  }
  if (found.max_error > found.max_limit) {
    return fmt::format("the logits at {} are {:.3g} from float64 (RMSE); the limit is {:.3g}",
                       where, found.max_error.value_or(0), found.max_limit.value_or(0));
  }
  return fmt::format(
      "the median position's logits are {:.3g} from float64 (RMSE); the limit is {:.3g}",
      found.median_error.value_or(0), found.median_limit.value_or(0));
}

}  // namespace

Judgement judge_logits(const LogitSummary& logits) {
  const Rules rules(logits);
  Accuracy accuracy = rules.measure();
  if (!rules.has_a_finite_reference()) {
    return {.status = accuracy.non_finite > 0 ? Status::kFailAccuracy : Status::kReferenceFail,
            .message = fmt::format("the reference's logits hold a NaN or an infinity in {}{}",
                                   name_of(logits.dtype),
                                   accuracy.non_finite > 0 ? ", and so do the backend's" : "")};
  }
  if (accuracy.non_finite == 0) accuracy.passed_by = rules.rule_met();
  const std::optional<std::string> doubt = rules.reference_past_its_ceiling();
  if (accuracy.passed_by) return {.warning = doubt, .accuracy = accuracy};
  return {.status = Status::kFailAccuracy,
          .message = describe_fault(accuracy) +
                     (doubt ? "; " + *doubt + ", so the two may share the fault" : ""),
          .accuracy = accuracy};
}

}  // namespace torchgauge
