#include "harness/environment/disturbance.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace torchgauge {
namespace {

/// Waking a suspended worker and moving it to its core makes its threads wait up to this long.
constexpr Seconds kWaking{0.003};
constexpr Seconds kUsualWaking{0.001};
/// Stolen time is counted in ticks, so one of them may have begun before the sample.
constexpr Seconds kOneTick{0.01};

/// The longest wait among the threads that did the work. They wait for one another, so that holds
/// them all up. An idle helper's wait holds up nobody.
Seconds longest_wait(const SchedulerTotals& before, const SchedulerTotals& after) {
  constexpr double kWorkingShare = 0.2;
  std::vector<SchedulerTotals::Thread> threads;
  Seconds busiest{};
  for (const auto& [id, now] : after.threads) {
    const auto known = before.threads.find(id);
    const auto then = known == before.threads.end() ? SchedulerTotals::Thread{} : known->second;
    threads.push_back({.ran = now.ran - then.ran, .waited = now.waited - then.waited});
    busiest = std::max(busiest, threads.back().ran);
  }
  Seconds longest{};
  for (const auto& [ran, waited] : threads) {
    if (ran >= kWorkingShare * busiest) longest = std::max(longest, waited);
  }
  return longest;
}

}  // namespace

void Delays::add(const SchedulerTotals& before, const SchedulerTotals& after, Seconds length) {
  ++stretches;
  elapsed += length;
  throttled += after.throttled - before.throttled;
  waited += longest_wait(before, after);
  stolen += after.stolen - before.stolen;
  busy += after.busy - before.busy;
  was_suspended |= after.suspensions != before.suspensions;
}

Disturbance Delays::largest() const {
  if (was_suspended) return {.share = 1, .cause = "the run was suspended"};
  if (elapsed <= Seconds(0)) return {};
  const Seconds waking = kWaking + (stretches - 1) * kUsualWaking;
  const auto lost = [](double share, std::string_view how) {
    const double kept = std::clamp(share, 0.0, 1.0);
    return Disturbance{.share = kept,
                       .cause = fmt::format("{} for {:.0f}% of the time", how, 100 * kept)};
  };
  // A quota makes threads wait too, so it comes first.
  const std::array found{lost(throttled / elapsed, "a control group's CPU quota stopped it"),
                         lost((waited - waking) / elapsed, "other work kept it from a core"),
                         lost((stolen - kOneTick) / std::max(elapsed, busy + stolen),
                              "the virtual machine's host took its cores")};
  const Disturbance& most = *std::ranges::max_element(found, {}, &Disturbance::share);
  return found.front().share > most.share / 2
             ? Disturbance{.share = most.share, .cause = found.front().cause}
             : most;
}

bool DisturbanceLog::is_worth_retaking(const Disturbance& least, int attempts,
                                       Seconds spent) const {
  // Enough to outlast a burst of other work, however short a sample is.
  constexpr int kLeastAttempts = 3;
  constexpr Seconds kLeastPatience{3};
  // After this many it is no burst, and trying again only costs time.
  constexpr int kHopeless = 2;
  return !tolerates(least) && !lasting_cause_ && disturbed_in_a_row_ < kHopeless &&
         (attempts < kLeastAttempts || spent < kLeastPatience);
}

void DisturbanceLog::keep(int launch, Disturbance disturbance, int attempts) {
  disturbed_in_a_row_ = tolerates(disturbance) ? 0 : disturbed_in_a_row_ + 1;
  retaken_ += attempts - 1;
  kept_[launch].push_back(std::move(disturbance));
}

void DisturbanceLog::spoil(int launch, const std::string& cause) {
  std::ranges::fill(kept_[launch], Disturbance{.share = 1, .cause = cause});
}

void DisturbanceLog::retake(int launch) {
  retaken_ += static_cast<int>(kept_[launch].size());
  kept_.erase(launch);
}

std::optional<std::string> DisturbanceLog::cause() const {
  if (lasting_cause_ && !tolerates({.share = 1})) return lasting_cause_;
  double total = 0;
  double launches = 0;
  Disturbance worst;
  for (auto [launch, samples] : kept_) {
    if (samples.empty()) continue;
    std::ranges::sort(samples, {}, &Disturbance::share);
    const Disturbance& upper = samples[samples.size() / 2];
    total += (samples[(samples.size() - 1) / 2].share + upper.share) / 2;
    ++launches;
    if (upper.share > worst.share) worst = upper;
  }
  return total > limit_ * launches ? std::optional(worst.cause) : std::nullopt;
}

}  // namespace torchgauge
