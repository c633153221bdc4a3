#include <iostream>

#include "harness/cli/check.hpp"
#include "harness/cli/run_formats.hpp"
#include "harness/pytorch_compat/checkers.hpp"

namespace torchgauge::cli {
namespace {

void require_accuracy_column(const Sheet& sheet, bool counts_breaks) {
  if (sheet.has("accuracy")) return;
  throw InputError("{}:{}: has no \"accuracy\" column; {}", sheet.file, sheet.table.header.line,
                   counts_breaks ? "check the counts alone with --checker graph_breaks"
                                 : "name a file that has one");
}

/// Each checker that applies, with its lines.
std::map<std::string, std::vector<CheckLine>> run_checkers(std::string_view checker, bool strict,
                                                           const Sheet& actual,
                                                           const Sheet& expected) {
  const bool counts_breaks = actual.has("graph_breaks") && expected.has("graph_breaks");
  std::map<std::string, std::vector<CheckLine>> lines;
  if (checker != "graph_breaks") {
    require_accuracy_column(expected, counts_breaks);
    require_accuracy_column(actual, counts_breaks);
    lines["accuracy"] = check_accuracy(actual, expected);
  }
  // Where every model failed to load, PyTorch's harness writes no counters.
  const bool is_checkable = actual.has("graph_breaks") || actual.has("accuracy");
  if (checker == "graph_breaks" && (!expected.has("graph_breaks") || !is_checkable)) {
    lines["graph_breaks"] = {{.model = is_checkable ? expected.file : actual.file,
                              .verdict = "INVALID",
                              .fails = true,
                              .column = "graph_breaks",
                              .expected = "a column"}};
  } else if (checker == "graph_breaks" || (checker == "both" && counts_breaks)) {
    lines["graph_breaks"] = check_graph_breaks(actual, expected);
  } else if (checker == "both") {
    std::cerr << "graph breaks are not checked, since one of the files has no such column\n";
  }
  lines["models"] = find_absent(actual, expected, strict);
  if (actual.rows.empty())
    lines["models"].push_back({.model = actual.file,
                               .verdict = "INVALID",
                               .fails = true,
                               .column = "rows",
                               .actual = "0",
                               .expected = "1 or more"});
  return lines;
}

}  // namespace

int check_csv(const CheckFlags& flags, const Invocation& invocation) {
  const std::string_view format = find_run_format(flags.format).name;
  if (format != "table" && format != "json" && format != "markdown")
    throw InputError("--format: with --actual, choose from table, json, markdown");
  if (std::filesystem::is_directory(flags.expected))
    throw InputError("{}: is a folder; with --actual, name the one expected CSV", flags.expected);
  const std::vector<std::string_view> names{"both", "accuracy", "graph_breaks"};
  const std::string_view checker = names.at(find_name("--checker", as_key(flags.checker), names));
  const Sheet actual = read_sheet(flags.actual);
  if (flags.update) {
    update_expected(actual, flags.expected, flags.given_reason());
    std::cerr << "updated " << flags.expected << "\n";
  }

  std::string text;
  bool update_would_help = false;
  Json checks = Json::array();
  Section failures{.title = "Failures",
                   .headings = {{"model"}, {"verdict"}, {"column"}, {"actual"}, {"expected"}}};
  for (const auto& [name, lines] :
       run_checkers(checker, flags.strict, actual, read_sheet(flags.expected))) {
    if (!lines.empty()) text += fmt::format("Checking {}:\n{}\n", name, format_check_lines(lines));
    for (const auto& [model, verdict, fails, column, found, wanted] : lines) {
      checks.push_back({{"checker", name},
                        {"model", model},
                        {"verdict", verdict},
                        {"fails_gate", fails},
                        {"column", column},
                        {"actual", found},
                        {"expected", wanted}});
      if (fails && name != "models" && verdict != "INVALID" && actual.has("accuracy"))
        update_would_help = true;
      if (fails) failures.rows.push_back({model, verdict, column, found, wanted});
    }
  }
  const std::string headline =
      fmt::format("{} of {} failed", failures.rows.size(), counted(checks.size(), "check"));
  if (format == "table") {
    print(text + headline + "\n");
  } else {
    print_report(std::string(format), {.headline = headline, .sections = {failures}},
                 {{"checks", checks}});
  }
  if (failures.rows.empty()) return kExitFine;
  if (!update_would_help) return kExitGateFailed;
  std::cerr << fmt::format(
      "To expect these results from now on:\n  {} check --actual {} --expected {} --update "
      "--reason TEXT\n",
      invocation.program, shell_quote(flags.actual), shell_quote(flags.expected));
  return kExitGateFailed;
}

}  // namespace torchgauge::cli
