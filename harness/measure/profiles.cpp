#include "harness/measure/profiles.hpp"

#include <numeric>

#include "harness/measure/timing.hpp"
#include "harness/operators/tables.hpp"

namespace torchgauge {
namespace {

double latency_in_launch(const BackendRun& run, int launch) {
  std::vector<Sample> own = run.timing.samples;
  std::erase_if(own, [&](const Sample& sample) { return sample.launch != launch; });
  return latency_of(own).value;
}

double profiler_cost_ms(const BackendRun& run) {
  std::vector<double> costs;
  costs.reserve(run.timing.profiles.size());
  for (const auto& [launch, tables] : run.timing.profiles)
    costs.push_back(cost_per_event_ms(median_table(tables), latency_in_launch(run, launch)));
  return median(costs);
}

std::vector<LaunchTables> corrected_profiles(const BackendRun& run, double per_event_ms) {
  const bool on_cpu = run.plan.spec.series.device == Device::kCpu;
  std::vector<LaunchTables> launches;
  for (const auto& [launch, tables] : run.timing.profiles) {
    for (OperatorTable& table : launches.emplace_back(tables)) {
      table = on_cpu ? without_profiler_cost(std::move(table), per_event_ms)
                     : with_idle_time(std::move(table), latency_in_launch(run, launch));
    }
  }
  return launches;
}

/// Its compiled code has no marks, so the profiler takes the generated kernels for the host's work.
bool hides_kernels(const BackendRun& run, const OperatorTable& table) {
  const Case& spec = run.plan.spec;
  return spec.kind().compiles != Compiles::kNever && spec.compile.compiler == Compiler::kInductor &&
         std::ranges::all_of(table, [](const OperatorTime& row) {
           return row.kind == OperatorKind::kOperator || row.kind == OperatorKind::kHost;
         });
}

std::string code_of(const BackendRun& run, const std::vector<std::string>& ids) {
  protocol::KernelCode known = run.timing.kernel_code;
  for (const protocol::Package& package : run.preparation.launch.load.packages)
    known.insert(package.kernel_code.begin(), package.kernel_code.end());
  std::string code;
  for (const std::string& id : ids) code += known[id];
  return code;
}

}  // namespace

void add_operators(const BackendRun& run, Result& result) {
  const bool explains = run.plan.spec.explain && result.status == Status::kPass;
  if (const auto& failure = run.timing.profile_failure)
    result.warnings.push_back("its operators could not be profiled: " + *failure);
  if (run.timing.profiles.empty() || run.timing.samples.empty()) {
    if (explains && !run.timing.profile_failure && !run.timing.samples.empty())
      result.warnings.emplace_back(
          "--explain has operators only on eager, aot_inductor, transformers and inductor");
    return;
  }
  const double latency_ms = latency_of(run.timing.samples).value;
  const std::vector<LaunchTables> launches = corrected_profiles(run, profiler_cost_ms(run));
  std::vector<OperatorTable> each(launches.size());
  std::ranges::transform(launches, each.begin(), median_table);
  const OperatorTable table = scaled_to(median_table(each), latency_ms);
  if (hides_kernels(run, table)) {
    if (explains)
      result.warnings.emplace_back(
          "--explain cannot tell its kernels apart: cpp_wrapper hides them, or torchgauge needs "
          "updating for this Inductor");
    return;
  }
  result.operators = for_storing(table);
  if (explains) result.explanation = explain_time(launches, latency_ms);
}

void explain_differences(const BackendRun& a, const Result& a_result, const BackendRun& b,
                         Result& result) {
  result.explanation.reset();
  const std::optional<Estimate> speedup = result.metrics.get(kSpeedup);
  if (!b.plan.spec.explain || a_result.operators.empty() || result.operators.empty() || !speedup)
    return;
  // One cost for both sides, so that its error cancels.
  const double per_event_ms = std::midpoint(profiler_cost_ms(a), profiler_cost_ms(b));
  const double base_ms = latency_of(a.timing.samples).value;
  const AbVerdict verdict = result.ab.value_or(AbOutcome{}).verdict;
  add_compiler_changes(
      a_result, result,
      result.explanation.emplace(
          explain_paired(corrected_profiles(a, per_event_ms), corrected_profiles(b, per_event_ms),
                         {.base_ms = base_ms,
                          .head_ms = base_ms / speedup->value,
                          .is_real = verdict == AbVerdict::kFaster || verdict == AbVerdict::kSlower,
                          .confidence = b.plan.confidence})));
}

void add_code_diff(const BackendRun& a, const BackendRun& b, PythonEnvironment& python,
                   Explanation& explanation) {
  const auto top = std::ranges::find_if(explanation.operators, [&](const ExplainedOperator& row) {
    const bool stands_out = row.is_cause || &row == explanation.operators.data();
    return stands_out && !(row.base_code_ids.empty() && row.head_code_ids.empty());
  });
  if (top == explanation.operators.end()) return;
  TimeLimit limit{.allowed = b.plan.spec.timeout};
  const protocol::DiffTexts request{.base = code_of(a, top->base_code_ids),
                                    .head = code_of(b, top->head_code_ids)};
  explanation.code_diff =
      python.workers.take(python.installation.tool("diff"), limit)->call(request, limit).diff;
}

}  // namespace torchgauge
