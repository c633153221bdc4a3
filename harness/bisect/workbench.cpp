#include "harness/bisect/workbench.hpp"

#include "harness/bisect/levels.hpp"
#include "harness/measure/timing.hpp"

namespace torchgauge {
namespace {

constexpr std::size_t kMostRepeats = 6;

bool imports_from(const PythonChoice& python, const Installation& installation) {
  if (!python.leading_path) return true;
  const fs::path folder = fs::path(*python.leading_path).lexically_normal() / "";
  return std::ranges::any_of(installation.python_code().modules, [&](const auto& module) {
    return fs::path(module.second.front()).parent_path() / "" == folder;
  });
}

StoppingRule stopping_rule(const Question& question, const std::optional<Metric>& metric,
                           const Series& series) {
  const std::optional<Phase> phase = metric ? paired_phase(*metric, series) : std::nullopt;
  return [=](std::span<const Sample> samples, std::span<const Sample> baseline) {
    if (!phase) return true;
    const std::optional<Estimate> speedup =
        phase->time.name == kLatency.name
            ? speedup_of(samples, baseline)
            : phase_speedup(series, *phase, samples, baseline, kConfidence);
    return !speedup || question.is_answered(level_of_speedup(*speedup, samples.back().launch + 1));
  };
}

}  // namespace

const Workbench::Tree& Workbench::tree_with(std::size_t revision, std::size_t other) {
  for (const Tree& tree : trees_) {
    if (tree.revision == revision) return tree;
  }
  Tree& tree = trees_.at(trees_[0].revision == other ? 1 : 0);
  tree.revision.reset();
  const Revision& wanted = plan_.revisions.list.at(revision);
  try {
    tree.python = plan_.revisions.provide(wanted, tree.folder, progress_);
  } catch (const EnvironmentError& error) {
    throw EnvironmentError("{:.12} does not build: {}", wanted.id, error.what());
  }
  tree.revision = revision;
  return tree;
}

Case Workbench::case_in(const Tree& tree, Tools& tools, const Question& question,
                        const std::optional<Metric>& metric) const {
  std::vector<Case> cases{plan_.spec};
  Case& spec = cases.front();
  if (plan_.module_file) {
    // Its folder leads the imports, and the user's checkout is at another commit.
    const fs::path own = tree.folder / *plan_.module_file;
    fs::create_directories(own.parent_path());
    fs::copy_file(spec.source.location, own, fs::copy_options::skip_existing);
    spec.source.location = own;
  }
  const bool is_a_size = metric && metric->unit == "bytes";
  spec.measures = {.memory = is_a_size && !metric->name.starts_with("compile_"),
                   .limits = false,
                   .operators = false};
  // A step in the middle has a wide margin, where these have none. An explanation has many rows.
  if (question.purpose != Purpose::kMiddle && metric && paired_phase(*metric, spec.series))
    spec.budget.min_launches = std::max<std::int64_t>(
        spec.budget.min_launches, question.purpose == Purpose::kCulprit ? 6 : 4);
  resolve_cases(tools.models, cases);
  return cases.front();
}

Result Workbench::compare(const Question& question, const std::optional<Metric>& metric,
                          bool explains) {
  const Tree& base = tree_with(question.base, question.head);
  const Tree& head = tree_with(question.head, question.base);
  RunnerOptions options = plan_.options;
  options.cold = metric && metric->name.starts_with("compile_");
  if (!explains) options.artifacts.reset();
  // A new one each time, since its processes and fingerprints are of what the trees held.
  Runner runner(options, progress_);
  Tools& base_tools = runner.tools(base.python);
  Tools& head_tools = runner.tools(head.python);
  // Or both ends would measure the same installed code.
  if (question.base == 0 && question.head + 1 == plan_.revisions.list.size() &&
      !plan_.module_file && !imports_from(base.python, base_tools.python.installation) &&
      !imports_from(head.python, head_tools.python.installation))
    throw EnvironmentError(
        "Python imports nothing from it; --path names the folder that holds its package");
  Case a = case_in(base, base_tools, question, metric);
  Case b = case_in(head, head_tools, question, metric);
  a.explain = b.explain = explains;
  return runner.compare(base_tools, a, head_tools, b, kConfidence,
                        plan_.revisions.list.at(question.head).id,
                        stopping_rule(question, metric, b.series));
}

Answer Workbench::answer(const Question& question, const std::optional<Metric>& metric) {
  Answer found;
  try {
    std::vector<Result>& all = found.comparisons;
    all.push_back(compare(question, metric, question.purpose == Purpose::kCulprit));
    const bool repeats = metric && !paired_phase(*metric, plan_.spec.series);
    while (repeats && all.back().status == Status::kPass && all.size() < kMostRepeats &&
           !question.is_answered(level_of(*metric, all)))
      all.push_back(compare(question, metric, false));
  } catch (const EnvironmentError& error) {
    found.obstacle = error.what();
  }
  return found;
}

}  // namespace torchgauge
