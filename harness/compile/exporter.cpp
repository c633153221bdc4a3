#include "harness/compile/exporter.hpp"

#include <algorithm>
#include <list>

#include "harness/compile/compiler.hpp"
#include "harness/environment/machine.hpp"

namespace torchgauge {
namespace {

PreparedModel model_to_export(ModelLibrary& models, const Case& spec, TimeLimit& limit) {
  if (compiles_with_weights(spec))
    return models.prepare(spec, models.sources().files(spec, limit), limit);
  protocol::ModelFiles files = models.sources().without_weights(spec, limit);
  const protocol::Dimensions dimensions = models.inspect(spec, files, limit).dimensions;
  return {.files = std::move(files), .dimensions = dimensions};
}

/// A module that is being written.
struct Underway {
  ExportedModule* module;
  TimeLimit limit;
  std::unique_ptr<Compilation> compilation;

  /// Whether it is done.
  bool poll() {
    const std::optional<CompiledGraph> compiled = compilation->poll(limit);
    if (!compiled) return false;
    const protocol::Compile::Reply& reply = compiled->reply;
    module->arguments = reply.arguments;
    module->results = reply.results;
    module->calls = reply.calls;
    module->constants = reply.constants;
    module->arena_bytes = reply.arena_bytes;
    module->peak_device_bytes = reply.peak_device_bytes;
    return true;
  }
};

void write_modules(ModelLibrary& models, const Case& spec, const fs::path& folder, bool cold,
                   Export& made) {
  Progress& progress = models.python().progress;
  TimeLimit limit{.allowed = spec.timeout};
  const PreparedModel model = model_to_export(models, spec, limit);
  models.python().workers.dismiss_spares();
  const std::vector<GraphJob> jobs = graph_jobs(spec, model.files, model.dimensions);
  made.modules.reserve(made.modules.size() + jobs.size());
  std::list<Underway> underway;
  const auto wait_for_room = [&](std::size_t room) {
    while (underway.size() + room > made.at_once)
      underway.remove_if([](Underway& one) { return one.poll(); });
  };
  for (auto [name, request] : jobs) {
    if (std::ranges::count(made.modules, name, &ExportedModule::name) > 0) continue;
    if (request.target == Target::kXla) request.target = Target::kStablehlo;
    wait_for_room(1);
    ExportedModule& module = made.modules.emplace_back(
        ExportedModule{.name = name, .file = name + suffix_of(request.target)});
    request.output = folder / module.file;
    progress.stage("exporting");
    const auto note = [&module, &progress](const StageCost& cost) {
      module.stages.push_back(cost);
      progress.note(fmt::format("{}: {} took {:.1f} s and {}", module.file, cost.stage,
                                cost.seconds, format_bytes_or_dash(cost.peak_host_bytes)));
    };
    underway.push_back(
        {.module = &module,
         .limit = limit,
         .compilation = std::make_unique<Compilation>(models.python().installation, spec, request,
                                                      cold, std::nullopt, progress, note)});
  }
  wait_for_room(made.at_once);
}

}  // namespace

Export export_cases(ModelLibrary& models, std::span<const Case> cases, const fs::path& folder,
                    bool cold) {
  const Stopwatch stopwatch;
  const TemporaryFolder staging(folder);
  const Case& last = cases.back();
  // A conversion takes one core and little memory, where the other compilers take much of both.
  const bool in_pairs = last.kind().target == Target::kXla && describe_machine().cores > 1;
  Export made{.series = last.series,
              .holds_weights = compiles_with_weights(last),
              .at_once = in_pairs ? 2U : 1U,
              .versions = models.python().installation.versions()};
  for (const Case& spec : cases) {
    write_modules(models, spec, staging.path(), cold, made);
    made.series.new_tokens = std::max(made.series.new_tokens, spec.series.new_tokens);
  }
  made.revision = models.sources().revision(last);
  made.seconds = stopwatch.elapsed().count();
  for (ExportedModule& module : made.modules)
    module.bytes = fs::file_size(staging.path() / module.file);
  // An old manifest must never describe a new module.
  fs::remove(folder / kManifestFile);
  for (const ExportedModule& module : made.modules)
    fs::rename(staging.path() / module.file, folder / module.file);
  write_atomically(folder / kManifestFile, dump_json(manifest_document(made), 1) + "\n");
  return made;
}

}  // namespace torchgauge
