#pragma once

#include "harness/history/differences.hpp"
#include "harness/store/store.hpp"

// What `regressions` finds. The terminal, the API and the pages all show these as they are.
namespace torchgauge {

/// One metric's part in a change.
struct Shift {
  std::string id;  ///< Names its change too, which may come to have another shift's id.
  Metric metric;
  RunMark last_before;
  RunMark first;
  /// The run that the id and an acceptance are tied to, since `first` may move.
  std::string anchor;
  double before = 0;
  double initial = 0;  ///< The level that it stepped to.
  double after = 0;    ///< What later steps have left of that.
  double latest = 0;
  Direction direction = Direction::kNeither;
  bool confirmed = false;
  bool gradual = false;
  bool recovered = false;
  bool flips = false;
  std::optional<Acceptance> acceptance;

  [[nodiscard]] double ratio() const { return after / before; }
  [[nodiscard]] double size() const;
  /// It is for the worse, and has neither gone nor been accepted.
  [[nodiscard]] bool is_unsettled() const {
    return direction == Direction::kRegression && !recovered && !flips && !acceptance;
  }
};

/// What a change asks of its reader.
enum class Standing : std::uint8_t { kOpen, kSuspected, kImproved, kSettled };
constexpr std::array<std::string_view, 4> names_of(Standing) {
  return {"open", "suspected", "improved", "settled"};
}

Standing standing_of(const Shift& shift);

/// The metrics of one series that moved together.
struct Change {
  std::string id;
  const Track* track = nullptr;
  std::vector<Shift> shifts;                ///< At least one. The first decides the standing.
  std::vector<EnvironmentChange> hardware;  ///< What changed with it, such as the threads.
  Standing standing = Standing::kSuspected;

  [[nodiscard]] const Shift& lead() const { return shifts.front(); }
  [[nodiscard]] double size() const { return lead().size(); }
  [[nodiscard]] bool fails_gate() const { return standing == Standing::kOpen; }
};

/// Notes all of these changes as intended, or none.
void accept_changes(Store& store, std::span<const Change* const> changes,
                    const std::string& reason);
/// Takes back their acceptances, and returns the changes that had one.
std::vector<const Change*> withdraw_changes(Store& store, std::span<const Change* const> changes);

/// The verdict of `regressions`.
struct Gate {
  std::string branch;
  std::size_t runs = 0;  ///< On that branch.
  std::size_t series = 0;
  std::size_t judged = 0;               ///< Of those series.
  std::optional<std::string> obstacle;  ///< Why it judged none, unless it is too early to.
  std::vector<std::string> misdated;    ///< The ids of the runs that it disregards.
  std::vector<const Change*> changes;   ///< Those that fail it come first, and then the newest.

  [[nodiscard]] bool passes() const {
    return !obstacle && std::ranges::none_of(changes, &Change::fails_gate);
  }
};

}  // namespace torchgauge
