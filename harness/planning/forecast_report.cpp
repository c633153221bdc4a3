#include "harness/planning/forecast_report.hpp"

#include <algorithm>

#include "harness/report/cells.hpp"
#include "harness/results/series_names.hpp"
#include "harness/tasks/tasks.hpp"

namespace torchgauge {
namespace {

std::string with_thousands(std::int64_t count) {
  std::string digits = std::to_string(count);
  for (auto at = std::ssize(digits) - 3; at > 0; at -= 3) digits.insert(at, 1, ',');
  return digits;
}

std::string title_of_case(const Series& series) {
  return printable(
      fmt::format("{} {}{} {} {} {}", series.model, series.backend,
                  series.variant == Series{}.variant ? "" : " " + variant_in_words(series),
                  name_of(series.mode), name_of(series.dtype), shape_label(series)));
}

std::vector<std::string> row_of_placing(const DeviceFit& fit, const MemoryPlan& memory) {
  const auto time = [](std::optional<double> ms) { return ms ? format_value(kLatency, *ms) : "-"; };
  return {std::to_string(fit.tensor_parallel),
          format_bytes(memory.weight_bytes),
          format_bytes_or_dash(memory.cache_bytes),
          format_bytes_or_dash(memory.activation_bytes),
          format_bytes(memory.logit_bytes),
          format_bytes(memory.peak_bytes()),
          fit.fits ? "yes" : "no",
          with_thousands(fit.largest_batch.value_or(0)),
          with_thousands(fit.largest_context.value_or(0)),
          time(fit.ttft_ms ? fit.ttft_ms : fit.latency_ms),
          time(fit.prefill_communication_ms),
          time(fit.tpot_ms),
          time(fit.decode_communication_ms)};
}

void add_note(Report& report, const std::string& note) {
  if (std::ranges::count(report.notes, note) == 0) report.notes.push_back(note);
}

void add_forecast(const Forecast& forecast, const std::string& torch, Report& report) {
  const Series& series = forecast.series;
  const TaskKind& task = task_of(series.mode);
  Section section{.title = fmt::format("{}, {} parameters", title_of_case(series),
                                       with_thousands(forecast.parameters))};
  for (const char* title :
       {"Devices", "Weights", "Cache", "Activations", "Logits", "Per device", "Fits", "Max batch",
        "Max context", task.uses_kv_cache && task.times_prompt ? "TTFT ms" : "Latency ms",
        "Of it, comm.", "TPOT ms", "Of it, comm."})
    section.headings.push_back({.title = title, .numeric = true});
  if (forecast.loaded_parameters < forecast.parameters) {
    add_note(report, fmt::format("{}: only its text model is planned, with {} parameters",
                                 series.model, with_thousands(forecast.loaded_parameters)));
  }
  for (const DeviceFit& fit : forecast.degrees) {
    if (!fit.memory) {
      add_note(report, fmt::format("{}: {}", series.model, fit.obstacle.value_or("")));
      continue;
    }
    section.rows.push_back(row_of_placing(fit, *fit.memory));
    if (!fit.latency_ms) {
      add_note(report, fmt::format("No link between {} devices is known, so they have no times; "
                                   "--hardware takes a profile with one.",
                                   fit.tensor_parallel));
    } else if (fit.tensor_parallel > 1 && !forecast.all_to_all_cost) {
      add_note(report, fmt::format("torch {} has no all-to-all cost, so any exchange between "
                                   "experts is priced as an all-reduce.",
                                   torch));
    }
  }
  report.sections.push_back(std::move(section));
}

std::string describe_hardware(const Forecast& forecast) {
  const PlannedDevice& device = forecast.hardware;
  return fmt::format("{}: {}, of which {} is set aside; {:.4g} GB/s; {:.4g} TFLOP/s in {}",
                     device.name, format_bytes(device.memory_bytes),
                     format_bytes(device.reserved_bytes), device.limits.bytes_per_s / 1e9,
                     device.limits.flops_per_s / 1e12, name_of(forecast.series.dtype));
}

Report report_of_forecast(const Forecast& forecast, const std::string& torch) {
  if (forecast.error)
    return {.notes = {fmt::format("{}: no plan: {}", forecast.series.model, *forecast.error)}};
  Report report{.facts = {describe_hardware(forecast)}};
  add_forecast(forecast, torch, report);
  return report;
}

}  // namespace

Json forecasts_document(std::span<const Forecast> forecasts, const std::string& torch) {
  Json cases = Json::array();
  for (const Forecast& forecast : forecasts) {
    const Series& series = forecast.series;
    Json& item = cases.emplace_back(Json{{"model", series.model},
                                         {"backend", series.backend},
                                         {"variant", series.variant},
                                         {"mode", series.mode},
                                         {"dtype", series.dtype},
                                         {"batch_size", series.batch_size},
                                         {"prompt_tokens", series.prompt_tokens},
                                         {"new_tokens", series.new_tokens},
                                         {"error", forecast.error}});
    if (forecast.error) continue;
    item.update({{"hardware", forecast.hardware},
                 {"parameters", forecast.parameters},
                 {"loaded_parameters", forecast.loaded_parameters},
                 {"prefill_flops", forecast.prefill_flops},
                 {"decode_flops", forecast.decode_flops},
                 {"all_to_all_cost", forecast.all_to_all_cost},
                 {"degrees", forecast.degrees}});
  }
  return {{"torch", torch}, {"cases", cases}};
}

Report last_forecast_report(std::span<const Forecast> forecasts, const std::string& torch) {
  Report report = report_of_forecast(forecasts.back(), torch);
  if (forecasts.size() == 1)
    report.headline =
        "Planned, not measured. Times are rooflines, with PyTorch's estimate of communication.";
  for (const Forecast& earlier : forecasts.first(forecasts.size() - 1)) {
    const Report shown = report_of_forecast(earlier, torch);
    for (const std::string& fact : shown.facts) std::erase(report.facts, fact);
    for (const std::string& note : shown.notes) std::erase(report.notes, note);
  }
  return report;
}

}  // namespace torchgauge
