#include "harness/results/run.hpp"

#include <algorithm>

namespace torchgauge {

bool Shards::awaits(std::int64_t index) const {
  return std::ranges::count(awaited, index, &AwaitedShard::index) > 0;
}

bool RunInfo::is_finished() const {
  return state == RunState::kFinished && awaited_cases().empty();
}

std::vector<Series> RunInfo::awaited_cases() const {
  std::vector<Series> cases;
  if (!shards) return cases;
  for (const AwaitedShard& shard : shards->awaited)
    cases.insert(cases.end(), shard.cases.begin(), shard.cases.end());
  return cases;
}

std::vector<Series> Run::cases() const {
  std::vector<Series> all = missing;
  for (const Result& result : results) all.push_back(result.series);
  return all;
}

const AbOutcome* Run::first_ab() const {
  if (results.empty()) return nullptr;
  const std::optional<AbOutcome>& ab = results.front().ab;
  return ab ? &*ab : nullptr;
}

Series on_any_hardware(Series series) {
  series.device_name.clear();
  series.threads = 0;
  return series;
}

const std::string& machine_of(const Result& result, const RunInfo& run) {
  return result.machine ? *result.machine : run.machine.name;
}

void Tally::add(Status status, std::optional<Verdict> verdict) {
  // Right logits fail too, with more graph breaks than expected.
  if (status == Status::kPass && verdict != Verdict::kFail) {
    ++passed;
  } else if (status == Status::kSkipped) {
    ++skipped;
  } else if (verdict && !fails_gate(*verdict)) {
    ++known_failing;
  } else {
    ++newly_failing;
  }
}

Tally& Tally::operator+=(const Tally& other) {
  for (const auto count : {&Tally::passed, &Tally::known_failing, &Tally::newly_failing,
                           &Tally::skipped, &Tally::missing})
    this->*count += other.*count;
  return *this;
}

Tally tally(const Run& run) {
  Tally counts{.missing = static_cast<int>(run.missing.size())};
  for (const Result& result : run.results) counts.add(result.status, result.verdict);
  return counts;
}

bool fails_gate(const Result& result) {
  Tally one;
  one.add(result.status, result.verdict);
  return one.newly_failing > 0 || (result.verdict && fails_gate(*result.verdict));
}

bool passes_gate(const Run& run) {
  const bool is_one_shard = run.info.shards && !run.info.shards->awaited.empty();
  return run.missing.empty() && (tally(run).judged() > 0 || is_one_shard) &&
         std::ranges::none_of(run.results, [](const Result& one) { return fails_gate(one); });
}

}  // namespace torchgauge
