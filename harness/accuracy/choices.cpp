#include "harness/accuracy/choices.hpp"

#include <algorithm>
#include <cmath>

namespace torchgauge {

std::optional<std::string> find_unlikely_token(std::span<const std::int64_t> tokens,
                                               const LogitSummary& logits) {
  // An RMSE is a typical logit's error. Two logits part by more, and this is among the worst pairs.
  constexpr double kErrorsApart = 4;
  constexpr double kReroutedFactor = 2;
  // A shift that a position's logits share changes no choice, so it allows for nothing.
  const std::vector<double>& rerouted = logits.rerouted.spreads;
  const double expected =
      expected_errors(logits.reference.spreads,
                      rerouted.empty() ? logits.anchor.spreads : std::vector<double>(), logits)
          .max;
  for (std::size_t i = 0; i < tokens.size(); ++i) {
    const double best = logits.best[i];
    const double error = std::max(error_factor(tokens.size()) * expected,
                                  rerouted.empty() ? 0 : kReroutedFactor * rerouted[i]);
    // The largest logits are also rounded the most coarsely.
    const double limit =
        (kErrorsApart * (error + logits.slack())) + (epsilon_of(logits.dtype) * std::abs(best));
    const double gap = best - logits.chosen[i];
    if (gap <= limit) continue;
    return fmt::format(
        "at row {}, step {}, a run chose token {}, whose float64 logit is {:.3g} below the best; "
        "the limit is {:.3g}",
        i / logits.steps, i % logits.steps, tokens[i], gap, limit);
  }
  return std::nullopt;
}

std::optional<std::string> find_unlikely_expert(const RouterMargins& margins,
                                                const LogitSummary& logits) {
  constexpr double kRoundings = 2;
  const auto errors_of = [&](std::span<const float> own) {
    std::vector<double> errors(own.size());
    for (std::size_t i = 0; i < own.size(); ++i) errors[i] = std::abs(own[i] - margins.golden[i]);
    return errors;
  };
  const double expected =
      expected_errors(errors_of(margins.reference), errors_of(margins.anchor), logits).max;
  const double limit = (error_factor(margins.golden.size() / margins.picks) * expected) +
                       (kRoundings * epsilon_of(logits.dtype)) + logits.slack();
  const auto found =
      std::ranges::find_if(margins.golden, [&](float margin) { return -margin > limit; });
  if (found == margins.golden.end()) return std::nullopt;
  const auto position = static_cast<std::size_t>(found - margins.golden.begin()) / margins.picks;
  return fmt::format(
      "at row {}, position {}, a router chose an expert whose float64 score is {:.3g}% below that "
      "of one it left; rounding explains {:.3g}%",
      position / margins.positions, position % margins.positions, -100 * *found, 100 * limit);
}

}  // namespace torchgauge
