#include "harness/bisect/search.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "harness/stats/interval.hpp"
#include "harness/stats/student.hpp"

namespace torchgauge {
namespace {

/// Neighbours, but for skipped revisions, with their levels above the range's start.
struct Bracket {
  std::size_t good = 0;
  std::size_t bad = 0;
  double good_level = 0;
  double bad_level = 0;

  [[nodiscard]] double threshold() const { return (good_level + bad_level) / 2; }
};

Level less(const Level& whole, const Level& part) {
  return {.value = whole.value - part.value, .reach = std::hypot(whole.reach, part.reach)};
}

/// Two launches say little of their own noise, but all steps are on one machine.
class PooledNoise {
 public:
  void add(const Level& level) {
    if (level.launches < 2) return;
    squares_ += (level.launches - 1) * variance_of(level);
    freedom_ += level.launches - 1;
  }

  /// With the reach that the earlier steps' noise gives, or its own noise if that is more.
  [[nodiscard]] Level applied_to(Level level) const {
    constexpr double kLeastFreedom = 5;
    if (level.launches < 2 || freedom_ < kLeastFreedom) return level;
    const double variance = std::max(variance_of(level), squares_ / freedom_);
    level.reach =
        t_reach(kConfidence, freedom_ + level.launches - 1) * std::sqrt(variance / level.launches);
    return level;
  }

 private:
  static double variance_of(const Level& level) {
    return std::pow(level.reach / t_reach(kConfidence, level.launches - 1), 2) * level.launches;
  }

  double squares_ = 0;
  double freedom_ = 0;
};

class Search {
 public:
  explicit Search(const SearchPlan& plan) : plan_(plan) {}

  /// Returns how much of the range's change it has accounted for.
  Level solve(std::size_t good, std::size_t bad) {  // NOLINT(misc-no-recursion)
    if (good == bad) return {};
    if (!next_between(good, bad)) return confirm(Purpose::kCulprit, good, bad).value_or(Level{});
    const std::optional<Level> whole = confirm(Purpose::kEnds, good, bad);
    if (!whole) return {};

    const Bracket step = narrow({.good = good, .bad = bad, .bad_level = whole->value});
    const std::optional<Level> found = confirm(Purpose::kCulprit, step.good, step.bad);
    Level rest = less(*whole, found.value_or(Level{}));
    std::array sides{std::pair(good, step.good), std::pair(step.bad, bad)};
    if (std::abs(whole->value - step.bad_level) > std::abs(step.good_level))
      std::swap(sides[0], sides[1]);
    for (const auto& [first, last] : sides) {
      if (is_a_change(rest)) rest = less(rest, solve(first, last));
    }
    return *whole;
  }

 private:
  [[nodiscard]] bool is_a_change(const Level& level) const {
    return std::abs(level.value) > level.reach && std::abs(level.value) >= plan_.least;
  }

  /// The middle of the widest stretch with no skipped revision, since broken ones come in runs.
  [[nodiscard]] std::optional<std::size_t> next_between(std::size_t good, std::size_t bad) const {
    std::optional<std::size_t> next;
    for (std::size_t widest = 1, start = good, end = good + 1; end <= bad; ++end) {
      if (end < bad && !skipped_.contains(end)) continue;
      if (end - start > widest) {
        widest = end - start;
        next = start + (widest / 2);
      }
      start = end;
    }
    return next;
  }

  std::optional<Level> ask(const Question& question) {
    const std::optional<Level> own = plan_.measure(question);
    if (!own) return std::nullopt;
    const Level level = noise_.applied_to(*own);
    noise_.add(*own);
    return level;
  }

  /// The level, if it is a change. It is measured well enough to show a second step that is missed.
  std::optional<Level> confirm(Purpose purpose, std::size_t base, std::size_t head) {
    const auto is_answered = [&](const Level& own) {
      const Level level = noise_.applied_to(own);
      const double size = std::abs(level.value);
      return size + level.reach < plan_.least || level.reach <= std::min(plan_.least, size / 2);
    };
    const Question question{
        .purpose = purpose, .base = base, .head = head, .is_answered = is_answered};
    const std::optional<Level> level = ask(question);
    const bool differs = level && is_a_change(*level);
    const StepVerdict measured = differs ? StepVerdict::kDiffers : StepVerdict::kSame;
    plan_.on_step(question, level ? measured : StepVerdict::kSkipped);
    return differs ? level : std::nullopt;
  }

  /// Every revision is set beside the range's start, which so stays built.
  Bracket narrow(Bracket range) {
    const std::size_t start = range.good;
    // It is on one side of the threshold, or else clearly between two steps.
    const auto is_answered = [&](const Level& own) {
      const Level level = noise_.applied_to(own);
      const double distance = std::abs(level.value - range.threshold());
      return level.reach < distance ||
             (2 * level.reach) + distance < std::abs(range.bad_level - range.good_level) / 2;
    };
    while (const auto next = next_between(range.good, range.bad)) {
      const Question question{
          .purpose = Purpose::kMiddle, .base = start, .head = *next, .is_answered = is_answered};
      const std::optional<Level> level = ask(question);
      if (!level) {
        skipped_.insert(*next);
        plan_.on_step(question, StepVerdict::kSkipped);
        continue;
      }
      const bool is_bad =
          (level->value > range.threshold()) == (range.bad_level > range.good_level);
      (is_bad ? range.bad : range.good) = *next;
      double& known = is_bad ? range.bad_level : range.good_level;
      // A level between two steps takes the end's place, or the threshold might lie on it.
      const bool is_inside =
          std::abs(level->value - range.threshold()) < std::abs(known - range.threshold());
      if (is_inside && is_a_change(less(*level, {.value = known}))) known = level->value;
      plan_.on_step(question, is_bad ? StepVerdict::kBad : StepVerdict::kGood);
    }
    return range;
  }

  const SearchPlan& plan_;
  std::set<std::size_t> skipped_;
  PooledNoise noise_;
};

}  // namespace

void search_revisions(const SearchPlan& plan) { Search(plan).solve(0, plan.revisions - 1); }

}  // namespace torchgauge
