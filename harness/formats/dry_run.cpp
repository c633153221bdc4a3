#include "harness/formats/dry_run.hpp"

#include "harness/formats/run_json.hpp"

namespace torchgauge {

std::string format_plan(std::span<const PlannedCase> cases, std::string_view format) {
  if (format == "json") {
    Json list = Json::array();
    for (const auto& [series, skip_reason] : cases) {
      Json& item = list.emplace_back(series);
      item["skip_reason"] = skip_reason;
      item.erase("device_name");
      if (series.threads == 0) item["threads"] = nullptr;
    }
    return dump_json({{"cases", list}}) + "\n";
  }
  std::string text;
  for (const auto& [series, skip_reason] : cases) {
    text += label(series) + (skip_reason ? "  (skipped: " + printable(*skip_reason) + ")\n" : "\n");
  }
  return text;
}

}  // namespace torchgauge
