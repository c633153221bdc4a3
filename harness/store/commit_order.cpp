#include "harness/store/commit_order.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <set>
#include <tuple>
#include <unordered_map>

#include "harness/base/dates.hpp"

namespace torchgauge {
namespace {

bool names_a_commit(const RunInfo& run) {
  return !run.commit.empty() && run.commit != kUnknownWord;
}

/// So many runs at one old commit, for so long and with no other between, mean a rollback.
bool is_a_rollback(std::span<const RunSummary* const> streak) {
  constexpr std::size_t kFewestRuns = 5;
  constexpr double kFewestDays = 14;
  if (streak.size() < kFewestRuns) return false;
  const auto first = seconds_at(streak.front()->info.started_at);
  const auto last = seconds_at(streak.back()->info.started_at);
  return first && last && *last - *first >= kFewestDays * kSecondsInDay;
}

}  // namespace

void rank_runs(std::span<RunSummary* const> runs) {
  using Name = std::string_view;
  std::map<std::tuple<Name, Name, Name>, std::size_t> first_on_machine;
  std::set<std::pair<Name, Name>> seen;
  std::map<Name, Name> newest;  // By branch.
  for (std::size_t rank = 0; RunSummary* run : runs) {
    const RunInfo& info = run->info;
    run->rank = run->commit_rank = rank++;
    run->revisits = false;
    if (run->misdated || !names_a_commit(info)) continue;
    // Machines may follow different lines of PyTorch, such as its releases and its nightlies.
    run->commit_rank =
        first_on_machine.try_emplace({info.commit, info.branch, info.machine.name}, run->rank)
            .first->second;
    if (seen.emplace(info.commit, info.branch).second) newest[info.branch] = info.commit;
    run->revisits = newest[info.branch] != info.commit;
  }
}

std::vector<std::size_t> places_of(std::span<const RunSummary* const> runs) {
  struct Commit {
    std::size_t since = 0;
    std::size_t until = 0;  ///< The rank of its last run as the tip.
  };
  std::unordered_map<std::string_view, Commit> commits;
  std::vector<std::size_t> places(runs.size());
  std::size_t tip_since = 0;
  for (std::size_t i = 0, streak = 0; i < runs.size(); ++i) {
    const RunSummary& run = *runs[i];
    places[i] = run.rank;
    if (run.info.commit != runs[streak]->info.commit) streak = i;
    if (!names_a_commit(run.info)) continue;
    Commit& commit = commits.try_emplace(run.info.commit, Commit{run.commit_rank, run.commit_rank})
                         .first->second;
    if (commit.since < tip_since && is_a_rollback(runs.first(i + 1).subspan(streak))) {
      commit.since = runs[streak]->rank;
      for (std::size_t j = streak; j < i; ++j) places[j] = runs[j]->rank;
    }
    if (commit.since >= tip_since) {
      tip_since = commit.since;
      commit.until = run.rank;
    }
    places[i] = commit.until;
  }
  return places;
}

std::vector<std::size_t> sorted_by(std::span<const std::size_t> places) {
  std::vector<std::size_t> order(places.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](std::size_t i) { return places[i]; });
  return order;
}

}  // namespace torchgauge
