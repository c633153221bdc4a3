#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "harness/base/json.hpp"
#include "harness/store/sqlite.hpp"
#include "harness/store/track.hpp"

namespace torchgauge {

/// A name that means nothing in this store.
class NotFound : public InputError {
 public:
  using InputError::InputError;
};

/// A run that disagrees with what is stored of it.
class Conflict : public InputError {
 public:
  using InputError::InputError;
};

struct StoreState {
  std::int64_t revision = -1;
  std::int64_t stamp = 0;

  bool operator==(const StoreState&) const = default;
};

struct StoredCase {
  Result result;
  bool pruned = false;
};

struct Pruned {
  std::int64_t runs = 0;
  std::int64_t results = 0;
};

/// The results, in one SQLite file. Each write is committed before it returns, and a stored result
/// is lost only to pruning or to the removal of its run.
class Store {
 public:
  /// Opens a store, and makes it if there is none.
  static Store create(const std::filesystem::path& path);
  /// Opens a store that must exist.
  static Store open(const std::filesystem::path& path);
  /// Opens a store, or where there is none an empty one that is never saved.
  static Store open_or_empty(const std::filesystem::path& path);

  /// While it lasts, every read is of one moment.
  Transaction snapshot() { return {database_, Transaction::Kind::kRead}; }
  StoreState state();
  /// False for the state of another store, and of a copy that has gone its own way.
  bool has_been_in(const StoreState& state);

  /// Records a run or a shard with its planned cases. They count as missing until they have a
  /// result, so a shard that has run before has its results set aside.
  void begin_run(const RunInfo& info, std::span<const Series> planned);
  /// The same for a run that has begun before.
  void resume_run(const RunInfo& info, std::span<const Series> planned);
  void add_result(const RunInfo& run, const Result& result);
  void end_run(const RunInfo& info);
  /// Adds all of these runs or none. Runs with one id are parts of one run.
  std::vector<Merged> merge(std::span<const Run> runs);
  /// The same for runs that are handed over one at a time.
  using AddRun = std::function<void(const Run&)>;
  std::vector<Merged> merge_all(const std::function<void(const AddRun&)>& produce);
  /// Each is of the series with that key. All are stored or removed, or none.
  using Acceptances = std::vector<std::pair<std::int64_t, Acceptance>>;
  void add_acceptances(const Acceptances& acceptances);
  void remove_acceptances(const Acceptances& acceptances);

  std::optional<RunInfo> find_info(const std::string& id);
  std::optional<Run> find_run(const std::string& id);
  /// Without its samples, logs, commands, accuracy and how it was measured. It has the results of
  /// `tracks`, which are some or all of its own.
  Run load_briefly(const RunSummary& summary, std::span<const Track* const> tracks);
  std::optional<StoredCase> find_case(const RunSummary& run, const Track& track);
  /// Empty if the result has none, or has been pruned.
  OperatorTable find_operators(const RunSummary& run, const Track& track);
  /// Those of a result that passed.
  std::vector<std::string> find_caveats(const RunSummary& run, const Track& track);
  std::optional<Estimate> find_estimate(const RunSummary& run, const Track& track,
                                        std::string_view metric);

  /// Of the series' last result that passed undisturbed, on any machine that has its hardware.
  std::optional<Metrics> latest_metrics(const Series& series);
  /// Those of that result's run.
  std::map<std::string, std::string> latest_versions(const Series& series);

  void back_up(const std::filesystem::path& copy);
  /// Drops the samples and logs of the runs that began before a time.
  Pruned prune(const std::string& before, bool dry_run);
  /// Takes out all of these runs or none, and returns how many results each had.
  std::vector<std::int64_t> remove(std::span<const std::string> ids, bool dry_run);

  /// How the run was started here, for resuming it. It is no part of the run's document, so an
  /// imported run can never name a command to be run.
  void save_recipe(const std::string& id, const Json& recipe);
  std::optional<Json> find_recipe(const std::string& id);

  /// The marks of what a webhook has posted or passed over. Adding to them revises no run.
  std::set<std::string> announced();
  void add_announced(std::span<const std::string> marks);

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

 private:
  friend class Timeline;
  friend class RunNames;

  struct Row {
    std::int64_t key = 0;
    bool ended = false;
    bool is_new = false;
  };

  Store(const std::filesystem::path& path, Database::Open how);

  std::int64_t run_key(const std::string& id);
  bool has_outcome(std::int64_t row, const Result& result);
  Result read_result(std::int64_t row, const RunInfo& run);
  std::vector<Result> read_attempts(std::int64_t run);

  const std::string& identity_of(const Series& series);
  std::int64_t series_key(const std::string& machine, const Series& series);
  /// The case's row in a run, which is planned if there is none.
  Row row_of(std::int64_t run, const std::string& machine, const Series& series);
  /// For a shard that is run again, perhaps on another machine of a pool.
  /// It is none of those `taken`, and joins them.
  std::optional<Row> row_on_any_hardware(std::int64_t run, const Series& series,
                                         std::set<std::int64_t>& taken);
  void write_result(const Row& row, const RunInfo& part, const Result& result);
  /// Keeps the row's result as an earlier attempt, and leaves its case planned.
  void set_aside(std::int64_t run, const Row& row, const RunInfo& stored);
  void keep_attempt(std::int64_t run, Result result, const RunInfo& part, const RunInfo& stored);
  /// Those that came with a part of the run, unless they are kept already.
  void keep_attempts(std::int64_t run, const Run& part, const RunInfo& stored);
  void write_info(const RunInfo& info);
  void revise(std::int64_t run);
  /// Makes the run, or adds to it what this part knows. Returns its key.
  std::int64_t join(const RunInfo& part);
  void settle(const RunInfo& part);
  void plan(const RunInfo& info, std::span<const Series> planned);
  Merged merge_one(const Run& run);
  /// Whether a shard's result takes the place of the other one in its row.
  bool replace(std::int64_t run, const Row& row, const RunInfo& part, const RunInfo& stored,
               const Result& result, std::span<const Result> attempts);

  std::filesystem::path path_;
  Database database_;
  std::map<Series, std::string> identities_;
};

}  // namespace torchgauge
