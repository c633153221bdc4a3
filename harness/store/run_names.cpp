#include "harness/store/run_names.hpp"

#include <ranges>

#include "harness/results/run_dates.hpp"
#include "harness/store/commit_order.hpp"

namespace torchgauge {

std::vector<RunNames::Listed> RunNames::runs_of(const std::string& branch) {
  const PossibleDates possible = PossibleDates::now();
  std::vector<RunSummary> runs;
  for (Statement row = store_.database_.query(
           "SELECT key, id, started_at, commit_id, machine FROM runs WHERE branch = ? AND "
           "(started_at = '' OR started_at BETWEEN ? AND ?) ORDER BY started_at, key",
           branch, possible.first, possible.last);
       row.next();) {
    runs.push_back({.key = row.integer(0),
                    .info = {.id = row.text(1),
                             .started_at = row.text(2),
                             .commit = row.text(3),
                             .machine = {.name = row.text(4)}}});
  }
  std::vector<RunSummary*> all;
  std::map<std::string_view, std::vector<const RunSummary*>> by_machine;
  for (RunSummary& run : runs) {
    all.push_back(&run);
    by_machine[run.info.machine.name].push_back(&run);
  }
  rank_runs(all);
  std::vector<std::size_t> places(runs.size());
  for (const auto& [machine, own] : by_machine) {
    for (std::size_t i = 0; const std::size_t place : places_of(own))
      places[own[i++]->rank] = place;
  }
  std::vector<Listed> listed;
  listed.reserve(runs.size());
  for (const std::size_t rank : sorted_by(places))
    listed.push_back({.summary = std::move(runs[rank]), .left_behind = places[rank] != rank});
  return listed;
}

std::optional<std::string> RunNames::find_latest() {
  Statement row = store_.database_.query(
      "SELECT id FROM runs ORDER BY started_at > ?, started_at DESC, key DESC LIMIT 1",
      PossibleDates::now().last);
  return row.next() ? std::optional(row.text(0)) : std::nullopt;
}

std::optional<std::string> RunNames::first_finished(std::span<const std::string> ids) {
  const auto found = std::ranges::find_if(ids, [&](const std::string& id) {
    return among_ == Among::kAll || store_.find_info(id).value_or(RunInfo{}).is_finished();
  });
  return found == ids.end() ? std::nullopt : std::optional(*found);
}

std::optional<std::string> RunNames::find_tip(const std::string& branch, const RunInfo* other) {
  const std::vector<Listed> runs = runs_of(branch);
  if (runs.empty()) return std::nullopt;
  std::vector<const Listed*> wanted;
  wanted.reserve(runs.size());
  for (const Listed& run : runs | std::views::reverse) wanted.push_back(&run);
  std::ranges::stable_sort(wanted, {}, [&](const Listed* run) {
    const RunInfo& info = run->summary.info;
    return std::tuple(other != nullptr && info.id == other->id,
                      other != nullptr && info.machine.name != other->machine.name,
                      run->left_behind);
  });
  std::vector<std::string> ids(wanted.size());
  std::ranges::transform(wanted, ids.begin(),
                         [](const Listed* run) { return run->summary.info.id; });
  std::optional<std::string> id = first_finished(ids);
  if (!id) {
    throw NotFound("the branch \"{}\" has no finished run; name its newest by the id \"{}\"",
                   branch, ids.front());
  }
  if (id != ids.front()) passed_over_.push_back(ids.front());
  return id;
}

std::optional<std::string> RunNames::find_commit(const std::string& name) {
  constexpr std::int64_t kShortestHash = 4;
  // Either may be the abbreviation.
  Statement row = store_.database_.query(
      "SELECT DISTINCT commit_id FROM runs WHERE commit_id = ?1 OR (min(length(commit_id), "
      "length(?1)) >= ?2 AND instr(lower(commit_id), lower(?1)) = 1) OR (length(commit_id) >= 7 "
      "AND "
      "length(?1) = 40 AND instr(lower(?1), lower(commit_id)) = 1) ORDER BY commit_id != ?1",
      name, kShortestHash);
  if (!row.next()) return std::nullopt;
  std::string commit = row.text(0);
  if (commit != name && row.next()) {
    throw NotFound("\"{}\" starts the commits {} and {}; give more of it", name, commit,
                   row.text(0));
  }
  return commit;
}

std::optional<std::string> RunNames::find_at_commit(const std::string& commit,
                                                    const RunInfo* other) {
  std::vector<std::string> ids;
  for (Statement row = store_.database_.query(
           "SELECT id FROM runs WHERE commit_id = ? ORDER BY id IS ?, started_at > ?, machine IS "
           "NOT ?, started_at DESC, key DESC",
           commit, other == nullptr ? std::nullopt : std::optional(other->id),
           PossibleDates::now().last,
           other == nullptr ? std::nullopt : std::optional(other->machine.name));
       row.next();)
    ids.push_back(row.text(0));
  return first_finished(ids).value_or(ids.at(0));
}

std::optional<std::string> RunNames::find_earlier(const std::string& id, std::int64_t steps) {
  const std::vector<Listed> runs = runs_of(store_.find_info(id).value_or(RunInfo{}).branch);
  const auto start =
      std::ranges::find(runs, id, [](const Listed& run) { return run.summary.info.id; });
  if (start == runs.end()) return std::nullopt;
  // A sharded run has the machine of whichever shard came first, and a machine may run several
  // suites.
  const std::function shares_a_series = [&](const RunSummary& run) {
    return store_.database_
        .integer(
            "SELECT 1 FROM results AS own JOIN results AS other USING (series) WHERE own.run = ? "
            "AND other.run = ?",
            start->summary.key, run.key)
        .has_value();
  };
  const std::function shares_the_machine = [&](const RunSummary& run) {
    return run.info.machine.name == start->summary.info.machine.name;
  };
  for (const auto& is_alike : {shares_a_series, shares_the_machine}) {
    std::int64_t left = steps;
    for (const Listed& run : std::span(runs.begin(), std::next(start)) | std::views::reverse) {
      if (is_alike(run.summary) && left-- == 0) return run.summary.info.id;
    }
  }
  return std::nullopt;
}

std::optional<std::string> RunNames::find_id(const std::string& name, const RunInfo* other) {
  if (name.empty() || name == "latest") return find_latest();
  if (store_.find_info(name)) return name;
  if (auto id = find_tip(name, other)) return id;
  if (const auto commit = find_commit(name)) return find_at_commit(*commit, other);

  const std::size_t tilde = name.rfind('~');
  if (tilde == std::string::npos) return std::nullopt;
  const std::int64_t steps =
      tilde + 1 == name.size() ? 1 : parse_integer(name.substr(tilde + 1)).value_or(-1);
  const auto start = steps >= 0 ? find_id(name.substr(0, tilde), nullptr) : std::nullopt;
  return start ? find_earlier(*start, steps) : std::nullopt;
}

std::string RunNames::id_of(const std::string& name, const RunInfo* other) {
  if (auto id = find_id(name, other)) return *id;
  const std::string file = store_.path().string();
  const std::optional<std::string> latest = find_latest();
  if (!latest) throw NotFound("{}: has no run yet; make one with `torchgauge run`", file);
  throw NotFound("{}: has no run \"{}\", nor such a branch or commit; the latest is \"{}\"", file,
                 name, *latest);
}

}  // namespace torchgauge
