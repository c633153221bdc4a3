#include "harness/bisect/bisect_report.hpp"
#include "harness/cli/common.hpp"
#include "harness/cli/stored_change.hpp"

namespace torchgauge::cli {
namespace {

struct BisectFlags {
  CaseFlags cases{{{"max_time", "120"}, {"min_launches", "2"}}};
  std::string repository;
  std::string good;
  std::string bad;
  std::string build;
  std::string path;
  std::vector<std::string> environments;
  std::string package;
  std::vector<std::string> versions;
  std::optional<std::string> python;
  std::string metric;
  std::string least;
  bool dry_run = false;
  std::string artifacts;
  std::string db;
  std::string format;
};

bool names_a_change(const std::string& word) {
  return !word.empty() && !fs::exists(word) &&
         word.find_first_not_of("0123456789abcdef") == std::string::npos;
}

/// Fills in what the flags leave open.
void take_from_change(BisectFlags& flags) {
  const StoredChange change = read_change(flags.db, flags.cases.take_suite(), flags.cases);
  if (flags.metric.empty()) flags.metric = change.metric.name;
  if (!flags.repository.empty() && flags.good.empty() && flags.bad.empty() &&
      change.last_before.commit == change.first.commit)
    throw InputError(
        "the change has commit {:.10} on both sides; `torchgauge compare {} {}` shows what else "
        "differs, and --good and --bad name a range",
        change.first.commit, shell_quote(change.last_before.id), shell_quote(change.first.id));
  if (flags.good.empty()) flags.good = change.last_before.commit;
  if (flags.bad.empty()) flags.bad = change.first.commit;
}

std::optional<Metric> metric_named(const std::string& name) {
  if (name.empty()) return kLatency;
  std::vector<std::string_view> names(kMetrics.size());
  std::ranges::transform(kMetrics, names.begin(), &Metric::name);
  names.emplace_back("status");
  const std::size_t found = find_name("--metric", name, names);
  return found < kMetrics.size() ? std::optional(kMetrics.at(found)) : std::nullopt;
}

double least_percent(std::string text, const std::optional<Metric>& metric) {
  constexpr double kUsualPercent = 2;
  if (text.empty()) return std::max(kUsualPercent, 2 * 100 * metric.value_or(Metric{}).floor);
  if (text.ends_with('%')) text.pop_back();
  const double percent = parse_number(text).value_or(0);
  if (percent <= 0 || percent > 100)
    throw InputError("--min-change: \"{}\" is not a percentage above 0 and up to 100", text);
  return percent;
}

Revisions revisions_of(const BisectFlags& flags, const std::string& python) {
  if (!flags.repository.empty()) {
    if (flags.good.empty() || flags.bad.empty())
      throw InputError("--repo: give the ends of the range by --good and --bad");
    return commits_of({.repository = flags.repository,
                       .good = flags.good,
                       .bad = flags.bad,
                       .build = flags.build,
                       .path = flags.path.empty() ? std::nullopt : std::optional(flags.path)},
                      python);
  }
  std::vector<std::string> pythons(flags.environments.size());
  std::ranges::transform(flags.environments, pythons.begin(), python_at);
  Revisions listed = flags.package.empty()
                         ? environments_of(pythons)
                         : versions_of_package(flags.package, flags.versions, python);
  if (listed.list.size() < 2)
    throw InputError(
        "say what to search: --repo, or two or more --environments, or --package with two or more "
        "--versions");
  return listed;
}

Case only_case(const BisectFlags& flags, Tools& tools) {
  const std::vector<AbPair> pairs =
      flags.cases.ab_pairs({}, {}, [&] { return tools.python.hardware.best_device(); });
  if (pairs.size() > 1)
    throw InputError(
        "bisect takes one case, and these are {}, such as \"{}\" and \"{}\"; choose one, as by "
        "--mode, --backend or -k",
        pairs.size(), label(pairs[0].b.series), label(pairs[1].b.series));
  const Case& spec = pairs.front().b;
  if (spec.skip_reason) throw InputError("the case is skipped: {}", *spec.skip_reason);
  return spec;
}

BisectPlan plan_of(BisectFlags& flags, const Invocation& invocation, Progress& progress) {
  if (names_a_change(flags.cases.suite_file())) take_from_change(flags);
  if (!flags.repository.empty()) flags.repository = top_of_checkout(flags.repository);
  if (const fs::path path = fs::path(flags.path).lexically_normal();
      path.is_absolute() || path.string().starts_with(".."))
    throw InputError("--path: give a folder inside the repository, as in src");
  const std::optional<Metric> metric = metric_named(flags.metric);
  BisectPlan plan{.metric = metric,
                  .may_turn_to_status = flags.metric.empty(),
                  .options = {.program = invocation.program, .python = flags.python}};
  plan.least_percent = least_percent(flags.least, plan.metric);
  if (!flags.artifacts.empty()) plan.options.artifacts = fs::absolute(flags.artifacts);

  Runner runner(plan.options, progress);
  plan.revisions = revisions_of(flags, runner.tools().python.installation.python());
  plan.spec = only_case(flags, runner.tools());
  if (plan.spec.source.function && !flags.repository.empty()) {
    const fs::path inside = fs::relative(plan.spec.source.location, flags.repository);
    if (!inside.string().starts_with("..")) plan.module_file = inside;
  }
  return plan;
}

int search_range(BisectFlags& flags, const Invocation& invocation) {
  catch_interrupts();
  Progress progress;
  const BisectPlan plan = plan_of(flags, invocation, progress);
  if (flags.dry_run) {
    Report report{.headline = fmt::format("{} of {}, from the good end to the bad one",
                                          plan.metric ? plan.metric->name : "status",
                                          label(plan.spec.series))};
    for (const auto& [id, title] : plan.revisions.list)
      report.facts.push_back(fmt::format("{} {}", id, title));
    print_report(flags.format, report, {{"revisions", plan.revisions.list}});
    return kExitFine;
  }
  make_folder("--artifacts", flags.artifacts);
  const Bisection found = bisect(plan, progress, [&](const Bisection& so_far) {
    progress.subject(fmt::format("[step {}]", so_far.steps.size()));
    progress.note(describe_last_step(so_far));
  });
  progress.clear();
  print_report(flags.format, report_of(found), bisection_document(found));
  return std::ranges::any_of(found.steps, &BisectStep::names_a_culprit) ? kExitFine
                                                                        : kExitGateFailed;
}

void declare_range(CLI::App& app, BisectFlags& flags) {
  CLI::Option* repository =
      app.add_option("--repo", flags.repository, "The git repository to search, which is only read")
          ->type_name("DIR");
  app.add_option("--good", flags.good, "The older end")->type_name("REV")->needs(repository);
  app.add_option("--bad", flags.bad, "The newer end")->type_name("REV")->needs(repository);
  app.add_option("--build", flags.build, "Builds a commit in place; one that fails is skipped")
      ->type_name("CMD")
      ->needs(repository);
  app.add_option("--path", flags.path,
                 "Its folder that leads PYTHONPATH; by default src, or its top")
      ->type_name("SUBDIR")
      ->needs(repository);
  CLI::Option* environments =
      app.add_option("--environments", flags.environments, "Search these Pythons, good end first")
          ->type_name("LIST")
          ->delimiter(',')
          ->allow_extra_args(false)
          ->excludes(repository);
  CLI::Option* package =
      app.add_option("--package", flags.package, "Search versions of this package")
          ->type_name("NAME")
          ->excludes(repository, environments);
  app.add_option("--versions", flags.versions, "Those versions, good end first")
      ->type_name("LIST")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->needs(package);
}

}  // namespace

Action declare_bisect(CLI::App& app) {
  const auto flags = std::make_shared<BisectFlags>();
  app.description("Find the commits or versions that changed a case, and explain them");
  flags->cases.declare(app);
  app.get_option("suite")->description("A YAML suite, or a change's id as `regressions` prints it");
  declare_range(app, *flags);
  app.add_option("--metric", flags->metric,
                 "A metric, or status; by default latency_ms, or the status if the bad end fails")
      ->type_name("NAME");
  app.add_option("--min-change", flags->least,
                 "The smallest step to find; 2% for a time, 4% for memory, 10% for a compile")
      ->type_name("PERCENT");
  add_python_option(app, "--python", flags->python,
                    "The Python to run in, or its virtual environment; by default the build's");
  app.add_flag("--dry-run", flags->dry_run, "List the revisions, and measure none");
  add_artifacts_option(app, flags->artifacts);
  add_db_option(app, flags->db);
  add_report_format_option(app, flags->format);
  return [flags](const Invocation& invocation) { return search_range(*flags, invocation); };
}

}  // namespace torchgauge::cli
