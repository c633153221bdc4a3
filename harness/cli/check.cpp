#include "harness/cli/check.hpp"

#include <iostream>

#include "harness/cli/run_formats.hpp"
#include "harness/report/run_notes.hpp"
#include "harness/report/verdict_report.hpp"

namespace torchgauge::cli {
namespace {

Report report_of_judged(const Run& run, const std::string& absent) {
  Report report{.facts = {describe_judged(run)}};
  for (const std::string& line : split(absent, '\n')) {
    if (!line.empty()) report.facts.push_back(line);
  }
  return report;
}

int check_run(const CheckFlags& flags, const Invocation& invocation) {
  const RunFormat& format = find_run_format(flags.format);
  Run run = flags.source.load_run(flags.run);
  if (flags.update) {
    for (const auto& file : Expectations(flags.expected).update(run.results, flags.given_reason()))
      std::cerr << "updated " << file.string() << "\n";
  }

  Expectations expectations(flags.expected);
  for (Result& result : run.results) result.verdict = expectations.check(result).verdict;
  const std::string absent = flags.strict ? absent_lines(run, expectations) : "";
  if (format.is_a_table()) {
    print(fmt::format("{}{}\n{}\n", verdict_lines(run, expectations, /*failures_only=*/false),
                      absent, describe_tally(tally(run))));
  } else {
    print(format.write(run));
    // A summary that is read alone must show why the gate failed.
    if (format.name == "markdown") print(report_in_markdown(report_of_judged(run, absent)));
    std::cerr << verdict_lines(run, expectations, /*failures_only=*/true) << absent;
  }
  std::cerr << describe_judged(run) << "\n"
            << update_advice(run, invocation.program, flags.expected, flags.source.flag());
  return passes_gate(run) && absent.empty() ? kExitFine : kExitGateFailed;
}

}  // namespace

Action declare_check(CLI::App& app) {
  const auto flags = std::make_shared<CheckFlags>();
  app.description("Hold a stored run, or a CSV of PyTorch's harness, to the expected statuses");
  CLI::Option* run = app.add_option("--run", flags->run, kRunHelp)->type_name("RUN");
  CLI::Option* actual =
      app.add_option("--actual", flags->actual, "An accuracy CSV, in a run's place")
          ->type_name("CSV")
          ->excludes(run);
  app.add_option("--checker", flags->checker, "With --actual: accuracy, graph_breaks or both")
      ->needs(actual);
  app.add_option("--expected", flags->expected, "A folder of expected CSVs, or one CSV")
      ->type_name("PATH")
      ->required();
  app.add_flag("--strict", flags->strict, "Also fail if an expected model is absent");
  CLI::Option* update =
      app.add_flag("--update", flags->update, "Merge the results into the expected CSVs");
  app.add_option("--reason", flags->reason, "Why a worse status is accepted")->needs(update);
  flags->source.declare(app);
  add_format_option(app, flags->format);
  return [flags, actual](const Invocation& invocation) {
    if (!flags->update && !std::filesystem::exists(flags->expected))
      throw InputError("{}: no such file or folder; --update makes it", flags->expected);
    return actual->empty() ? check_run(*flags, invocation) : check_csv(*flags, invocation);
  };
}

}  // namespace torchgauge::cli
