
#include <iostream>

#include "harness/accuracy/verdict_report.hpp"
#include "harness/cli/common.hpp"
#include "harness/formats/columns.hpp"
#include "harness/formats/run_formats.hpp"

namespace torchgauge::cli {
namespace {

struct Flags {
  std::string run;
  std::string db;
  std::string expected;
  std::string format;
  bool update = false;
  std::string reason;
};

int check(const Flags& flags, const Invocation& invocation) {
  const RunFormat& format = find_run_format(flags.format);
  if (!flags.update && !std::filesystem::exists(flags.expected)) {
    throw InputError("{}: no such file or folder; --update makes it", flags.expected);
  }
  Run run = load_run(flags.db, flags.run);
  if (flags.update) {
    const std::string reason(trim(flags.reason));
    const auto written =
        Expectations(flags.expected)
            .update(run.results, reason.empty() ? std::nullopt : std::optional(reason));
    for (const std::filesystem::path& file : written)
      std::cerr << "updated " << file.string() << "\n";
  }

  Expectations expectations(flags.expected);
  for (Result& result : run.results) result.verdict = expectations.check(result).verdict;
  if (format.name == "table") {
    print(fmt::format("{}\n{}\n", verdict_lines(run, expectations, /*failures_only=*/false),
                      describe_tally(tally(run))));
  } else {
    print(format.write(run));
    std::cerr << verdict_lines(run, expectations, /*failures_only=*/true);
  }
  std::cerr << update_advice(run, invocation.program, flags.expected, flags.db);
  return passes_gate(run) ? kExitFine : kExitGateFailed;
}

}  // namespace

Action declare_check(CLI::App& app) {
  const auto flags = std::make_shared<Flags>();
  app.description("Hold a stored run to the expected statuses");
  app.add_option("--run", flags->run, "A run's id; the latest by default")->type_name("RUN");
  app.add_option("--expected", flags->expected, "A folder of expected CSVs, or one CSV")
      ->type_name("PATH")
      ->required();
  CLI::Option* update =
      app.add_flag("--update", flags->update, "Merge the run into the expected CSVs");
  app.add_option("--reason", flags->reason, "Why a worse status is accepted")->needs(update);
  add_db_option(app, flags->db);
  add_format_option(app, flags->format);
  return [flags](const Invocation& invocation) { return check(*flags, invocation); };
}

}  // namespace torchgauge::cli
