#include "harness/history/twins.hpp"

#include <algorithm>

#include "harness/base/text.hpp"
#include "harness/history/cadence.hpp"
#include "harness/history/shifts.hpp"
#include "harness/stats/noise.hpp"

namespace torchgauge {
namespace {

/// The cores in a name that was made from the hardware, such as "x86_64-8c-985c5319".
std::optional<std::int64_t> cores_in(const std::string& machine) {
  constexpr std::size_t kDigestSize = 8;
  const std::vector<std::string> parts = split(machine, '-');
  if (parts.size() != 3 || !parts[1].ends_with('c') || parts[2].size() != kDigestSize)
    return std::nullopt;
  return parse_integer(parts[1].substr(0, parts[1].size() - 1));
}

/// A run describes only the machine of its first shard.
Machine machine_in(const Track& track, const RunSummary& run) {
  Machine machine = run.info.machine.name == track.machine ? run.info.machine : Machine{};
  if (machine.cores == 0) machine.cores = cores_in(track.machine).value_or(0);
  return machine;
}

/// Two labels that a user chose are two machines, unless one processor's cores were changed.
bool may_be_one_machine(const Track& old, const Track& now) {
  if (old.machine == now.machine || (cores_in(old.machine) && cores_in(now.machine))) return true;
  const Machine before = machine_in(old, *old.outcomes.back().run);
  const Machine after = machine_in(now, *now.outcomes.back().run);
  return !before.cpu.empty() && before.cpu == after.cpu && before.cores != after.cores;
}

/// How many of the track's runs came by the time of this one.
std::ptrdiff_t runs_until(const Track& track, const RunSummary* run) {
  return std::ranges::upper_bound(track.outcomes, run, precedes, &Outcome::run) -
         track.outcomes.begin();
}

/// Whether the other series only stood in, or was only tried, before this one went on after its
/// `earlier` runs. Its own history then judges it.
bool goes_on(const Track& track, std::size_t earlier, const Track& other) {
  if (earlier < kMinHistory) return false;
  const auto before = std::span(track.outcomes).first(earlier);
  const Cadence cadence = Cadence::of(before);
  return other.outcomes.size() - runs_until(other, before.back().run) <= kLongestDip ||
         (cadence.gap() && !cadence.is_overdue(time_of(other.outcomes.back().run)));
}

bool takes_over(const Track& now, const Track& old) {
  if (old.outcomes.size() < kMinHistory) return false;
  const RunSummary* last = old.outcomes.back().run;
  const std::ptrdiff_t earlier = runs_until(now, last);
  // Series that have run side by side are both meant. A single trial does not make them so.
  const RunSummary* lately = old.outcomes[old.outcomes.size() - kMinHistory].run;
  return earlier < std::ssize(now.outcomes) && earlier - runs_until(now, lately) < 2 &&
         may_be_one_machine(old, now) && !goes_on(now, earlier, old);
}

/// Those of the runs after this one. The places count from the first of them.
Points points_after(const Track& track, std::size_t column, const RunSummary* run,
                    std::vector<Step>& steps) {
  Points points = track.points(column);
  const std::ptrdiff_t earlier =
      std::ranges::find_if(points.runs,
                           [&](const RunSummary* next) { return precedes(run, next); }) -
      points.runs.begin();
  points.runs.erase(points.runs.begin(), points.runs.begin() + earlier);
  points.values.erase(points.values.begin(), points.values.begin() + earlier);
  points.places.erase(points.places.begin(), points.places.begin() + earlier);
  std::erase_if(steps, [&](const Step& step) { return std::cmp_less_equal(step.first, earlier); });
  for (Step& step : steps) step.first -= earlier;
  return points;
}

std::optional<PlacedShift> shift_across(const Track& old, const Track& now, std::size_t column,
                                        std::vector<Step> steps) {
  const Metric& metric = kHistoryMetrics[column];
  const Points before = old.points(column);
  const Points after = points_after(now, column, old.outcomes.back().run, steps);
  if (before.values.size() < kMinHistory || after.values.empty()) return std::nullopt;
  auto [step, is_clear] = step_across(before.values, after.values, steps, rule_of(metric));
  // Until the old series has missed its turn, this one may have been added beside it.
  if (Cadence::of(old.outcomes).is_awaited(time_of(now.outcomes.back().run)))
    step.confirmed = false;
  PlacedShift placed = shift_of(now, metric, after, step);
  placed.shift.last_before = RunMark::of(before.runs.back()->info);
  if (!is_clear) placed.shift.direction = Direction::kNeither;
  return placed;
}

}  // namespace

const Track* predecessor_of(const Track& track) {
  const Track* latest = nullptr;
  for (const Track* other : *track.alike) {
    if (other != &track && takes_over(track, *other) &&
        (latest == nullptr || precedes(latest->outcomes.back().run, other->outcomes.back().run)))
      latest = other;
  }
  return latest;
}

std::vector<Change> handover_to(const Track& track,
                                const std::map<std::size_t, std::vector<Step>>& steps) {
  const Track* old = predecessor_of(track);
  if (old == nullptr) return {};
  // Memory and speedups differ between devices for good reasons. The time is what must not grow.
  const bool has_latency = steps.contains(find_column(kLatency.name).value_or(0));
  std::vector<PlacedShift> shifts;
  for (const auto& [column, own] : steps) {
    const Metric& metric = kHistoryMetrics[column];
    if (!is_a_speed(metric) || (has_latency && metric.name == kSpeedup.name)) continue;
    if (auto shift = shift_across(*old, track, column, own)) shifts.push_back(*std::move(shift));
  }
  if (shifts.empty()) return {};
  const RunSummary& first = *shifts.front().first_run;
  std::vector<Change> changes = one_change_from(track, std::move(shifts));
  for (Change& change : changes)
    change.hardware = hardware_changes(*old, *old->outcomes.back().run, track, first);
  return changes;
}

std::vector<EnvironmentChange> hardware_changes(const Track& old, const RunSummary& old_run,
                                                const Track& now, const RunSummary& new_run) {
  std::vector<EnvironmentChange> changes;
  const auto add = [&](const char* name, const auto& before, const auto& after) {
    if (before != after)
      changes.push_back({name, fmt::format("{}", before), fmt::format("{}", after)});
  };
  add("threads", old.series.threads, now.series.threads);
  add("device_name", old.series.device_name, now.series.device_name);
  const std::int64_t old_cores = machine_in(old, old_run).cores;
  const std::int64_t new_cores = machine_in(now, new_run).cores;
  if (old_cores > 0 && new_cores > 0) add("cores", old_cores, new_cores);
  add("machine", old.machine, now.machine);
  return changes;
}

}  // namespace torchgauge
