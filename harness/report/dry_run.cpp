#include "harness/report/dry_run.hpp"

#include "harness/report/report.hpp"
#include "harness/results/run_json.hpp"

namespace torchgauge {

namespace {

std::string remarks_on(const PlannedCase& planned) {
  std::string text;
  if (planned.skip_reason) text += fmt::format("  (skipped: {})", *planned.skip_reason);
  if (planned.eager_declines)
    text += fmt::format("  (eager declines the model: {})", *planned.eager_declines);
  if (planned.has_expectation == false) text += "  (no expected row)";
  return printable(text);
}

}  // namespace

std::string RunEstimate::describe() const {
  const std::string compiling =
      compile_hours > 0
          ? fmt::format(", {} of it compiling,", format_duration(3600 * compile_hours))
          : "";
  return fmt::format("about {}{} and {} of disk; the store has times for {} of {}",
                     format_duration(3600 * hours), compiling, format_bytes(disk_bytes),
                     timed_cases, counted(static_cast<std::size_t>(cases), "case"));
}

std::string format_plan(std::span<const PlannedCase> cases, const RunEstimate& estimate,
                        std::string_view format) {
  if (format == "json") {
    Json list = Json::array();
    for (const PlannedCase& planned : cases) {
      Json& item = list.emplace_back(planned.series);
      item["skip_reason"] = planned.skip_reason;
      item["eager_declines"] = planned.eager_declines;
      item["has_expectation"] = planned.has_expectation;
      item.erase("device_name");
      if (planned.series.threads == 0) item["threads"] = nullptr;
    }
    return dump_json({{"cases", list}, {"estimate", estimate}}) + "\n";
  }
  SeriesNames names;
  for (const PlannedCase& planned : cases) names.add(planned.series);
  std::string text;
  for (const PlannedCase& planned : cases)
    text += names(planned.series) + remarks_on(planned) + "\n";
  return text;
}

}  // namespace torchgauge
