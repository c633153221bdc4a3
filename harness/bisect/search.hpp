#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <string_view>
#include <vector>

// Which revisions to compare next, and when a comparison has gone on long enough.

namespace torchgauge {

/// The logarithm of a revision's figure over its base's, with the half-width of its interval.
struct Level {
  double value = 0;
  double reach = 0;
  int launches = 0;  ///< Over which the reach is a 95% t-interval's, if it is one.
};

enum class Purpose : std::uint8_t { kEnds, kMiddle, kCulprit };
constexpr std::array<std::string_view, 3> names_of(Purpose) {
  return {"ends", "middle", "culprit"};
}

struct Question {
  Purpose purpose = Purpose::kEnds;
  std::size_t base = 0;
  std::size_t head = 0;
  std::function<bool(const Level&)> is_answered;
};

enum class StepVerdict : std::uint8_t { kDiffers, kSame, kGood, kBad, kSkipped };
constexpr std::array<std::string_view, 5> names_of(StepVerdict) {
  return {"differs", "same", "good", "bad", "skipped"};
}

struct SearchPlan {
  std::size_t revisions = 0;  ///< The first is the good end, and the last the bad one.
  double least = 0;           ///< The smallest level that counts as a change.
  /// Gives nothing for a head that cannot be measured.
  std::function<std::optional<Level>(const Question&)> measure;
  /// Hears what came of each question. A culprit is the head of a kCulprit that differs.
  std::function<void(const Question&, StepVerdict)> on_step;
};

/// Confirms the ends, halves the range down to one step, and confirms that. It goes on to both
/// sides of that step while the steps so far do not add up to the ends' difference, which also
/// mends a wrong turn. The same answers always lead to the same questions.
void search_revisions(const SearchPlan& plan);

}  // namespace torchgauge
