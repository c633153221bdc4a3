#include "harness/accuracy/tensors.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "harness/stats/interval.hpp"

namespace torchgauge {
namespace {

using protocol::Deviation;
using protocol::TensorScore;

// docs/figures.md has how near correct runs come to the limits that these make.
constexpr Deviation kGradientFactors{.error = 1.5, .along = 1};
constexpr double kOtherFactor = 2;
constexpr double kMostOverAnchor = 8;
/// Shares of a gradient's size. Inductor's dropout drops one element in 2^31 at any rate.
constexpr Deviation kLeastGradientSlack{.error = 3e-3, .along = 1e-3};
/// Every gradient inherits the rounding of a few logits, which is one draw for them all.
constexpr double kGradientSlackEpsilons = 4;
// The most that random weights give of the two signs of outliers that `scatter_of` reads.
constexpr double kUsualGapEpsilons = 1.5;
constexpr double kUsualExcessEpsilons = 4;
/// Below this share of its module's largest, a gradient is zero but for float64's rounding.
constexpr double kVanishing = 1e-8;

std::string_view module_of(const TensorScore& score) {
  return std::string_view(score.name).substr(0, score.name.rfind('.'));
}

std::string title_of(const TensorScore& score) {
  return score.kind == TensorKind::kLoss
             ? "the loss"
             : fmt::format("the {} {}{}", name_of(score.kind),
                           score.kind == TensorKind::kGradient || score.kind == TensorKind::kUpdate
                               ? "of "
                               : "",
                           score.name);
}

class TensorRules {
 public:
  struct Finding {
    double size = 0;  ///< What its errors are shares of.
    Deviation limit;
    std::optional<double> share;  ///< Of the limit. Absent with no deviation to judge.
    [[nodiscard]] bool fails() const { return !share || *share > 1; }
  };

  TensorRules(std::span<const TensorScore> scores, Dtype compute_dtype, double tolerance)
      : epsilon_(epsilon_of(compute_dtype)), tolerance_(tolerance) {
    std::map<TensorKind, std::vector<double>> errors;
    for (const TensorScore& score : scores) {
      if (score.kind != TensorKind::kGradient) continue;
      double& largest = largest_gradients_[module_of(score)];
      largest = std::max(largest, score.size.value_or(0));
    }
    for (const TensorScore& score : scores) {
      if (score.size > 0 && !vanishes(score))
        errors[score.kind].push_back(rounding_of(score) / score.size.value_or(1));
    }
    for (const auto& [kind, shares] : errors) typical_[kind] = median(shares);
    if (compute_dtype != Dtype::kFloat32) scatter_ = scatter_of(scores);
  }

  /// How many times wider the limits are, because errors vary so much from one run to another.
  [[nodiscard]] double scatter() const { return scatter_; }

  [[nodiscard]] Finding judge(const TensorScore& score) const {
    Finding found{.size = vanishes(score) ? largest_gradients_.at(module_of(score))
                                          : score.size.value_or(0)};
    // The error of a few elements is one draw, and the reference's may be small by chance.
    const double widening = 1 + (3 / std::sqrt(static_cast<double>(score.elements)));
    // What rounding leaves of a zero depends on the kernel far more than other errors do.
    double expected = rounding_of(score) * (vanishes(score) ? 3 : 1);
    if (score.kind != TensorKind::kUpdate) {
      const double typical = typical_.contains(score.kind) ? typical_.at(score.kind) : 0;
      expected = std::max(expected, found.size * std::max(typical, epsilon_ / 2));
    }
    if (score.kind != TensorKind::kUpdate) {
      // However much errors vary, a tensor of zeros must fail.
      constexpr double kMostShare = 0.4;
      expected =
          std::max(expected, std::min(scatter_ * expected, kMostShare * found.size / widening));
    }
    const double tolerated = found.size * tolerance_ / 10;
    const auto limit = [&](double Deviation::* part) {
      if (score.kind != TensorKind::kGradient)
        return (kOtherFactor * widening * expected) + tolerated;
      const double slack = std::max(kLeastGradientSlack.*part, kGradientSlackEpsilons * epsilon_);
      return std::hypot(kGradientFactors.*part * widening * expected, slack * found.size) +
             tolerated;
    };
    found.limit = {.error = limit(&Deviation::error), .along = limit(&Deviation::along)};
    if (!score.own) return found;
    const auto share = [](double used, double most) { return used > 0 ? used / most : 0; };
    found.share = share(score.own->error, found.limit.error);
    if (tests_scale(score))
      found.share = std::max(*found.share, share(std::abs(score.own->along), found.limit.along));
    return found;
  }

 private:
  /// The error that a correct run can be expected to have: the reference's, as far as the anchor
  /// bears it out.
  static double rounding_of(const TensorScore& score) {
    const double reference = score.reference.value_or(Deviation{}).error;
    return score.anchor
               ? std::clamp(reference, score.anchor->error, kMostOverAnchor * score.anchor->error)
               : reference;
  }

  /// Trained weights have outliers, so a few roundings can make most of an error. That shows as a
  /// gap between the reference's error and the anchor's, or as a tensor with far more than the
  /// rest.
  [[nodiscard]] double scatter_of(std::span<const TensorScore> scores) const {
    constexpr double kMost = 6;
    double sign = 1;
    for (const TensorScore& score : scores) {
      if (score.kind == TensorKind::kUpdate || score.size <= 0 || vanishes(score) || !score.anchor)
        continue;
      const double size = score.size.value_or(1);
      const double own = std::min(score.reference.value_or(Deviation{}).error, rounding_of(score));
      const double gap = std::abs(own - score.anchor.value_or(Deviation{}).error) / size;
      const double excess = (rounding_of(score) / size) - typical_.at(score.kind);
      sign = std::max(
          {sign, gap / (kUsualGapEpsilons * epsilon_), excess / (kUsualExcessEpsilons * epsilon_)});
    }
    // Two draws understate the tail.
    return std::min(sign * sign, kMost);
  }

  /// As that of a key's bias does, to which softmax is blind.
  [[nodiscard]] bool vanishes(const TensorScore& score) const {
    return score.kind == TensorKind::kGradient &&
           score.size < kVanishing * largest_gradients_.at(module_of(score));
  }

  /// Rounding points every way, so little of it lies along a gradient. A wrong factor all does.
  [[nodiscard]] bool tests_scale(const TensorScore& score) const {
    constexpr std::int64_t kLeastElements = 16;
    return score.kind == TensorKind::kGradient && score.elements >= kLeastElements &&
           !vanishes(score);
  }

  double epsilon_;
  double tolerance_;
  double scatter_ = 1;
  std::map<std::string_view, double> largest_gradients_;  ///< By module.
  std::map<TensorKind, double> typical_;                  ///< The median error, as a share.
};

std::string describe_fault(const TensorScore& score, const TensorRules::Finding& found) {
  const std::string title = title_of(score);
  if (score.missing) return title + " is missing";
  if (!score.own) return title + " has a NaN or an infinity";
  if (found.size == 0) return title + " is not zero, as it is in float64";
  const auto percent = [&](double error) { return 100 * std::abs(error) / found.size; };
  const Deviation own = *score.own;
  if (score.kind == TensorKind::kUpdate && -own.along > 0.999 * found.size)
    return fmt::format("the optimizer left {} as it was", score.name);
  if (own.error <= found.limit.error) {
    return fmt::format("{} is {:.3g}% {} than in float64; the limit is {:.3g}%", title,
                       percent(own.along), own.along > 0 ? "larger" : "smaller",
                       percent(found.limit.along));
  }
  return fmt::format("{} is {:.3g}% from float64 (RMSE); the limit is {:.3g}%", title,
                     percent(own.error), percent(found.limit.error));
}

void add_to_group(const TensorScore& score, const TensorRules::Finding& found, TensorGroup& group) {
  const bool is_worst =
      group.tensors++ == 0 ||
      (group.share_of_limit && (!found.share || found.share > group.share_of_limit));
  group.failed += found.fails() ? 1 : 0;
  if (!is_worst) return;
  const auto share = [&](std::optional<Deviation> one) {
    return one && found.size > 0 ? std::optional(one->error / found.size) : std::nullopt;
  };
  group.worst = score.name;
  group.error = share(score.own);
  group.reference_error = share(score.reference);
  group.limit = share(found.limit);
  group.share_of_limit = found.share;
}

}  // namespace

Judgement judge_tensors(std::span<const TensorScore> scores, Dtype compute_dtype,
                        double tolerance) {
  if (scores.empty())
    return {.status = Status::kReferenceFail, .message = "the reference gave no tensor to compare"};
  for (const TensorScore& score : scores) {
    // An update follows from the backend's own gradient, whose fault comes first.
    if ((score.size && score.reference) || score.kind == TensorKind::kUpdate) continue;
    return {
        .status = score.own || !score.size ? Status::kReferenceFail : Status::kFailAccuracy,
        .message = fmt::format("in the reference, {} has a NaN or an infinity in {}",
                               title_of(score), score.size ? name_of(compute_dtype) : "float64")};
  }
  const TensorRules rules(scores, compute_dtype, tolerance);
  Judgement judgement;
  std::map<TensorKind, TensorGroup> groups;
  std::int64_t failed = 0;
  for (const TensorScore& score : scores) {
    const TensorRules::Finding found = rules.judge(score);
    add_to_group(score, found,
                 groups.try_emplace(score.kind, TensorGroup{.kind = score.kind}).first->second);
    if (found.fails() && failed++ == 0)
      judgement = {.status = Status::kFailAccuracy, .message = describe_fault(score, found)};
  }
  if (failed > 1)
    judgement.message = fmt::format("{}; {} more of the {} tensors fail",
                                    judgement.message.value_or(""), failed - 1, scores.size());
  if (constexpr double kWorthTelling = 2; rules.scatter() >= kWorthTelling) {
    judgement.warning = fmt::format(
        "this model's rounding errors in {} vary so much that the limits are {:.1f} times wider; "
        "float32 checks it more closely",
        name_of(compute_dtype), rules.scatter());
  }
  TensorAccuracy& accuracy = judgement.tensor_accuracy.emplace();
  for (const auto& [kind, group] : groups) accuracy.groups.push_back(group);
  return judgement;
}

}  // namespace torchgauge
