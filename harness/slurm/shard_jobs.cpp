#include "harness/slurm/shard_jobs.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <iostream>

#include "harness/base/files.hpp"
#include "harness/report/report.hpp"
#include "harness/results/run_documents.hpp"
#include "harness/slurm/job_array.hpp"

namespace torchgauge {
namespace {

constexpr std::size_t kMaxShardBytes = std::size_t{1} << 30;

}  // namespace

fs::path ShardJobs::file(std::int64_t index, std::string_view extension) const {
  return folder / fmt::format("shard-{}{}", index, extension);
}

bool ShardJobs::has_begun() const {
  for (std::int64_t index = 1; index <= count; ++index) {
    if (fs::exists(file(index, ".json"))) return true;
  }
  return false;
}

std::string ShardJobs::script() const {
  std::vector<std::string> words = command;
  words.push_back("--run-id=" + run_id);
  std::ranges::transform(words, words.begin(), shell_quote);
  return fmt::format(R"(#!/bin/bash
#SBATCH --job-name=torchgauge
#SBATCH --exclusive
shard=$SLURM_ARRAY_TASK_ID
cd {} && store=$(mktemp -d) || exit
trap 'rm -rf "$store"' EXIT
# At the time limit, the shard still writes what it has.
trap : TERM
{} --shard="$shard/{}" --db="$store/shard.db" --format=json >{}/"shard-$shard.json"
)",
                     shell_quote(fs::current_path().string()), fmt::join(words, " "), count,
                     shell_quote(folder.string()));
}

bool ShardJobs::gather(std::int64_t index, Store& store) const {
  const std::string path = file(index, ".json");
  const Run run = read_run_document(
      {.place = path, .value = parse_json(read_text(path, kMaxShardBytes), path)});
  if (run.info.id != run_id || !run.info.shards || run.info.shards->count != count)
    throw InputError("{}: is no shard of this run", path);
  store.merge({&run, 1});
  return run.info.state == RunState::kFinished;
}

void ShardJobs::gather_ended(std::int64_t index, Store& store) const {
  std::string outcome;
  try {
    outcome = gather(index, store) ? "finished" : "was stopped before its end";
  } catch (const InputError& error) {
    std::error_code absent;
    const bool has_written = fs::file_size(file(index, ".json"), absent) > 0 && !absent;
    outcome =
        fmt::format("is missing{}; see {}", has_written ? fmt::format(": {}", error.what()) : "",
                    file(index, ".log").string());
  }
  std::cerr << fmt::format("shard {}/{} {}\n", index, count, printable(outcome));
}

void ShardJobs::run(Store& store) const {
  std::set<std::int64_t> tasks;
  for (std::int64_t index = 1; index <= count; ++index) {
    try {
      if (!gather(index, store)) tasks.insert(index);
    } catch (const InputError&) {
      tasks.insert(index);
    }
  }
  if (tasks.empty()) return;

  // sbatch reads % in this name as a pattern.
  std::vector<std::string> options{
      fmt::format("--output={}/shard-%a.log", fmt::join(split(folder.string(), '%'), "%%"))};
  options.insert(options.end(), sbatch_options.begin(), sbatch_options.end());
  JobArray jobs = [&] {
    // sbatch takes a copy. No other is left, since the command may hold a password.
    const TemporaryFolder staging(folder);
    write_atomically(staging.path() / "shard.sh", script());
    return JobArray(staging.path() / "shard.sh", tasks, options);
  }();
  std::cerr << fmt::format("submitted {} as job {}, with logs in {}\n",
                           counted(tasks.size(), "shard"), jobs.id(), folder.string());
  while (!jobs.unfinished().empty()) {
    for (const std::int64_t index : jobs.await_some()) gather_ended(index, store);
  }
}

}  // namespace torchgauge
