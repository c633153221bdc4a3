#include "harness/slurm/job_array.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <iostream>
#include <thread>

#include "harness/base/error.hpp"
#include "harness/base/text.hpp"
#include "harness/process/interrupt.hpp"
#include "harness/process/run_command.hpp"

namespace torchgauge {
namespace {

void wait_for(Seconds time) {
  for (const Stopwatch waited; waited.elapsed() < time;) {
    throw_if_interrupted();
    std::this_thread::sleep_for(Seconds(0.1));
  }
}

}  // namespace

JobArray::JobArray(const fs::path& script, const std::set<std::int64_t>& tasks,
                   const std::vector<std::string>& options) {
  Command submit{
      .arguments = {"sbatch", "--parsable", fmt::format("--array={}", fmt::join(tasks, ","))},
      // It hands its environment on to the jobs, which fetch models but push nothing.
      .gets_hub_token = true};
  submit.arguments.insert(submit.arguments.end(), options.begin(), options.end());
  submit.arguments.push_back(script);
  const std::vector<std::string> lines = run_command(submit);
  // A cluster's name may follow the id.
  const std::vector<std::string> job =
      split(lines.empty() ? std::string_view() : trim(lines.back()), ';');
  id_ = job.front();
  if (job.size() > 1) cluster_ = job[1];
  if (!parse_integer(id_))
    throw EnvironmentError("sbatch named no job; it printed \"{}\"", fmt::join(lines, " "));
  unfinished_ = tasks;
}

JobArray::~JobArray() {
  if (unfinished_.empty()) return;
  try {
    // run_command would give up at once after Ctrl-C.
    Process({.arguments = on_cluster({"scancel", id_})}).close(Seconds(30));
  } catch (const std::exception& error) {
    std::cerr << "could not cancel job " << id_ << ": " << error.what() << "\n";
  }
}

std::vector<std::string> JobArray::on_cluster(std::vector<std::string> words) const {
  if (!cluster_.empty()) words.insert(words.begin() + 1, "--clusters=" + cluster_);
  return words;
}

std::set<std::int64_t> JobArray::queued() const {
  std::set<std::int64_t> tasks;
  // Asking for the job by its id would be an error once Slurm has forgotten it.
  for (const std::string& line :
       run_command({.arguments = on_cluster(
                        {"squeue", "--me", "--all", "--noheader", "--array", "--format=%F %K"})})) {
    const std::vector<std::string> words = split(trim(line), ' ');
    if (const auto task = parse_integer(words.back()); task && words.front() == id_)
      tasks.insert(*task);
  }
  return tasks;
}

std::set<std::int64_t> JobArray::await_some() {
  constexpr Seconds kLongestPause{30};
  // A controller that restarts is away for a while, and its jobs go on.
  constexpr Seconds kLongestOutage{1800};
  Stopwatch since_answer;
  for (Seconds pause{1};; pause = std::min(pause * 1.2, kLongestPause)) {
    wait_for(pause);
    std::set<std::int64_t> left;
    try {
      left = queued();
    } catch (const EnvironmentError& error) {
      if (since_answer.elapsed() > kLongestOutage) throw;
      std::cerr << "warning: " << printable(error.what()) << "\n";
      continue;
    }
    since_answer = {};
    std::set<std::int64_t> ended = unfinished_;
    std::erase_if(ended, [&](std::int64_t task) { return left.contains(task); });
    std::erase_if(unfinished_, [&](std::int64_t task) { return ended.contains(task); });
    if (!ended.empty()) return ended;
  }
}

}  // namespace torchgauge
