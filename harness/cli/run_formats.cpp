#include "harness/cli/run_formats.hpp"

#include <algorithm>

#include "harness/pytorch_compat/pytorch_tables.hpp"
#include "harness/report/flat_rows.hpp"
#include "harness/report/google_benchmark.hpp"
#include "harness/report/junit.hpp"
#include "harness/report/ledgers.hpp"
#include "harness/report/markdown.hpp"
#include "harness/report/terminal.hpp"
#include "harness/results/run_json.hpp"

namespace torchgauge {
namespace {

constexpr std::array kFormats{
    RunFormat{.name = "table",
              .write = [](const Run& run) { return format_terminal(run, table_width()); }},
    RunFormat{.name = "wide", .write = [](const Run& run) { return format_terminal(run); }},
    RunFormat{.name = "json", .write = [](const Run& run) { return dump_json(run) + "\n"; }},
    RunFormat{.name = "markdown", .write = format_markdown},
    RunFormat{.name = "csv", .write = format_flat_csv},
    RunFormat{.name = "memory", .write = format_ledgers},
    RunFormat{.name = "junit", .write = format_junit},
    RunFormat{.name = "google-benchmark", .write = format_google_benchmark},
    RunFormat{
        .name = "pytorch-accuracy",
        .write = [](const Run& run) { return format_pytorch_csv(run, PytorchKind::kAccuracy); }},
    RunFormat{
        .name = "pytorch-performance",
        .write = [](const Run& run) { return format_pytorch_csv(run, PytorchKind::kPerformance); }},
    RunFormat{.name = "pytorch-json",
              .write =
                  [](const Run& run) {
                    return format_pytorch_records(run, PytorchKind::kAccuracy) +
                           format_pytorch_records(run, PytorchKind::kPerformance);
                  }},
};

}  // namespace

std::vector<std::string_view> run_format_names() {
  std::vector<std::string_view> names(kFormats.size());
  std::ranges::transform(kFormats, names.begin(), &RunFormat::name);
  return names;
}

const RunFormat& find_run_format(std::string_view name) {
  return kFormats.at(find_name("--format", name, run_format_names()));
}

}  // namespace torchgauge
