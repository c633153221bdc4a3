// Writing runs: a case at a time as they are measured, or whole as they are imported.

#include <algorithm>

#include "harness/base/secrets.hpp"
#include "harness/results/run_dates.hpp"
#include "harness/results/run_json.hpp"
#include "harness/store/store.hpp"

namespace torchgauge {
namespace {

/// A time that is not known sorts before all others.
std::string sorted_time(const RunInfo& info) {
  return info.started_at == kUnknownWord ? "" : info.started_at;
}

void require_same(std::string_view what, const std::string& stored, const std::string& given,
                  const RunInfo& info) {
  if (stored == given) return;
  throw Conflict(
      "run \"{}\" is stored with {} \"{}\", and this one has \"{}\"; give it another --run-id",
      info.id, what, stored, given);
}

std::string describe_split(const RunInfo& info) {
  return info.shards ? fmt::format("{} of plan {}", info.shards->count, info.shards->plan) : "none";
}

std::string modified_files(const RunInfo& info) {
  const auto found = info.versions.find("torch_modified");
  return found == info.versions.end() ? "no file" : found->second;
}

std::size_t count_awaited(const RunInfo& info) {
  return info.shards ? info.shards->awaited.size() : 0;
}

/// Tells a shard's attempts apart. Shards that were merged elsewhere have the end of the last.
std::string attempt_time(const RunInfo& part) {
  return part.finished_at && *part.finished_at != kUnknownWord ? *part.finished_at
                                                               : sorted_time(part);
}

bool is_among(std::span<const Result> attempts, const Result& result) {
  return std::ranges::any_of(attempts, [&](const Result& other) {
    return other.status == result.status && other.series == result.series &&
           other.metrics == result.metrics;
  });
}

/// The stored run, now that another part of it has come.
RunInfo joined(RunInfo stored, const RunInfo& part) {
  require_same("commit", stored.commit, part.commit, part);
  require_same("branch", stored.branch, part.branch, part);
  require_same("shards", describe_split(stored), describe_split(part), part);
  // A run that recorded no variables did not look for modified files either.
  if (stored.variables && part.variables)
    require_same("torch modified in", modified_files(stored), modified_files(part), part);
  for (const auto& [name, version] : part.versions) {
    const std::string& first = stored.versions.emplace(name, version).first->second;
    if (name == "torch" || name == "torch_git" || name == "transformers")
      require_same(name, first, version, part);
  }
  if (stored.variables && part.variables)
    stored.variables->insert(part.variables->begin(), part.variables->end());
  const std::size_t awaited = count_awaited(stored);
  if (stored.shards && part.shards) {
    std::erase_if(stored.shards->awaited,
                  [&](const AwaitedShard& shard) { return !part.shards->awaits(shard.index); });
  }
  // A run's place in history moves only for a new shard, or when its date becomes known.
  if (count_awaited(stored) < awaited || stored.started_at == kUnknownWord)
    stored.started_at =
        std::min(stored.started_at, part.started_at);  // Digits come before letters.
  stored.finished_at = std::max(stored.finished_at, part.finished_at);
  return stored;
}

}  // namespace

const std::string& Store::identity_of(const Series& series) {
  const auto [entry, is_new] = identities_.try_emplace(series);
  if (is_new) entry->second = dump_json(series);
  return entry->second;
}

void Store::revise(std::int64_t run) {
  database_.execute("INSERT INTO revisions (stamp) VALUES (random())");
  database_.execute("UPDATE runs SET revision = (SELECT max(key) FROM revisions) WHERE key = ?",
                    run);
}

std::int64_t Store::series_key(const std::string& machine, const Series& series) {
  const std::string& identity = identity_of(series);
  if (const auto key = database_.integer(
          "SELECT key FROM series WHERE model = ? AND machine = ? AND identity = ?", series.model,
          machine, identity)) {
    return *key;
  }
  database_.execute("INSERT INTO series (model, machine, identity) VALUES (?, ?, ?)", series.model,
                    machine, identity);
  return database_.last_row_id();
}

Store::Row Store::row_of(std::int64_t run, const std::string& machine, const Series& series) {
  // A run has a case once, on whichever machine.
  Statement found = database_.query(
      "SELECT results.key, status IS NOT NULL FROM series CROSS JOIN results ON results.series = "
      "series.key AND run = ? WHERE model = ? AND identity = ?",
      run, series.model, identity_of(series));
  if (found.next()) return {.key = found.integer(0), .ended = found.integer(1) != 0};
  database_.execute("INSERT INTO results (run, series) VALUES (?, ?)", run,
                    series_key(machine, series));
  return {.key = database_.last_row_id(), .is_new = true};
}

std::optional<Store::Row> Store::row_on_any_hardware(std::int64_t run, const Series& series,
                                                     std::set<std::int64_t>& taken) {
  for (Statement found = database_.query(
           "SELECT results.key, status IS NOT NULL FROM series CROSS JOIN results ON "
           "results.series = series.key AND run = ?1 WHERE model = ?2 AND json_remove(identity, "
           "'$.device_name', '$.threads') = json_remove(?3, '$.device_name', '$.threads') "
           "ORDER BY identity != ?3, json_extract(identity, '$.threads') != ?4, results.key",
           run, series.model, identity_of(series), series.threads);
       found.next();) {
    if (taken.insert(found.integer(0)).second)
      return Row{.key = found.integer(0), .ended = found.integer(1) != 0};
  }
  return std::nullopt;
}

void Store::keep_attempt(std::int64_t run, Result result, const RunInfo& part,
                         const RunInfo& stored) {
  const std::string machine = machine_of(result, part);
  result.machine = machine == stored.machine.name ? std::nullopt : std::optional(machine);
  database_.execute("INSERT INTO attempts (run, result) VALUES (?, ?)", run, dump_json(result));
}

void Store::keep_attempts(std::int64_t run, const Run& part, const RunInfo& stored) {
  if (part.replaced.empty()) return;
  const std::vector<Result> kept = read_attempts(run);
  for (const Result& result : part.replaced) {
    if (!is_among(kept, result)) keep_attempt(run, result, part.info, stored);
  }
}

void Store::set_aside(std::int64_t run, const Row& row, const RunInfo& stored) {
  keep_attempt(run, read_result(row.key, stored), stored, stored);
  database_.execute("DELETE FROM metrics WHERE result = ?", row.key);
  database_.execute("DELETE FROM details WHERE result = ?", row.key);
  database_.execute(
      "UPDATE results SET status = NULL, verdict = NULL, compile_cache = NULL, disturbed = 0 "
      "WHERE key = ?",
      row.key);
}

void Store::write_result(const Row& row, const RunInfo& part, const Result& result) {
  database_.execute(
      "UPDATE results SET series = ?, status = ?, verdict = ?, compile_cache = ?, disturbed = ?, "
      "attempted_at = ? WHERE key = ?",
      series_key(machine_of(result, part), result.series), name_of(result.status),
      result.verdict ? std::optional(name_of(*result.verdict)) : std::nullopt,
      result.compile_cache ? std::optional(name_of(*result.compile_cache)) : std::nullopt,
      std::int64_t{result.disturbed ? 1 : 0},
      part.shards ? std::optional(attempt_time(part)) : std::nullopt, row.key);
  for (const auto& [name, estimate] : result.metrics.all()) {
    const auto& interval = estimate.interval;
    database_.execute("INSERT INTO metrics VALUES (?, ?, ?, ?, ?)", row.key, name, estimate.value,
                      interval ? std::optional(interval->low) : std::nullopt,
                      interval ? std::optional(interval->high) : std::nullopt);
  }

  const auto [summary, raw] = dump_outcome(result);
  database_.execute("INSERT INTO details VALUES (?, ?, ?)", row.key, summary, raw);
}

void Store::write_info(const RunInfo& info) {
  database_.execute(
      "INSERT INTO runs (id, started_at, commit_id, branch, machine, info) VALUES (?, ?, ?, ?, ?, "
      "?) "
      "ON CONFLICT (id) DO UPDATE SET started_at = excluded.started_at, info = excluded.info",
      info.id, sorted_time(info), info.commit, info.branch, info.machine.name,
      masked_document(dump_json(info)));
  revise(run_key(info.id));
}

std::int64_t Store::join(const RunInfo& part) {
  require_possible_dates(part);
  const std::optional<RunInfo> stored = find_info(part.id);
  const RunInfo both = stored ? joined(*stored, part) : part;
  if (!stored || Json(both) != Json(*stored)) write_info(both);
  return run_key(part.id);
}

void Store::settle(const RunInfo& part) {
  RunInfo info = joined(find_info(part.id).value_or(part), part);
  const bool is_whole = info.awaited_cases().empty() &&
                        !database_.integer("SELECT 1 FROM results WHERE run = ? AND status IS NULL",
                                           run_key(part.id));
  // One shard's end is not the run's.
  if (part.state != RunState::kFinished || is_whole || !info.shards) info.state = part.state;
  if (is_whole && info.shards) info.state = RunState::kFinished;
  write_info(info);
}

void Store::begin_run(const RunInfo& info, std::span<const Series> planned) {
  Transaction transaction(database_, Transaction::Kind::kWrite);
  if (const std::optional<RunInfo> stored = find_info(info.id)) {
    if (!stored->shards || !info.shards) {
      throw InputError("{}: already has a run \"{}\"; choose another --run-id, or --resume it",
                       path_.string(), info.id);
    }
    const bool repeats = count_awaited(joined(*stored, info)) == count_awaited(*stored);
    const std::int64_t run = run_key(info.id);
    std::set<std::int64_t> taken;
    for (const Series& series : repeats ? planned : std::span<const Series>()) {
      const std::optional<Row> row = row_on_any_hardware(run, series, taken);
      if (!row) continue;
      if (row->ended) set_aside(run, *row, *stored);
      database_.execute("UPDATE results SET series = ? WHERE key = ?",
                        series_key(info.machine.name, series), row->key);
    }
  }
  plan(info, planned);
  transaction.commit();
}

void Store::resume_run(const RunInfo& info, std::span<const Series> planned) {
  Transaction transaction(database_, Transaction::Kind::kWrite);
  plan(info, planned);
  transaction.commit();
}

void Store::plan(const RunInfo& info, std::span<const Series> planned) {
  const std::int64_t run = join(info);
  for (const Series& series : planned) row_of(run, info.machine.name, series);
  settle(info);
}

void Store::add_result(const RunInfo& run, const Result& result) {
  Transaction transaction(database_, Transaction::Kind::kWrite);
  const Row row = row_of(run_key(run.id), run.machine.name, result.series);
  if (row.ended || row.is_new) {
    throw Error("{}: run \"{}\" awaits no result for {}", path_.string(), run.id,
                label(result.series));
  }
  write_result(row, run, result);
  revise(run_key(run.id));
  transaction.commit();
}

void Store::end_run(const RunInfo& info) {
  Transaction transaction(database_, Transaction::Kind::kWrite);
  settle(info);
  transaction.commit();
}

bool Store::replace(std::int64_t run, const Row& row, const RunInfo& part, const RunInfo& stored,
                    const Result& result, std::span<const Result> attempts) {
  // Attempts may arrive in any order, and more than once.
  const auto is_there = [&](const char* comparison) {
    return database_
        .integer(
            fmt::format("SELECT 1 FROM results WHERE key = ? AND attempted_at {} ?", comparison),
            row.key, attempt_time(part))
        .has_value();
  };
  // A failure has no figures to tell its attempts apart, so it goes by its time alone.
  const bool was_replaced =
      is_among(attempts, result) && !(result.metrics.all().empty() && is_there("<"));
  if (was_replaced) return false;
  if (is_there(">")) {
    keep_attempt(run, result, part, stored);
    return false;
  }
  set_aside(run, row, stored);
  write_result(row, part, result);
  return true;
}

Merged Store::merge_one(const Run& run) {
  const RunInfo& info = run.info;
  Merged merged{.id = info.id, .started_at = info.started_at};
  const std::optional<RunInfo> stored = find_info(info.id);
  const RunInfo whole = stored.value_or(info);
  const std::int64_t key = join(info);
  const bool repeats_a_shard =
      stored && info.shards && count_awaited(*stored) == count_awaited(joined(*stored, info));
  std::set<std::int64_t> taken;
  const auto row_for = [&](const Series& series) {
    const std::optional<Row> like =
        repeats_a_shard ? row_on_any_hardware(key, series, taken) : std::nullopt;
    return like ? *like : row_of(key, info.machine.name, series);
  };
  const std::vector<Result> attempts = read_attempts(key);
  for (const Result& result : run.results) {
    const Row row = row_for(result.series);
    if (!row.ended) {
      write_result(row, info, result);
      ++merged.added;
    } else if (has_outcome(row.key, result)) {
      ++merged.known;
    } else if (info.shards) {
      ++(replace(key, row, info, whole, result, attempts) ? merged.replaced : merged.passed_over);
    } else {
      throw Conflict(
          "run \"{}\" is stored with another result for {}; give this one another --run-id",
          info.id, label(result.series));
    }
  }
  keep_attempts(key, run, whole);
  const std::vector<Series> awaited = info.awaited_cases();
  for (const Series& series : run.missing) {
    if (std::ranges::count(awaited, series) == 0 && row_for(series).is_new) revise(key);
  }
  const bool ends_it =
      stored && stored->state == RunState::kRunning && info.state != RunState::kRunning;
  if (ends_it || (stored ? merged.added + merged.replaced > 0 : info.shards.has_value()))
    settle(info);
  return merged;
}

std::vector<Merged> Store::merge(std::span<const Run> runs) {
  return merge_all([&](const AddRun& add) { std::ranges::for_each(runs, add); });
}

std::vector<Merged> Store::merge_all(const std::function<void(const AddRun&)>& produce) {
  Transaction transaction(database_, Transaction::Kind::kWrite);
  std::vector<Merged> outcomes;
  produce([&](const Run& run) { outcomes.push_back(merge_one(run)); });
  transaction.commit();
  return outcomes;
}

}  // namespace torchgauge
