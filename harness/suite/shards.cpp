#include "harness/suite/shards.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "harness/base/digest.hpp"
#include "harness/suite/run_cost.hpp"

namespace torchgauge {
namespace {

using Parts = std::vector<std::vector<Case>>;

/// Workloads that go into one shard, by their numbers.
struct Lot {
  std::vector<std::size_t> workloads;
  std::int64_t milliseconds = 0;  ///< Whole, so that every machine ranks the lots alike.
};

/// Without the settings that may differ from shard to shard.
std::int64_t milliseconds_of(std::span<const Case> workload) {
  constexpr double kLongest = 1e12;
  std::vector<Case> cases(workload.begin(), workload.end());
  for (Case& spec : cases) {
    spec.series.threads = 0;
    spec.budget = {.max_time = Seconds(15), .min_launches = 4};
    spec.measures = {};
  }
  return std::llround(std::min(1000 * expected_cost(cases).time().count(), kLongest));
}

/// A lot for each model, or for each workload of a model that is more than a shard's share.
std::vector<Lot> lots_of(std::span<const std::span<const Case>> workloads, std::size_t count) {
  std::vector<std::int64_t> times;
  std::map<std::string, std::int64_t> model_times;
  std::int64_t total = 0;
  for (const std::span<const Case> workload : workloads) {
    times.push_back(milliseconds_of(workload));
    model_times[workload.front().series.model] += times.back();
    total += times.back();
  }
  const std::int64_t share =
      std::max(total / static_cast<std::int64_t>(count), std::ranges::max(times));
  std::vector<Lot> lots;
  std::map<std::string, std::size_t> whole_models;
  for (std::size_t number = 0; number < workloads.size(); ++number) {
    const std::string& model = workloads[number].front().series.model;
    const std::size_t place = model_times[model] > share
                                  ? lots.size()
                                  : whole_models.try_emplace(model, lots.size()).first->second;
    Lot& lot = place == lots.size() ? lots.emplace_back() : lots[place];
    lot.workloads.push_back(number);
    lot.milliseconds += times[number];
  }
  return lots;
}

/// The longest lot first, each into the shard that has the least so far.
Parts split_by_time(std::span<const Case> cases, std::size_t count) {
  Parts parts(count);
  const std::vector<std::span<const Case>> workloads = workloads_of(cases);
  if (workloads.empty()) return parts;
  std::vector<Lot> lots = lots_of(workloads, count);
  std::ranges::stable_sort(lots, std::greater(), &Lot::milliseconds);
  std::vector<std::int64_t> loads(count);
  std::vector<std::size_t> shard_of(workloads.size());
  for (const Lot& lot : lots) {
    const auto least = std::ranges::min_element(loads);
    *least += lot.milliseconds;
    for (const std::size_t number : lot.workloads) shard_of[number] = least - loads.begin();
  }
  for (std::size_t number = 0; number < workloads.size(); ++number)
    std::ranges::copy(workloads[number], std::back_inserter(parts[shard_of[number]]));
  return parts;
}

Parts split_by_names(std::span<const Case> cases, std::size_t count) {
  std::set<std::string> names;
  for (const Case& spec : cases) names.insert(spec.series.model);
  const std::size_t each = names.size() / count;
  Parts parts(count);
  for (const Case& spec : cases) {
    const std::size_t place = std::distance(names.begin(), names.find(spec.series.model));
    parts[each == 0 ? count - 1 : std::min(place / each, count - 1)].push_back(spec);
  }
  return parts;
}

std::string plan_of(const Parts& parts) {
  Json plan;
  for (const std::vector<Case>& part : parts) {
    Json& cases = plan.emplace_back();
    for (const Case& spec : part)
      cases.push_back(
          {label(spec.series), spec.series.baseline, spec.series.options, spec.series.config});
  }
  return digest(dump_json(plan)).substr(0, 12);
}

}  // namespace

ShardChoice parse_shard(const std::string& text) {
  const std::vector<std::string> parts = split(text, '/');
  const ShardChoice choice{.index = parse_integer(trim(parts.front())).value_or(0),
                           .count = parse_integer(trim(parts.back())).value_or(0)};
  if (parts.size() != 2 || choice.index < 1 || choice.index > choice.count ||
      choice.count > kMaxShards)
    throw InputError("--shard: \"{}\" is not I/N, with I from 1 to N and N at most {}, as in 1/4",
                     text, kMaxShards);
  return choice;
}

Shards take_shard(std::vector<Case>& cases, const ShardChoice& choice) {
  Parts parts = (choice.as_pytorch ? split_by_names : split_by_time)(cases, choice.count);
  Shards shards{.count = choice.count, .plan = plan_of(parts)};
  for (std::int64_t index = 1; index <= choice.count; ++index) {
    if (index == choice.index) continue;
    AwaitedShard& other = shards.awaited.emplace_back(AwaitedShard{.index = index});
    for (const Case& spec : parts[index - 1]) other.cases.push_back(spec.series);
  }
  cases = std::move(parts[choice.index - 1]);
  return shards;
}

bool is_plan_of(const Shards& shards, const std::vector<Case>& cases) {
  return shards.count >= 1 && shards.count <= kMaxShards &&
         (shards.plan == plan_of(split_by_time(cases, shards.count)) ||
          shards.plan == plan_of(split_by_names(cases, shards.count)));
}

void keep_unfinished(std::vector<Case>& cases, const Run& run) {
  const std::vector<Series> awaited = run.info.awaited_cases();
  std::erase_if(cases, [&](const Case& spec) {
    const auto is_like = [wanted = on_any_hardware(spec.series)](const Series& other) {
      return on_any_hardware(other) == wanted;
    };
    if (std::ranges::any_of(run.results, is_like, &Result::series)) return true;
    if (std::ranges::count(run.missing, spec.series) > 0) return false;
    // An awaited shard's cases were never placed, so any hardware may take them.
    if (std::ranges::count_if(run.missing, is_like) > std::ranges::count_if(awaited, is_like)) {
      throw InputError(
          "run \"{}\" began \"{}\" on another processor, GPU or count of threads; resume it there",
          run.info.id, label(spec.series));
    }
    if (awaited.empty())
      throw InputError("run \"{}\" has no case \"{}\"; its suite or flags have changed",
                       run.info.id, label(spec.series));
    return false;
  });
}

}  // namespace torchgauge
