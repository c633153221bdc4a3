#include "harness/compile/export_report.hpp"

#include <algorithm>
#include <numeric>

#include "harness/results/run_json.hpp"

namespace torchgauge {

Json manifest_document(const Export& made) {
  Json manifest = made.series;
  for (const char* name : {"mode", "baseline"}) manifest.erase(name);
  if (!made.holds_weights) manifest["weights"] = nullptr;
  manifest.update({{"schema", 1},
                   {"revision", made.revision},
                   {"versions", made.versions},
                   {"modules", made.modules}});
  return manifest;
}

Report export_report(const Export& made, const std::filesystem::path& folder) {
  Section stages{.title = "Stages",
                 .headings = {{.title = "File"},
                              {.title = "Stage"},
                              {.title = "Time s", .numeric = true},
                              {.title = "Host peak", .numeric = true}}};
  Report report;
  std::vector<double> peaks;
  for (const ExportedModule& module : made.modules) {
    report.facts.push_back(fmt::format("{}: {}, {}", (folder / module.file).string(),
                                       format_bytes(static_cast<double>(module.bytes)),
                                       counted(module.arguments.size(), "argument")));
    double& peak = peaks.emplace_back();
    for (const StageCost& cost : module.stages) {
      stages.rows.push_back({module.file, cost.stage, fmt::format("{:.1f}", cost.seconds),
                             format_bytes_or_dash(cost.peak_host_bytes)});
      peak = std::max(peak, cost.peak_host_bytes.value_or(0));
    }
  }
  std::ranges::sort(peaks, std::greater());
  peaks.resize(made.at_once);
  const double together = std::reduce(peaks.begin(), peaks.end());
  report.headline =
      fmt::format("Exported {} in {}, {}, in {:.0f} s and at most {}", made.series.model,
                  name_of(made.series.dtype), shape_label(made.series), made.seconds,
                  together > 0 ? format_bytes(together) : "-");
  report.facts.push_back((folder / kManifestFile).string() + ": what each argument is");
  report.sections.push_back(std::move(stages));
  return report;
}

}  // namespace torchgauge
