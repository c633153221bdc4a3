#include <iostream>

#include "harness/cli/case_flags.hpp"
#include "harness/cli/common.hpp"
#include "harness/cli/run_formats.hpp"
#include "harness/cli/run_identity.hpp"
#include "harness/measure/runner.hpp"
#include "harness/results/series_names.hpp"
#include "harness/store/store.hpp"

namespace torchgauge::cli {
namespace {

struct SideFlags {
  std::optional<std::string> python;
  std::vector<std::string> settings;
};

struct AbFlags {
  CaseFlags cases{{{"precision", "1%"}, {"max_time", "60"}, {"min_launches", "6"}}};
  SideFlags a;
  SideFlags b;
  RunIdentity identity{.branch = "ab"};
  bool cold = false;
  bool dry_run = false;
  bool strict = false;
  std::string artifacts;
  std::string db;
  std::string format;
};

void declare_side(CLI::App& app, const std::string& flag, std::string_view name, SideFlags& side) {
  add_python_option(
      app, flag, side.python,
      fmt::format("{}'s Python, or its virtual environment; by default the build's", name));
  add_repeated_option(app, flag + "-set", side.settings,
                      fmt::format("A suite key with {}'s own value; may be repeated", name))
      ->type_name("KEY=VALUE");
}

std::map<std::string, std::string> versions_of(const Tools& tools) {
  std::map<std::string, std::string> versions = tools.python.installation.versions();
  versions["environment"] = tools.python.installation.python();
  return versions;
}

Case resolved(const Case& spec, Tools& tools) {
  std::vector<Case> alone{spec};
  resolve_cases(tools.models, alone);
  return alone.front();
}

/// A format that cannot hold the results says so before they are measured.
void check_format(const RunFormat& format, std::span<const AbPair> pairs) {
  if (format.name == "pytorch-performance" || format.name == "pytorch-json") {
    throw InputError(
        "--format: ab's speedups are against A, and PyTorch's against transformers; use --format "
        "json");
  }
  Run planned;
  for (const AbPair& pair : pairs) planned.missing.emplace_back(pair.b.series).baseline = "A";
  format.write(planned);
}

using Expand = std::function<std::vector<AbPair>(const Settings& a, const Settings& b)>;

std::vector<std::string> idle_settings(const Settings& a, const Settings& b, const Expand& expand) {
  std::vector<std::string> warnings;
  const auto look_at = [&](std::string_view flag, const Settings& own, const Settings& other) {
    const auto cases_with = [&](const Settings& side) {
      std::vector<Case> cases;
      for (const AbPair& pair : expand(side, side)) cases.push_back(pair.b);
      return cases;
    };
    for (const std::string& key : idle_keys(own, other, cases_with)) {
      warnings.push_back(fmt::format(
          "{} {} acts on nothing: these cases do not use it, or the other side has the same", flag,
          key));
    }
  };
  look_at("--a-set", a, b);
  look_at("--b-set", b, a);
  return warnings;
}

int compare_sides(const AbFlags& flags, const Invocation& invocation) {
  const RunFormat& format = find_run_format(flags.format);
  flags.identity.check();
  const Settings a_settings = read_side("--a-set", flags.a.settings);
  const Settings b_settings = read_side("--b-set", flags.b.settings);
  catch_interrupts();
  Progress progress;
  RunnerOptions options{.program = invocation.program, .cold = flags.cold};
  if (!flags.artifacts.empty()) options.artifacts = fs::absolute(flags.artifacts);
  Runner runner(options, progress);
  const Expand expand = [&](const Settings& a, const Settings& b) {
    return flags.cases.ab_pairs(a, b, [&] {
      return runner.tools({.executable = flags.a.python}).python.hardware.best_device();
    });
  };
  std::vector<AbPair> pairs = expand(a_settings, b_settings);
  if (std::ranges::any_of(pairs, [](const AbPair& pair) { return !pair.b.measures.time; }))
    throw InputError("--steps: ab compares times, so add time");
  const std::vector<std::string> warnings = idle_settings(a_settings, b_settings, expand);
  for (const std::string& warning : warnings) progress.note("warning: " + warning);
  if (flags.a.python == flags.b.python) drop_equal_pairs(pairs);
  if (flags.dry_run) {
    for (const auto& [a, b] : pairs) {
      const SeriesNames names(std::array{a.series, b.series});
      print(fmt::format("A: {}\nB: {}\n", names(a.series), names(b.series)));
    }
    return kExitFine;
  }

  make_folder("--artifacts", flags.artifacts);
  std::optional<Store> store;
  if (!flags.db.empty()) store.emplace(Store::create(flags.db));
  Tools& a_tools = runner.tools({.executable = flags.a.python});
  Tools& b_tools = runner.tools({.executable = flags.b.python});
  for (auto& [a, b] : pairs) {
    a = resolved(a, a_tools);
    b = resolved(b, b_tools);
  }
  Run run{.info = flags.identity.describe(versions_of(b_tools), invocation)};
  if (store && store->find_info(run.info.id))
    throw InputError("{}: already has a run \"{}\"; choose another --run-id", flags.db,
                     run.info.id);

  check_format(format, pairs);

  // Bonferroni's rule: with no change at all, one command in 20 calls any of its cases different.
  const auto compared = std::ranges::count_if(
      pairs, [](const AbPair& pair) { return !pair.a.skip_reason && !pair.b.skip_reason; });
  const double confidence = 1 - ((1 - kConfidence) / std::max(1.0, static_cast<double>(compared)));
  const auto finish = [&](RunState state) {
    run.info.state = state;
    run.info.finished_at = utc_now();
    for (const AbPair& pair : std::span(pairs).subspan(run.results.size()))
      run.missing.push_back(pair.b.series);
    progress.clear();
    if (store) store->merge({&run, 1});
    print(format.write(run));
  };
  Seconds later{};
  for (const auto& [a, b] : pairs) later += expected_cost(a, b, {}).time();
  try {
    for (const auto& [a, b] : pairs) {
      progress.subject(
          fmt::format("[{}/{}] {}", run.results.size() + 1, pairs.size(), SeriesNames()(b.series)));
      const Seconds own = expected_cost(a, b, {}).time();
      progress.expect(own, later -= own);
      Result& result =
          run.results.emplace_back(runner.compare(a_tools, a, b_tools, b, confidence, run.info.id));
      std::ranges::copy(warnings, std::back_inserter(result.warnings));
      result.command = invocation.command_line;
      if (result.ab) result.ab->a_versions = versions_of(a_tools);
    }
  } catch (const Interrupted&) {
    finish(RunState::kInterrupted);
    throw;
  }
  finish(RunState::kFinished);
  const bool is_slower = std::ranges::any_of(run.results, [](const Result& result) {
    return result.ab && result.ab->verdict == AbVerdict::kSlower;
  });
  return passes_gate(run) && !(flags.strict && is_slower) ? kExitFine : kExitGateFailed;
}

}  // namespace

Action declare_ab(CLI::App& app) {
  const auto flags = std::make_shared<AbFlags>();
  app.description("Find out whether B is faster than A: two Pythons, or two settings");
  flags->cases.declare(app);
  declare_side(app, "--a", "A", flags->a);
  declare_side(app, "--b", "B", flags->b);
  app.add_flag("--dry-run", flags->dry_run, "List the pairs, and run none");
  app.add_flag("--cold", flags->cold, "Compile past every cache, to compare compile times too");
  app.add_flag("--strict", flags->strict, "Exit 1 if B is slower in any case");
  add_artifacts_option(app, flags->artifacts);
  app.add_option("--db", flags->db, "Also store the results in this SQLite file")
      ->type_name("FILE");
  add_format_option(app, flags->format);
  flags->identity.declare(app);
  return [flags](const Invocation& invocation) { return compare_sides(*flags, invocation); };
}

}  // namespace torchgauge::cli
