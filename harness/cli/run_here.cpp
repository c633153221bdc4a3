#include <unistd.h>

#include <iostream>

#include "harness/cli/run_outlets.hpp"
#include "harness/environment/modified_torch.hpp"
#include "harness/measure/runner.hpp"
#include "harness/report/dry_run.hpp"
#include "harness/store/store.hpp"

namespace torchgauge::cli {
namespace {

class LocalRun {
 public:
  explicit LocalRun(const RunRequest& request)
      : request_(request), flags_(request.flags), outlets_(request) {}

  int execute() {
    const std::optional<ShardChoice> shard = flags_.shard_choice();
    std::vector<Case> cases =
        flags_.plan([&] { return runner().tools().python.hardware.best_device(); });
    const std::optional<Shards> shards =
        shard ? take_shard(cases, *shard) : all_shards_at_once(cases);
    outlets_.read_expectations(cases);
    if (flags_.dry_run && !request_.resumed) {
      if (!has_worker()) return list(cases, expected_cost(cases));
      fit_backends_offline(runner().tools().models, cases);
      return list(cases, cost_before_resolving(cases));
    }

    make_folder("--save-outputs", flags_.save_outputs);
    make_folder("--profile-dir", flags_.profiles());
    make_folder("--artifacts", flags_.artifacts);
    Store store = Store::create(flags_.db);
    resolve_cases(runner().tools().models, cases);
    if (!flags_.dry_run) outlets_.prepare(cases);
    if (request_.resumed) keep_unfinished(cases, *request_.resumed);
    if (flags_.dry_run) return list(cases, expected_cost(cases, knowledge_from(store)));
    begin(cases, shards, store);
    outlets_.begin();

    // In a log, rows would be scattered among the progress lines, so there the table comes last.
    if (outlets_.format() == "table" && progress_.on_terminal() && isatty(STDOUT_FILENO) != 0 &&
        !request_.resumed)
      outlets_.start_table(run_);
    try {
      runner().run(cases, run_.info.id, knowledge_from(store),
                   [&](Result result) { record(std::move(result), store); });
    } catch (const Interrupted&) {
      finish(RunState::kInterrupted, store);
      throw;
    }
    return finish(RunState::kFinished, store);
  }

 private:
  /// Made on first use, so that a fault in the suite is reported before any process starts.
  Runner& runner() {
    if (runner_) return *runner_;
    catch_interrupts();
    RunnerOptions options{
        .program = request_.invocation.program, .python = flags_.python, .cold = flags_.cold};
    if (!flags_.save_outputs.empty()) options.save_outputs = fs::absolute(flags_.save_outputs);
    if (!flags_.profiles().empty()) options.profiles = fs::absolute(flags_.profiles());
    if (!flags_.artifacts.empty()) options.artifacts = fs::absolute(flags_.artifacts);
    return runner_.emplace(options, progress_);
  }

  /// A dry run needs none, and then lists the cases as the suite has them.
  bool has_worker() {
    try {
      runner().tools();
      return true;
    } catch (const EnvironmentError& error) {
      std::cerr << "note: no model is read, because " << printable(error.what()) << "\n";
      return false;
    }
  }

  /// A sharded run that is resumed with no --shard awaits no other shard.
  [[nodiscard]] std::optional<Shards> all_shards_at_once(const std::vector<Case>& cases) const {
    std::optional<Shards> shards = request_.resumed ? request_.resumed->info.shards : std::nullopt;
    if (!shards) return std::nullopt;
    if (!is_plan_of(*shards, cases))
      throw InputError(
          "--resume: the run's shards were made from other cases; its suite or flags have changed");
    shards->awaited.clear();
    return shards;
  }

  Knowledge knowledge_from(Store& store) {
    return [this, &store](const Case& spec) {
      CaseKnowledge known{.earlier = store.latest_metrics(spec.series)};
      auto then = store.latest_versions(spec.series);
      auto now = runner().tools().python.installation.versions();
      known.is_compiled =
          !flags_.cold && then["torch"] == now["torch"] && then["torch_git"] == now["torch_git"];
      known.config = runner().tools().models.sources().config_at_hand(spec);
      return known;
    };
  }

  /// A dry run may be for another machine, whose GPU the store then cannot be asked about.
  RunCost cost_before_resolving(std::vector<Case> cases) {
    for (Case& spec : cases) {
      attempt([&] { place(runner().tools().python.hardware, spec); });
    }
    Store store = Store::open_or_empty(flags_.db);
    return expected_cost(cases, knowledge_from(store));
  }

  [[nodiscard]] int list(const std::vector<Case>& cases, const RunCost& cost) {
    std::vector<PlannedCase> plan;
    plan.reserve(cases.size());
    for (const Case& spec : cases) {
      plan.push_back({.series = spec.series,
                      .skip_reason = spec.skip_reason,
                      .eager_declines = spec.eager_obstacle,
                      .has_expectation = outlets_.has_expectation(spec.series)});
    }
    progress_.clear();
    const RunEstimate estimate{.hours = cost.time().count() / 3600,
                               .compile_hours = cost.compiling.count() / 3600,
                               .disk_bytes = cost.disk_bytes,
                               .cases = cost.cases,
                               .timed_cases = cost.timed_cases};
    print(format_plan(plan, estimate, outlets_.format()));
    std::cerr << estimate.describe() << "\n";
    if (const auto lacking =
            std::ranges::count(plan, std::optional(false), &PlannedCase::has_expectation)) {
      std::cerr << fmt::format(
          "{} of {} would be MISSING_EXPECTED; run them, and then add their rows with:\n  {} check "
          "--db {} --expected {} --update\n",
          lacking, counted(plan.size(), "case"), request_.invocation.program,
          shell_quote(flags_.db), shell_quote(flags_.expected));
    }
    return kExitFine;
  }

  /// An experiment must not enter the history of main unasked.
  void note_modified_torch(RunInfo& info) {
    const auto files = modified_torch_files(runner().tools().python.installation, progress_);
    if (!files) return;
    info.versions["torch_modified"] = *files;
    if (flags_.identity.names_branch || request_.resumed) return;
    info.branch = "local";
    progress_.clear();
    std::cerr << fmt::format(
        "note: PyTorch is modified in {}, so this run is on the branch local; --branch names "
        "another\n",
        printable(*files));
  }

  void begin(const std::vector<Case>& cases, const std::optional<Shards>& shards, Store& store) {
    RunInfo& info = run_.info;
    info = flags_.identity.describe(runner().tools().python.installation.versions(),
                                    request_.invocation);
    info.shards = shards;
    note_modified_torch(info);
    for (const Case& spec : cases) run_.missing.push_back(spec.series);
    if (!request_.resumed) {
      if (!flags_.shard.empty() && flags_.identity.id.empty())
        std::cerr << "note: shards merge into one run only if they have the same --run-id\n";
      store.begin_run(info, run_.missing);
      store.save_recipe(info.id, request_.recipe.without_secrets());
      return;
    }
    const RunInfo& stored = request_.resumed->info;
    info.id = stored.id;
    info.branch = stored.branch;
    if (flags_.identity.commit.empty()) info.commit = stored.commit;
    if (flags_.identity.machine.empty() && info.machine.cpu == stored.machine.cpu &&
        info.machine.cores == stored.machine.cores)
      info.machine.name = stored.machine.name;
    store.resume_run(info, run_.missing);
  }

  void record(Result result, Store& store) {
    outlets_.judge(result);
    store.add_result(run_.info, result);
    progress_.clear();
    outlets_.show(result);
    std::erase(run_.missing, result.series);
    run_.results.push_back(std::move(result));
  }

  int finish(RunState state, Store& store) {
    run_.info.state = state;
    run_.info.finished_at = utc_now();
    store.end_run(run_.info);
    progress_.clear();
    if (request_.resumed) run_ = store.find_run(run_.info.id).value_or(run_);
    const std::vector<Series> awaited = run_.info.awaited_cases();
    std::erase_if(run_.missing,
                  [&](const Series& series) { return std::ranges::count(awaited, series) > 0; });
    return outlets_.finish(run_, awaited);
  }

  const RunRequest& request_;
  const RunFlags& flags_;
  RunOutlets outlets_;
  Progress progress_;
  std::optional<Runner> runner_;
  Run run_;
};

}  // namespace

int run_here(const RunRequest& request) { return LocalRun(request).execute(); }

}  // namespace torchgauge::cli
