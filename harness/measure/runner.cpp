#include "harness/measure/runner.hpp"

#include <algorithm>

#include "harness/measure/ab_outcome.hpp"
#include "harness/measure/profiles.hpp"
#include "harness/suite/keys.hpp"

namespace torchgauge {
namespace {

std::vector<BackendRun> runs_of(const std::vector<BackendPlan>& plans) {
  std::vector<BackendRun> runs;
  for (const BackendPlan& plan : plans) {
    runs.emplace_back(plan);
    if (const Case& spec = plan.spec; !runs.back().failure && spec.eager_obstacle &&
                                      !spec.needs_python() && spec.requested.default_backends) {
      runs.back().warnings.push_back(
          "transformers takes the place of eager, which declines the model: " +
          *spec.eager_obstacle);
    }
  }
  return runs;
}

/// What is no one backend's fault, such as a full disk, ends them all.
void attempt_for_all(std::span<BackendRun> runs, const std::function<void()>& work) {
  const std::optional<CaseFailure> trouble = attempt(work);
  for (BackendRun& run : runs) {
    if (!run.failure) run.failure = trouble;
  }
}

}  // namespace

Runner::Runner(RunnerOptions options, Progress& progress)
    : options_(std::move(options)), progress_(progress), workers_(progress) {}

Tools& Runner::tools(PythonChoice python) {
  if (!python.executable) python.executable = options_.python;
  return tools_.try_emplace(python, python, options_.cold, workers_, progress_).first->second;
}

std::vector<Result> Runner::run_workload(std::span<const Case> cases,
                                         std::span<const Case> upcoming, const std::string& run_id,
                                         Seconds after_compiling) {
  std::vector<BackendRun> runs = runs_of(plan_backends(cases));
  Workload workload{
      .tools = tools(), .runs = runs, .upcoming = upcoming, .after_compiling = after_compiling};
  attempt_for_all(runs, [&] { take_steps({&workload, 1}, options_, run_id); });

  std::vector<Result> results;
  for (const BackendRun& run : runs) {
    if (!run.plan.has_row) continue;
    Result& result = results.emplace_back(result_of(run, runs, workload.conditions));
    Case pinned = run.plan.spec;
    result.revision = tools().models.sources().revision(pinned);
    if (result.revision && !pinned.source.function) pinned.source.revision = result.revision;
    result.command =
        fmt::format("{} run{}{}{}", options_.program, masked(flags_of(pinned)),
                    options_.python ? " --python " + shell_quote(*options_.python) : "",
                    options_.cold ? " --cold" : "");
    if (options_.save_outputs && !run.failure) result.outputs = run.preparation.launch.capture;
  }
  return results;
}

void Runner::run(std::span<const Case> cases, const std::string& run_id, const Knowledge& knowledge,
                 const std::function<void(Result)>& on_result) {
  std::vector<std::pair<std::span<const Case>, RunCost>> workloads;
  Seconds later{};
  for (const std::span<const Case> workload : workloads_of(cases))
    later += workloads.emplace_back(workload, expected_cost(workload, knowledge)).second.time();
  std::size_t done = 0;
  for (const auto& [workload, cost] : workloads) {
    throw_if_interrupted();
    const Series& series = workload.front().series;
    progress_.subject(fmt::format("[{}/{}] {} {} {} {}", done + 1, cases.size(), series.model,
                                  name_of(series.mode), name_of(series.dtype),
                                  shape_label(series)));
    later -= cost.time();
    progress_.expect(cost.time(), later);
    for (Result& result : run_workload(workload, cases.subspan(done), run_id, cost.measuring))
      on_result(std::move(result));
    done += workload.size();
  }
}

Result Runner::compare(Tools& a_tools, const Case& a, Tools& b_tools, const Case& b,
                       double confidence, const std::string& run_id,
                       const StoppingRule& is_enough) {
  throw_if_interrupted();
  std::vector<BackendRun> runs = runs_of(plan_ab_pair(a, b, confidence, is_enough));
  std::array workloads{Workload{.tools = a_tools,
                                .runs = std::span(runs).first(1),
                                .after_compiling = expected_cost(a, b, {}).measuring},
                       Workload{.tools = b_tools, .runs = std::span(runs).last(1)}};
  bool same_program = false;
  attempt_for_all(runs, [&] {
    take_steps(workloads, options_, run_id);
    same_program = std::ranges::none_of(
                       runs, [](const BackendRun& run) { return run.timing.samples.empty(); }) &&
                   program_of(runs.front().preparation.launch, a_tools.packages.toolchains()) ==
                       program_of(runs.back().preparation.launch, b_tools.packages.toolchains());
  });
  workers_.dismiss_all();  // `bisect` may now build another commit into the same place.
  Result result = ab_result(runs.front(), workloads.front().conditions, runs.back(),
                            workloads.back().conditions, same_program);
  result.revision = b_tools.models.sources().revision(b);
  attempt_or_warn("no diff of the kernel's code", result.warnings, [&] {
    if (result.explanation)
      add_code_diff(runs.front(), runs.back(), a_tools.python, *result.explanation);
  });
  return result;
}

}  // namespace torchgauge
