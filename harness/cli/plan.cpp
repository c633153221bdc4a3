#include "harness/cli/case_flags.hpp"
#include "harness/cli/common.hpp"
#include "harness/measure/runner.hpp"
#include "harness/planning/forecast_report.hpp"
#include "harness/planning/planner.hpp"

namespace torchgauge::cli {
namespace {

struct PlanFlags {
  CaseFlags cases{{{"backend", kEager}, {"mode", "generate"}}};
  std::string hardware = "local";
  std::vector<std::string> degrees;
  std::string format;
};

std::vector<std::int64_t> parse_degrees(const std::vector<std::string>& texts) {
  constexpr std::int64_t kMost = 4096;
  std::vector<std::int64_t> degrees;
  for (const std::string& text : texts) {
    for (const std::string& word : split(text, ',')) {
      const std::int64_t degree = parse_integer(trim(word)).value_or(0);
      if (degree < 1 || degree > kMost)
        throw InputError("--tensor-parallel: \"{}\" is not a whole number from 1 to {}", word,
                         kMost);
      if (std::ranges::count(degrees, degree) == 0) degrees.push_back(degree);
    }
  }
  return degrees;
}

int forecast_cases(const PlanFlags& flags) {
  std::optional<HardwareProfile> profile;
  if (lower_case(flags.hardware) != "local")
    profile = read_profile(flags.hardware, share_folder() / "hardware");
  const std::vector<std::int64_t> degrees = parse_degrees(flags.degrees);

  Progress progress;
  Runner runner({}, progress);
  std::vector<Case> cases = flags.cases.cases(
      [&] { return profile ? Device::kCuda : runner.tools().python.hardware.best_device(); });
  catch_interrupts();
  Planner planner(runner.tools().models, profile, degrees);
  const std::string& torch = runner.tools().python.installation.versions().at("torch");
  const bool as_one_document = flags.format == "json";
  std::vector<Forecast> forecasts;
  std::set<std::string> seen;
  for (Case& spec : cases) {
    if (spec.series.backend == kEager && spec.compile.changes_model())
      spec = with_backend(spec, std::string(kTransformers));
    // All kinds of weights have one plan, and so have all devices on a profile.
    const Series& series = spec.series;
    const Json traits{
        series.model,        series.config, series.backend,
        series.mode,         series.dtype,  series.options,
        shape_label(series), spec.prompt,   profile ? "" : describe_device(spec.device())};
    if (spec.skip_reason || !seen.insert(dump_json(traits)).second) continue;
    progress.subject(series.model);
    forecasts.push_back(planner.plan(spec));
    progress.clear();
    if (!as_one_document) print_report(flags.format, last_forecast_report(forecasts, torch), {});
  }
  if (forecasts.empty())
    throw InputError("every case is skipped; the first: {}",
                     cases.front().skip_reason.value_or(""));
  if (as_one_document) print_report(flags.format, {}, forecasts_document(forecasts, torch));
  return std::ranges::any_of(forecasts, [](const Forecast& one) { return one.error.has_value(); })
             ? kExitGateFailed
             : kExitFine;
}

}  // namespace

Action declare_plan(CLI::App& app) {
  const auto flags = std::make_shared<PlanFlags>();
  app.description("Say whether a model fits and how fast it can be, with no weights and no GPU");
  flags->cases.declare(app);
  app.add_option("--hardware", flags->hardware,
                 "local for this machine, a100, h100, h200, mi300x, or a YAML file")
      ->type_name("NAME")
      ->capture_default_str();
  add_repeated_option(app, "--tensor-parallel", flags->degrees,
                      "Devices to divide the model over; by default 1, 2, 4 and so on")
      ->type_name("LIST");
  add_report_format_option(app, flags->format);
  return [flags](const Invocation& /*invocation*/) { return forecast_cases(*flags); };
}

}  // namespace torchgauge::cli
