#include "harness/cli/run_outlets.hpp"

#include <iostream>

#include "harness/report/run_notes.hpp"
#include "harness/report/terminal.hpp"
#include "harness/report/verdict_report.hpp"
#include "harness/results/series_names.hpp"

namespace torchgauge::cli {

void RunOutlets::read_expectations(const std::vector<Case>& cases) {
  const std::string& path = request_.flags.expected;
  if (path.empty()) return;
  if (!std::filesystem::exists(path)) {
    throw InputError(
        "{}: no such file or folder; run without --expected, and then make it with: {} check "
        "--db {} --expected {} --update",
        path, request_.invocation.program, shell_quote(request_.flags.db), shell_quote(path));
  }
  Expectations& expectations = expectations_.emplace(path);
  for (const Case& spec : cases) expectations.check({.series = spec.series});
}

void RunOutlets::prepare(const std::vector<Case>& cases) {
  read_expectations(cases);
  Run planned;
  for (const Case& spec : cases) {
    if (!spec.skip_reason) planned.missing.push_back(spec.series);
  }
  format_.write(planned);
  files_ = request_.flags.pytorch.output(planned.missing);
}

std::optional<bool> RunOutlets::has_expectation(const Series& series) {
  if (!expectations_) return std::nullopt;
  return expectations_->check({.series = series}).expected.has_value();
}

void RunOutlets::start_table(const Run& run) {
  live_table_ = fitted(lay_out_results(run.missing, expectations_.has_value()), table_width());
  print(describe_run(run.info) + "\n" + terminal_head(*live_table_));
}

void RunOutlets::judge(Result& result) {
  if (expectations_) result.verdict = expectations_->check(result).verdict;
}

void RunOutlets::show(const Result& result) const {
  if (live_table_) {
    print(terminal_row(*live_table_, result));
  } else {
    std::cerr << fmt::format("{}: {}\n", SeriesNames()(result.series), name_of(result.status));
  }
}

int RunOutlets::finish(const Run& run, const std::vector<Series>& of_other_shards) {
  if (files_) files_->write(run);
  Run shown = run;
  if (format() == "json")
    shown.missing.insert(shown.missing.end(), of_other_shards.begin(), of_other_shards.end());
  print(live_table_ ? terminal_foot(*live_table_, shown) : format_.write(shown));
  if (expectations_ || tally(run).judged() == 0) std::cerr << describe_judged(run) << "\n";
  if (expectations_) {
    const std::string failures = verdict_lines(run, *expectations_, /*failures_only=*/true);
    if (format_.is_a_table()) {
      print(failures);
    } else {
      std::cerr << failures;
    }
    std::cerr << update_advice(run, request_.invocation.program, request_.flags.expected,
                               "--db " + shell_quote(request_.flags.db));
  }
  if (!run.missing.empty()) {
    std::cerr << fmt::format("To finish it:\n  {} run --resume {} --db {}\n",
                             request_.invocation.program, shell_quote(printable(run.info.id)),
                             shell_quote(request_.flags.db));
  }
  return passes_gate(run) ? kExitFine : kExitGateFailed;
}

}  // namespace torchgauge::cli
