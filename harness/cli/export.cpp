#include <iostream>

#include "harness/cli/case_flags.hpp"
#include "harness/cli/common.hpp"
#include "harness/compile/exporter.hpp"
#include "harness/measure/runner.hpp"

namespace torchgauge::cli {
namespace {

struct ExportFlags {
  CaseFlags cases{{{"mode", "generate"}}};
  std::string to;
  std::string output;
  bool cold = false;
  std::string format;
};

std::string backend_for(const std::string& format) {
  const std::array<std::string_view, 3> backends{"aot_inductor", "stablehlo", "executorch"};
  return std::string(backends.at(find_name("--to", format, {"aoti", "stablehlo", "executorch"})));
}

/// A folder has one manifest, and one file of each name.
void require_one_model(const std::vector<Case>& cases) {
  for (const Case& spec : cases) {
    if (spec.skip_reason) throw InputError("{}: {}", label(spec.series), *spec.skip_reason);
    if (spec.is_quantized())
      throw InputError(
          "--quantize: export writes no quantised weights, so nothing could run its package; drop "
          "it, or measure the case with `torchgauge run`");
    Series other = spec.series;
    const Series& first = cases.front().series;
    if (other.mode != first.mode) other.new_tokens = first.new_tokens;
    other.mode = first.mode;
    const bool shares_files = &spec != &cases.front() && task_of(spec.series.mode).uses_kv_cache ==
                                                             task_of(first.mode).uses_kv_cache;
    if (other == first && cases.size() <= 2 && !shares_files) continue;
    throw InputError(
        "the flags come to {} cases, and export takes one, in one mode, or in forward and one "
        "other; choose it with "
        "--model and single values",
        cases.size());
  }
}

int export_model(ExportFlags& flags) {
  const std::string backend = backend_for(flags.to);
  if (!flags.cases.given("backend").empty()) throw InputError("--backend: export takes --to");
  flags.cases.given("backend") = {backend};
  Progress progress;
  Runner runner({.cold = flags.cold}, progress);
  std::vector<Case> cases = flags.cases.cases([&] {
    return kind_of(backend).only_on ? Device::kCpu : runner.tools().python.hardware.best_device();
  });
  require_one_model(cases);
  if (cases.front().requested.plain.regional && !cases.front().compile.regional)
    throw InputError("--regional: only --to aoti compiles each kind of layer once; drop it");
  if (cases.front().executables.contains(backend))
    throw InputError("the suite's own {} is a program, which cannot be exported", backend);
  catch_interrupts();
  resolve_cases(runner.tools().models, cases);
  make_folder("--output", flags.output);

  progress.subject(cases.front().series.model);
  try {
    const Export made =
        export_cases(runner.tools().models, cases, fs::absolute(flags.output), flags.cold);
    progress.clear();
    print_report(flags.format, export_report(made, flags.output), manifest_document(made));
    return kExitFine;
  } catch (const CaseFailure& failure) {
    progress.clear();
    for (const std::string& line : split(trim(failure.log()), '\n'))
      if (!line.empty()) std::cerr << printable(line) << "\n";
    std::cerr << "torchgauge: " << printable(failure.what()) << "\n";
    return kExitGateFailed;
  }
}

}  // namespace

Action declare_export(CLI::App& app) {
  const auto flags = std::make_shared<ExportFlags>();
  app.description("Write a model's graphs as StableHLO, an AOTInductor package or ExecuTorch");
  flags->cases.declare(app);
  app.add_option("--to", flags->to, "stablehlo or aoti, from config.json alone; or executorch")
      ->type_name("FORMAT")
      ->required();
  app.add_option("--output", flags->output, "The folder for the files and their manifest")
      ->type_name("DIR")
      ->required();
  app.add_flag("--cold", flags->cold, "Compile past Inductor's caches");
  add_report_format_option(app, flags->format);
  return [flags](const Invocation& /*invocation*/) { return export_model(*flags); };
}

}  // namespace torchgauge::cli
