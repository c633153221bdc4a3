// Opening a store, and reading its runs.

#include "harness/store/store.hpp"

#include "harness/base/system.hpp"
#include "harness/results/run_json.hpp"
#include "harness/store/schema.hpp"

namespace torchgauge {
namespace {

Estimate estimate_at(const Statement& row, int column) {
  Estimate estimate{.value = row.real(column)};
  if (!row.is_null(column + 1))
    estimate.interval = {.low = row.real(column + 1), .high = row.real(column + 2)};
  return estimate;
}

Metrics read_metrics(Database& database, std::int64_t result) {
  Metrics metrics;
  for (Statement row =
           database.query("SELECT name, value, low, high FROM metrics WHERE result = ?", result);
       row.next();)
    metrics.set(row.view(0), estimate_at(row, 1));
  return metrics;
}

/// The start of a query whose rows `read_case` takes.
std::string select_cases(std::string_view columns) {
  return fmt::format(
      "SELECT results.key, status, verdict, {} FROM results LEFT JOIN details ON details.result = "
      "results.key",
      columns);
}

/// The columns after the verdict are the summary, and the raw part.
void read_case(Database& database, const Statement& row, const std::string& machine, Series series,
               Run& run) {
  const auto status = row.word<Status>(1);
  if (!status) {
    run.missing.push_back(std::move(series));
    return;
  }
  Result& result = run.results.emplace_back(
      Result{.series = std::move(series), .status = *status, .verdict = row.word<Verdict>(2)});
  read_outcome(Json::parse(row.view(3)), result);
  if (!row.is_null(4)) read_outcome(Json::parse(row.view(4)), result);
  result.metrics = read_metrics(database, row.integer(0));
  if (machine != run.info.machine.name) result.machine = machine;
}

constexpr const char* kWithSeries = " JOIN series ON series.key = results.series";
constexpr const char* kOfRun =
    " WHERE results.key IN (SELECT key FROM results WHERE run = ?) ORDER BY results.key";

}  // namespace

Store::Store(const std::filesystem::path& path, Database::Open how)
    : path_(path), database_(path, how) {
  migrate(database_, path);
}

Store Store::create(const std::filesystem::path& path) {
  std::error_code reported_by_open;
  std::filesystem::create_directories(path.parent_path(), reported_by_open);
  Store store(path, Database::Open::kOrCreate);
  store.database_.require_writable();  // Before anything is measured for it.
  return store;
}

Store Store::open(const std::filesystem::path& path) {
  if (!std::filesystem::exists(path)) {
    throw InputError("{}: no such store; make one with `torchgauge run`, or name it with --db",
                     path.string());
  }
  return {path, Database::Open::kExisting};
}

Store Store::open_or_empty(const std::filesystem::path& path) {
  return {path,
          std::filesystem::exists(path) ? Database::Open::kExisting : Database::Open::kInMemory};
}

StoreState Store::state() {
  Statement row = database_.query("SELECT key, stamp FROM revisions ORDER BY key DESC LIMIT 1");
  row.next();
  return {.revision = row.integer(0), .stamp = row.integer(1)};
}

bool Store::has_been_in(const StoreState& state) {
  return database_.integer("SELECT stamp FROM revisions WHERE key = ?", state.revision) ==
         state.stamp;
}

std::int64_t Store::run_key(const std::string& id) {
  const auto key = database_.integer("SELECT key FROM runs WHERE id = ?", id);
  if (!key) throw Error("{}: has no run \"{}\"", path_.string(), id);
  return *key;
}

bool Store::has_outcome(std::int64_t row, const Result& result) {
  return database_.integer("SELECT 1 FROM results WHERE key = ? AND status = ?", row,
                           name_of(result.status)) &&
         read_metrics(database_, row) == result.metrics;
}

Result Store::read_result(std::int64_t row, const RunInfo& run) {
  Statement found = database_.query(
      select_cases("summary, raw, machine, identity") + kWithSeries + " WHERE results.key = ?",
      row);
  found.next();
  Run own{.info = {.machine = run.machine}};
  read_case(database_, found, found.text(5), Json::parse(found.view(6)), own);
  return std::move(own.results.at(0));
}

std::vector<Result> Store::read_attempts(std::int64_t run) {
  std::vector<Result> results;
  for (Statement row =
           database_.query("SELECT result FROM attempts WHERE run = ? ORDER BY key", run);
       row.next();)
    results.push_back(Json::parse(row.view(0)));
  return results;
}

std::optional<RunInfo> Store::find_info(const std::string& id) {
  Statement row = database_.query("SELECT info FROM runs WHERE id = ?", id);
  return row.next() ? std::optional<RunInfo>(parse_json(row.text(0), path_.string()).get<RunInfo>())
                    : std::nullopt;
}

std::optional<Run> Store::find_run(const std::string& id) {
  const Transaction moment = snapshot();
  std::optional<RunInfo> info = find_info(id);
  if (!info) return std::nullopt;
  Run run{.info = *std::move(info), .replaced = read_attempts(run_key(id))};
  const std::string sql = select_cases("summary, raw, machine, identity") + kWithSeries + kOfRun;
  for (Statement row = database_.query(sql, run_key(id)); row.next();)
    read_case(database_, row, row.text(5), Json::parse(row.view(6)), run);
  std::ranges::move(run.info.awaited_cases(), std::back_inserter(run.missing));
  return run;
}

/// Of the accuracy, it keeps only what a result's caveats are made from.
constexpr const char* kBriefly = R"sql(
  json_replace(
    json_remove(summary, '$.command', '$.demand', '$.ledger', '$.limits', '$.numerics',
                '$.predicted', '$.sampling', '$.break_reasons', '$.explanation'),
    '$.accuracy',
    json_object('passed_by', json_extract(summary, '$.accuracy.passed_by'), 'self_check',
                json(iif(json_extract(summary, '$.accuracy.self_check'), 'true', 'false')))))sql";

std::vector<std::string> Store::find_caveats(const RunSummary& run, const Track& track) {
  Statement row =
      database_.query(select_cases(kBriefly) + " WHERE series = ? AND run = ? AND status = 'pass'",
                      track.key, run.key);
  Result result;
  if (row.next()) read_outcome(Json::parse(row.view(3)), result);
  return caveats_of(result);
}

Run Store::load_briefly(const RunSummary& summary, std::span<const Track* const> tracks) {
  std::map<std::int64_t, const Track*> by_key;
  Json keys = Json::array();
  for (const Track* track : tracks) {
    by_key[track->key] = track;
    keys.push_back(track->key);
  }
  Run run{.info = summary.info};
  run.results.reserve(tracks.size());
  const std::string sql = select_cases(kBriefly + std::string(", NULL, series")) +
                          " WHERE results.key IN (SELECT key FROM results WHERE run = ? AND series "
                          "IN (SELECT value FROM json_each(?))) ORDER BY results.key";
  for (Statement row = database_.query(sql, summary.key, dump_json(keys)); row.next();) {
    const Track& track = *by_key.at(row.integer(5));
    read_case(database_, row, track.machine, track.series, run);
  }
  std::ranges::move(run.info.awaited_cases(), std::back_inserter(run.missing));
  return run;
}

std::optional<StoredCase> Store::find_case(const RunSummary& run, const Track& track) {
  Statement row = database_.query(select_cases("summary, raw") + " WHERE run = ? AND series = ?",
                                  run.key, track.key);
  Run own{.info = run.info};
  if (row.next()) read_case(database_, row, track.machine, track.series, own);
  if (own.results.empty()) return std::nullopt;
  return StoredCase{.result = std::move(own.results.front()), .pruned = row.is_null(4)};
}

OperatorTable Store::find_operators(const RunSummary& run, const Track& track) {
  Statement row = database_.query(
      select_cases("json_extract(raw, '$.operators')") + " WHERE run = ? AND series = ?", run.key,
      track.key);
  return row.next() && !row.is_null(3) ? Json::parse(row.view(3)).get<OperatorTable>()
                                       : OperatorTable();
}

std::optional<Estimate> Store::find_estimate(const RunSummary& run, const Track& track,
                                             std::string_view metric) {
  Statement row = database_.query(
      "SELECT value, low, high FROM results JOIN metrics ON metrics.result = results.key WHERE "
      "series = ? AND run = ? AND name = ?",
      track.key, run.key, metric);
  return row.next() ? std::optional(estimate_at(row, 0)) : std::nullopt;
}

constexpr const char* kLatestPass =
    "(SELECT max(results.key) FROM series JOIN results ON results.series = series.key WHERE model "
    "= ? AND identity = ? AND status = 'pass' AND NOT disturbed)";

std::map<std::string, std::string> Store::latest_versions(const Series& series) {
  Statement row = database_.query(
      fmt::format("SELECT info FROM runs JOIN results ON run = runs.key WHERE results.key = {}",
                  kLatestPass),
      series.model, identity_of(series));
  if (!row.next()) return {};
  return parse_json(row.text(0), path_.string()).get<RunInfo>().versions;
}

std::optional<Metrics> Store::latest_metrics(const Series& series) {
  Statement rows = database_.query(
      fmt::format("SELECT value, low, high, name FROM metrics WHERE result = {}", kLatestPass),
      series.model, identity_of(series));
  std::optional<Metrics> metrics;
  while (rows.next()) {
    if (!metrics) metrics.emplace();
    if (find_metric(rows.view(3))) metrics->set(rows.text(3), estimate_at(rows, 0));
  }
  return metrics;
}

void Store::save_recipe(const std::string& id, const Json& recipe) {
  database_.execute("INSERT OR IGNORE INTO recipes VALUES (?, ?)", run_key(id), dump_json(recipe));
}

std::optional<Json> Store::find_recipe(const std::string& id) {
  Statement row = database_.query("SELECT recipe FROM recipes WHERE run = ?", run_key(id));
  return row.next() ? std::optional(parse_json(row.text(0), path_.string())) : std::nullopt;
}

void Store::add_acceptances(const Acceptances& acceptances) {
  Transaction transaction(database_, Transaction::Kind::kWrite);
  for (const auto& [series, one] : acceptances) {
    const std::int64_t run = run_key(one.run);
    database_.execute("INSERT OR REPLACE INTO acceptances VALUES (?, ?, ?, ?, ?, ?)", series,
                      one.metric, run, one.ratio, one.reason, utc_now());
    revise(run);
  }
  transaction.commit();
}

void Store::remove_acceptances(const Acceptances& acceptances) {
  Transaction transaction(database_, Transaction::Kind::kWrite);
  for (const auto& [series, one] : acceptances) {
    const std::int64_t run = run_key(one.run);
    database_.execute("DELETE FROM acceptances WHERE series = ? AND metric = ? AND run = ?", series,
                      one.metric, run);
    revise(run);
  }
  transaction.commit();
}

}  // namespace torchgauge
