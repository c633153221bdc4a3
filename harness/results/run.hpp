#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "harness/results/result.hpp"

namespace torchgauge {

struct Machine {
  std::string name;
  std::string cpu;
  std::int64_t cores = 0;
  std::int64_t memory_bytes = 0;
  std::string os;
  JSON_OPTIONAL_FIELDS(name, cpu, cores, memory_bytes, os)
};

/// A runner that was killed leaves its run as `running`.
enum class RunState : std::uint8_t { kRunning, kFinished, kInterrupted };
constexpr std::array<std::string_view, 3> names_of(RunState) {
  return {"running", "finished", "interrupted"};
}

struct AwaitedShard {
  std::int64_t index = 0;     ///< From 1.
  std::vector<Series> cases;  ///< Without what their machine would fill in.
  JSON_FIELDS(index, cases)
};

struct Shards {
  std::int64_t count = 0;
  std::string plan;  ///< A digest of all the cases, which every shard must agree on.
  std::vector<AwaitedShard> awaited;

  [[nodiscard]] bool awaits(std::int64_t index) const;
  JSON_FIELDS(count, plan, awaited)
};

struct RunInfo {
  std::string id;
  std::string started_at;
  std::optional<std::string> finished_at;
  RunState state = RunState::kRunning;
  std::string commit;
  std::string branch;
  std::string command;
  Machine machine;
  std::map<std::string, std::string> versions;
  /// The environment variables that move numbers. Absent where they were not recorded.
  std::optional<std::map<std::string, std::string>> variables;
  std::optional<Shards> shards;

  /// It ran to its end, and so did each of its shards.
  [[nodiscard]] bool is_finished() const;
  /// Those of the shards that have not reported.
  [[nodiscard]] std::vector<Series> awaited_cases() const;
  TORCHGAUGE_FIELDS(id, started_at, finished_at, state, commit, branch, command, machine, versions,
                    variables, shards)
};

struct Run {
  RunInfo info;
  std::vector<Result> results;
  std::vector<Series> missing;   ///< Planned cases that have not ended.
  std::vector<Result> replaced;  ///< Earlier attempts, of shards that were run again.

  /// The missing ones, and those of the results.
  [[nodiscard]] std::vector<Series> cases() const;
  /// Null unless it is a run of `ab`.
  [[nodiscard]] const AbOutcome* first_ab() const;
};

/// A run's cases, counted so that a skip is never a pass.
struct Tally {
  int passed = 0;
  int known_failing = 0;
  int newly_failing = 0;
  int skipped = 0;
  int missing = 0;

  void add(Status status, std::optional<Verdict> verdict);
  Tally& operator+=(const Tally& other);
  [[nodiscard]] int judged() const { return passed + known_failing + newly_failing; }
  JSON_FIELDS(passed, known_failing, newly_failing, skipped, missing)
};

/// What became of a run's results when it was merged into a store.
struct Merged {
  std::string id;
  std::string started_at;
  int added = 0;
  int known = 0;        ///< Stored already, and the same.
  int replaced = 0;     ///< Took the place of an earlier attempt.
  int passed_over = 0;  ///< Of an attempt that a later one has replaced.
  JSON_FIELDS(id, started_at, added, known, replaced, passed_over)
};

Tally tally(const Run& run);

/// Without what the machine that runs it fills in.
Series on_any_hardware(Series series);

const std::string& machine_of(const Result& result, const RunInfo& run);

bool fails_gate(const Result& result);

/// Whether the run should end in exit code 0. It must have judged a case, unless it is one shard of
/// several.
bool passes_gate(const Run& run);

}  // namespace torchgauge
