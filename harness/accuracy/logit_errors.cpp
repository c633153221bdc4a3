#include "harness/accuracy/logit_errors.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <stdexcept>

#include "harness/stats/interval.hpp"

namespace torchgauge {
namespace {

// Both are multiples of the anchor's error. docs/figures.md has those of correct references.
constexpr double kCeiling = 4;
constexpr double kUsualReference = 2;

constexpr std::size_t kFewLogits = 32;

std::int64_t top_of(std::span<const float> logits) {
  return std::ranges::max_element(logits) - logits.begin();
}

}  // namespace

double epsilon_of(Dtype dtype) {
  if (dtype == Dtype::kBfloat16) return 0x1p-7;
  return dtype == Dtype::kFloat16 ? 0x1p-10 : 0x1p-23;
}

double error_factor(std::size_t positions) {
  constexpr double kLongRun = 128;
  return 2 * std::pow(std::max(1.0, kLongRun / static_cast<double>(positions)), 0.25);
}

void PositionErrors::add(std::span<const float> logits, std::span<const double> golden,
                         std::size_t vocabulary) {
  const auto count = static_cast<double>(vocabulary);
  for (std::size_t start = 0; start < logits.size(); start += vocabulary) {
    double sum = 0;
    double squares = 0;
    for (std::size_t i = start; i < start + vocabulary; ++i) {
      const double error = logits[i] - golden[i];
      sum += error;
      squares += error * error;
    }
    const double shift = sum / count;
    whole.push_back(std::sqrt(squares / count));
    shifts.push_back(std::abs(shift));
    spreads.push_back(std::sqrt(std::max(0.0, (squares / count) - (shift * shift))));
  }
}

void LogitSummary::add(const LogitPiece& piece) {
  const std::size_t size = piece.golden.size();
  if (size == 0 || piece.reference.size() != size ||
      piece.backend.size() + (piece.tokens.size() * vocabulary) != size)
    throw std::invalid_argument("the logits to compare differ in size");
  backend.add(piece.backend, piece.golden, vocabulary);
  reference.add(piece.reference, piece.golden, vocabulary);
  anchor.add(piece.anchor, piece.golden, vocabulary);
  rerouted.add(piece.rerouted, piece.golden, vocabulary);
  for (std::size_t position = 0; position < size / vocabulary; ++position) {
    const auto golden = piece.golden.subspan(position * vocabulary, vocabulary);
    const std::int64_t token =
        piece.tokens.empty() ? top_of(piece.backend.subspan(position * vocabulary, vocabulary))
                             : piece.tokens[position];
    best.push_back(std::ranges::max(golden));
    chosen.push_back(golden[static_cast<std::size_t>(token)]);
  }
  golden_squares = std::inner_product(piece.golden.begin(), piece.golden.end(),
                                      piece.golden.begin(), golden_squares);
  is_close =
      is_close && std::ranges::equal(piece.backend, piece.reference, [&](float own, float other) {
        return std::isfinite(own) && std::abs(own - other) <= tolerance * (1 + std::abs(own));
      });
}

std::optional<ErrorSizes> ErrorSizes::of(std::vector<double> errors) {
  std::erase_if(errors, [](double error) { return !std::isfinite(error); });
  if (errors.empty()) return std::nullopt;
  return ErrorSizes{.max = std::ranges::max(errors), .median = torchgauge::median(errors)};
}

ErrorSizes ceiling_over(ErrorSizes anchor, const LogitSummary& logits) {
  const double times = logits.is_narrow() ? kCeiling : 1;
  return {.max = times * anchor.max, .median = times * anchor.median};
}

ErrorSizes expected_errors(const std::vector<double>& reference, const std::vector<double>& anchor,
                           const LogitSummary& logits) {
  ErrorSizes expected = ErrorSizes::of(reference).value_or(ErrorSizes{});
  const std::optional<ErrorSizes> rounding = ErrorSizes::of(anchor);
  if (!rounding) return expected;
  // A classifier's error is one draw at a position, so either of the two may be small by chance.
  if (logits.is_narrow() && logits.vocabulary < kFewLogits) {
    const double size = std::sqrt(logits.golden_squares /
                                  static_cast<double>(logits.best.size() * logits.vocabulary));
    const double least = std::ldexp(size, 1 - anchor_bits(logits.dtype));
    const auto likely = [&](double own, double anchor_error) {
      const double rounded = std::max(least, anchor_error);
      return std::clamp(own, rounded, kCeiling * rounded);
    };
    return {.max = likely(expected.max, rounding->max),
            .median = likely(expected.median, rounding->median)};
  }
  // A reference that beats mere rounding computes in a wider dtype, and is no yardstick for this
  // one.
  if (logits.is_narrow() && expected.median < rounding->median) {
    expected = {.max = std::max(expected.max, kUsualReference * rounding->max),
                .median = kUsualReference * rounding->median};
  }
  const ErrorSizes ceiling = ceiling_over(*rounding, logits);
  return {.max = std::min(expected.max, ceiling.max),
          .median = std::min(expected.median, ceiling.median)};
}

}  // namespace torchgauge
