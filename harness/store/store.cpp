#include "harness/store/store.hpp"

#include "harness/formats/run_json.hpp"
#include "harness/store/schema.hpp"

namespace torchgauge {
namespace {

std::int64_t series_key(Database& database, const std::string& machine, const Series& series) {
  const std::string identity = dump_json(series);
  if (const auto key = database.integer(
          "SELECT key FROM series WHERE model = ? AND machine = ? AND identity = ?", series.model,
          machine, identity)) {
    return *key;
  }
  database.execute("INSERT INTO series (model, machine, identity) VALUES (?, ?, ?)", series.model,
                   machine, identity);
  return database.last_row_id();
}

std::optional<Verdict> verdict_at(const Statement& row, int column) {
  return row.is_null(column) ? std::nullopt
                             : std::optional(parse_name<Verdict>("verdict", row.text(column)));
}

Metrics read_metrics(Database& database, std::int64_t result) {
  Metrics metrics;
  for (Statement row =
           database.query("SELECT name, value, low, high FROM metrics WHERE result = ?", result);
       row.next();) {
    Estimate estimate{.value = row.real(1)};
    if (!row.is_null(2)) estimate.interval = {.low = row.real(2), .high = row.real(3)};
    metrics.set(row.text(0), estimate);
  }
  return metrics;
}

Tally read_tally(Database& database, std::int64_t run) {
  Tally counts;
  for (Statement row = database.query("SELECT status, verdict FROM results WHERE run = ?", run);
       row.next();) {
    if (row.is_null(0)) {
      ++counts.missing;
    } else {
      counts.add(parse_name<Status>("status", row.text(0)), verdict_at(row, 1));
    }
  }
  return counts;
}

}  // namespace

Store::Store(const std::filesystem::path& path, bool may_create)
    : path_(path), database_(path, may_create) {
  migrate(database_, path);
}

Store Store::create(const std::filesystem::path& path) {
  std::error_code reported_by_open;
  std::filesystem::create_directories(path.parent_path(), reported_by_open);
  return {path, true};
}

Store Store::open(const std::filesystem::path& path) {
  if (!std::filesystem::exists(path)) {
    throw InputError("{}: no such store; make one with `torchgauge run`, or name it with --db",
                     path.string());
  }
  return {path, false};
}

void Store::begin_run(const RunInfo& info, std::span<const Series> planned) {
  Transaction transaction(database_, Transaction::Kind::kWrite);
  if (database_.integer("SELECT key FROM runs WHERE id = ?", info.id)) {
    throw InputError("{}: already has a run \"{}\"; choose another --run-id", path_.string(),
                     info.id);
  }
  database_.execute(
      "INSERT INTO runs (id, started_at, commit_id, branch, machine, info) VALUES (?, ?, ?, ?, ?, "
      "?)",
      info.id, info.started_at, info.commit, info.branch, info.machine.name, dump_json(info));
  const std::int64_t run = database_.last_row_id();
  for (const Series& series : planned) {
    database_.execute("INSERT INTO results (run, series) VALUES (?, ?)", run,
                      series_key(database_, info.machine.name, series));
  }
  transaction.commit();
}

void Store::add_result(const RunInfo& run, const Result& result) {
  Transaction transaction(database_, Transaction::Kind::kWrite);
  const auto key = database_.integer(
      "SELECT results.key FROM results JOIN runs ON runs.key = run WHERE id = ? AND series = ? AND "
      "status IS NULL",
      run.id, series_key(database_, run.machine.name, result.series));
  if (!key)
    throw Error("{}: run \"{}\" awaits no result for {}", path_.string(), run.id,
                label(result.series));

  database_.execute("UPDATE results SET status = ?, verdict = ? WHERE key = ?",
                    name_of(result.status),
                    result.verdict ? std::optional(name_of(*result.verdict)) : std::nullopt, *key);
  for (const auto& [name, estimate] : result.metrics.all()) {
    const auto& interval = estimate.interval;
    database_.execute("INSERT INTO metrics VALUES (?, ?, ?, ?, ?)", *key, name, estimate.value,
                      interval ? std::optional(interval->low) : std::nullopt,
                      interval ? std::optional(interval->high) : std::nullopt);
  }

  Json summary = result;
  Json raw;
  for (const char* field : {"samples", "baseline_samples", "log"})
    raw[field] = std::move(summary[field]);
  Json held_elsewhere = result.series;
  held_elsewhere.update(raw);
  for (const auto& [field, value] : held_elsewhere.items()) summary.erase(field);
  for (const char* field : {"status", "verdict", "metrics"}) summary.erase(field);
  database_.execute("INSERT INTO details VALUES (?, ?, ?)", *key, dump_json(summary),
                    dump_json(raw));
  transaction.commit();
}

void Store::end_run(const RunInfo& info) {
  database_.execute("UPDATE runs SET info = ? WHERE id = ?", dump_json(info), info.id);
}

std::optional<Run> Store::find_run(const std::string& id) {
  const Transaction snapshot(database_, Transaction::Kind::kRead);
  Statement header = database_.query("SELECT key, info FROM runs WHERE id = ?", id);
  if (!header.next()) return std::nullopt;

  Run run{.info = parse_json(header.text(1), path_.string())};
  Statement row = database_.query(
      "SELECT results.key, identity, status, verdict, summary, coalesce(raw, '{}') FROM results "
      "JOIN series ON series.key = results.series LEFT JOIN details ON details.result = "
      "results.key "
      "WHERE run = ? ORDER BY results.key",
      header.integer(0));
  while (row.next()) {
    Json document = Json::parse(row.text(1));
    if (row.is_null(2)) {
      run.missing.push_back(document);
      continue;
    }
    document.update(Json::parse(row.text(4)));
    document.update(Json::parse(row.text(5)));
    document["status"] = row.text(2);
    Result& result = run.results.emplace_back(document.get<Result>());
    result.verdict = verdict_at(row, 3);
    result.metrics = read_metrics(database_, row.integer(0));
  }
  return run;
}

std::vector<RunSummary> Store::list_runs(std::int64_t limit, std::int64_t offset) {
  const Transaction snapshot(database_, Transaction::Kind::kRead);
  std::vector<RunSummary> runs;
  Statement row = database_.query(
      "SELECT key, info FROM runs ORDER BY started_at DESC, key DESC LIMIT ? OFFSET ?", limit,
      offset);
  while (row.next()) {
    runs.push_back({.info = parse_json(row.text(1), path_.string()),
                    .tally = read_tally(database_, row.integer(0))});
  }
  return runs;
}

std::int64_t Store::count_runs() {
  return database_.integer("SELECT count(*) FROM runs").value_or(0);
}

}  // namespace torchgauge
