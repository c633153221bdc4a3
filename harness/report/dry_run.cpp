#include "harness/report/dry_run.hpp"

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

std::string format_plan(std::span<const PlannedCase> cases, std::string_view format) {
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
    return dump_json({{"cases", list}}) + "\n";
  }
  SeriesNames names;
  for (const PlannedCase& planned : cases) names.add(planned.series);
  std::string text;
  for (const PlannedCase& planned : cases)
    text += names(planned.series) + remarks_on(planned) + "\n";
  return text;
}

}  // namespace torchgauge
