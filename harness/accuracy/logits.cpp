#include "harness/accuracy/logits.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>
#include <stdexcept>
#include <vector>

#include "harness/stats/interval.hpp"

namespace torchgauge {
namespace {

// The rerouted reference takes every near-tie the other way, and a backend only some, so these do
// not widen for short runs. docs/figures.md has what they pass and catch.
constexpr double kReroutedMaxFactor = 2;
constexpr double kReroutedMedianFactor = 1.25;

double rmse(std::span<const float> logits, std::span<const double> golden) {
  double squares = 0;
  for (std::size_t i = 0; i < logits.size(); ++i)
    squares += (logits[i] - golden[i]) * (logits[i] - golden[i]);
  return std::sqrt(squares / static_cast<double>(logits.size()));
}

double root_mean_square(const std::vector<double>& errors) {
  return std::sqrt(std::inner_product(errors.begin(), errors.end(), errors.begin(), 0.0) /
                   static_cast<double>(errors.size()));
}

bool is_finite(double value) { return std::isfinite(value); }

std::vector<double> position_errors(std::span<const float> values, const LogitSets& logits) {
  std::vector<double> errors;
  for (std::size_t start = 0; start < values.size(); start += logits.vocabulary) {
    errors.push_back(rmse(values.subspan(start, logits.vocabulary),
                          logits.golden.subspan(start, logits.vocabulary)));
  }
  return errors;
}

void take_larger_with_rerouted(const LogitSets& logits, std::vector<double>& errors) {
  const std::vector<double> rerouted = position_errors(logits.rerouted, logits);
  for (std::size_t i = 0; i < rerouted.size(); ++i) {
    if (is_finite(rerouted[i])) errors[i] = std::max(errors[i], rerouted[i]);
  }
}

/// The gap between neighbouring values near 1.
double epsilon_of(Dtype dtype) {
  if (dtype == Dtype::kBfloat16) return 0x1p-7;
  return dtype == Dtype::kFloat16 ? 0x1p-10 : 0x1p-23;
}

/// Each position's error in two parts: the shift that all its logits share, and the RMSE about it.
struct SplitErrors {
  std::vector<double> shifts;
  std::vector<double> spreads;

  SplitErrors(std::span<const float> logits, const LogitSets& sets) {
    for (std::size_t start = 0; start < logits.size(); start += sets.vocabulary) {
      const auto row = logits.subspan(start, sets.vocabulary);
      const auto golden = sets.golden.subspan(start, sets.vocabulary);
      const double shift = std::inner_product(row.begin(), row.end(), golden.begin(), 0.0,
                                              std::plus(), std::minus()) /
                           static_cast<double>(row.size());
      shifts.push_back(std::abs(shift));
      spreads.push_back(std::sqrt(std::max(0.0, std::pow(rmse(row, golden), 2) - (shift * shift))));
    }
  }
};

/// GPT-2's error is nearly all shift, which changes no probability. That is one draw at a position,
/// where an RMSE is otherwise the mean of thousands, so two correct runs can differ fourfold in it.
bool passes_with_its_shift_apart(const LogitSets& logits, double factor) {
  constexpr double kShiftWidening = 4;
  const SplitErrors own(logits.backend, logits);
  const SplitErrors reference(logits.reference, logits);
  const auto within = [&](const auto& errors, double times, const auto& reference_errors) {
    const double floor = logits.tolerance / 10;
    return std::ranges::max(errors) <= (times * std::ranges::max(reference_errors)) + floor &&
           median(errors) <= (times * median(reference_errors)) + floor;
  };
  return within(own.spreads, factor, reference.spreads) &&
         within(own.shifts, kShiftWidening * factor, reference.shifts);
}

/// PyTorch's test: close element by element, or else by one RMSE over the whole tensor.
bool whole_tensor_passes(const LogitSets& logits, double backend_rmse, double reference_rmse) {
  const double multiplier = logits.dtype != Dtype::kFloat32 || logits.backend.size() < 1000 ? 3 : 2;
  return backend_rmse <= (multiplier * reference_rmse) + (logits.tolerance / 10) ||
         std::ranges::equal(logits.backend, logits.reference, [&](float backend, float reference) {
           return std::isfinite(backend) &&
                  std::abs(backend - reference) <= logits.tolerance * (1 + std::abs(backend));
         });
}

}  // namespace

double error_factor(std::size_t positions) {
  constexpr double kLongRun = 128;
  return 2 * std::pow(std::max(1.0, kLongRun / static_cast<double>(positions)), 0.25);
}

Judgement judge_logits(const LogitSets& logits) {
  const std::size_t size = logits.golden.size();
  if (size == 0 || logits.backend.size() != size || logits.reference.size() != size) {
    throw std::invalid_argument("the logits to compare differ in size");
  }
  const std::size_t positions = size / logits.vocabulary;
  std::vector<double> errors;
  std::vector<double> reference_errors = position_errors(logits.reference, logits);
  double agreeing = 0;
  for (std::size_t start = 0; start < size; start += logits.vocabulary) {
    const auto backend = logits.backend.subspan(start, logits.vocabulary);
    const auto golden = logits.golden.subspan(start, logits.vocabulary);
    errors.push_back(rmse(backend, golden));
    const auto top = static_cast<std::size_t>(std::ranges::max_element(backend) - backend.begin());
    if (is_finite(errors.back()) && golden[top] == std::ranges::max(golden)) ++agreeing;
  }

  const auto first_not_finite = std::ranges::find_if_not(errors, is_finite);
  const auto worst = static_cast<std::size_t>(
      (first_not_finite == errors.end() ? std::ranges::max_element(errors) : first_not_finite) -
      errors.begin());
  Accuracy accuracy{.positions = static_cast<std::int64_t>(positions),
                    .factor = error_factor(positions),
                    .worst_row = static_cast<std::int64_t>(worst / logits.steps),
                    .worst_step = static_cast<std::int64_t>(worst % logits.steps),
                    .top1_agreement = agreeing / static_cast<double>(positions),
                    .whole_tensor_pass = whole_tensor_passes(logits, root_mean_square(errors),
                                                             root_mean_square(reference_errors))};
  accuracy.non_finite = static_cast<std::int64_t>(std::erase_if(errors, std::not_fn(is_finite)));
  const std::string where = fmt::format("row {}, step {}", accuracy.worst_row, accuracy.worst_step);

  if (!std::ranges::all_of(reference_errors, is_finite)) {
    return {.status = accuracy.non_finite > 0 ? Status::kFailAccuracy : Status::kReferenceFail,
            .message = fmt::format("the reference's logits hold a NaN or an infinity in {}{}",
                                   name_of(logits.dtype),
                                   accuracy.non_finite > 0 ? ", and so do the backend's" : "")};
  }
  accuracy.reference_max_error = std::ranges::max(reference_errors);
  accuracy.reference_median_error = median(reference_errors);
  if (!logits.rerouted.empty()) {
    take_larger_with_rerouted(logits, reference_errors);
    accuracy.rerouted_max_error = std::ranges::max(reference_errors);
    accuracy.rerouted_median_error = median(reference_errors);
  }
  if (!errors.empty()) {
    accuracy.max_error = std::ranges::max(errors);
    accuracy.median_error = median(errors);
  }

  const auto limit = [&](double plain_error, double rerouted_error) {
    return std::max(accuracy.factor * plain_error, rerouted_error) + (logits.tolerance / 10);
  };
  const double max_limit = limit(accuracy.reference_max_error,
                                 kReroutedMaxFactor * accuracy.rerouted_max_error.value_or(0));
  const double median_limit =
      limit(accuracy.reference_median_error,
            kReroutedMedianFactor * accuracy.rerouted_median_error.value_or(0));
  std::optional<std::string> fault;
  if (accuracy.non_finite > 0) {
    fault = fmt::format("a NaN or an infinity at {} of {} positions, first at {}",
                        accuracy.non_finite, positions, where);
  } else if (accuracy.max_error > max_limit) {
    fault = fmt::format("the logits at {} are {:.3g} from float64 (RMSE); the limit is {:.3g}",
                        where, accuracy.max_error.value_or(0), max_limit);
  } else if (accuracy.median_error > median_limit) {
    fault = fmt::format(
        "the median position's logits are {:.3g} from float64 (RMSE); the limit is {:.3g}",
        accuracy.median_error.value_or(0), median_limit);
  }
  if (fault && accuracy.non_finite == 0 && passes_with_its_shift_apart(logits, accuracy.factor))
    fault.reset();
  return {.status = fault ? Status::kFailAccuracy : Status::kPass,
          .message = fault,
          .accuracy = accuracy};
}

std::optional<std::string> find_unlikely_token(std::span<const std::int64_t> tokens,
                                               const LogitSets& logits) {
  // An RMSE is a typical logit's error. Two logits part by more, and this is among the worst pairs.
  constexpr double kErrorsApart = 4;
  // A shift that a position's logits share changes no choice, so it allows for nothing.
  const double reference_error = std::ranges::max(SplitErrors(logits.reference, logits).spreads);
  const std::vector<double> rerouted = SplitErrors(logits.rerouted, logits).spreads;
  for (std::size_t i = 0; i < tokens.size(); ++i) {
    const auto golden = logits.golden.subspan(i * logits.vocabulary, logits.vocabulary);
    const double best = std::ranges::max(golden);
    const double error = std::max(error_factor(tokens.size()) * reference_error,
                                  rerouted.empty() ? 0 : kReroutedMaxFactor * rerouted[i]);
    // The largest logits are also rounded the most coarsely.
    const double limit = (kErrorsApart * (error + (logits.tolerance / 10))) +
                         (epsilon_of(logits.dtype) * std::abs(best));
    const double gap = best - golden[static_cast<std::size_t>(tokens[i])];
    if (gap <= limit) continue;
    return fmt::format(
        "at row {}, step {}, a run chose token {}, whose float64 logit is {:.3g} below the best; "
        "the limit is {:.3g}",
        i / logits.steps, i % logits.steps, tokens[i], gap, limit);
  }
  return std::nullopt;
}

}  // namespace torchgauge
