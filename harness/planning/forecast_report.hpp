#pragma once

#include <span>

#include "harness/planning/forecast.hpp"
#include "harness/report/report.hpp"

// What `plan` prints.

namespace torchgauge {

Json forecasts_document(std::span<const Forecast> forecasts, const std::string& torch);
/// What the last of them adds to the report of those before it.
Report last_forecast_report(std::span<const Forecast> forecasts, const std::string& torch);

}  // namespace torchgauge
