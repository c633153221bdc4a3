#include "harness/measure/prepare.hpp"

#include "harness/base/digest.hpp"
#include "harness/compile/artifacts.hpp"
#include "harness/measure/inputs.hpp"
#include "harness/results/run_json.hpp"

namespace torchgauge {

SharedLoad prepare_model(ModelLibrary& models, const Case& workload, const fs::path& folder) {
  TimeLimit limit{.allowed = workload.timeout};
  // A prompt that cannot be tokenized should not wait for the weights.
  const auto text = workload.prompt.empty()
                        ? std::vector<std::int64_t>()
                        : models.sources().encode(workload, workload.prompt, limit);
  const auto [files, dimensions, untied, lacks_head] =
      models.prepare(workload, models.sources().files(workload, limit), limit);
  const Series& series = workload.series;
  protocol::Load load{.model = files,
                      .dimensions = dimensions,
                      .device = series.device,
                      .threads = series.threads,
                      .numerics = workload.numerics,
                      .mode = series.mode,
                      .input_ids = text.empty() ? random_prompts(workload, dimensions)
                                                : text_prompts(workload, dimensions, text),
                      .new_tokens = series.new_tokens,
                      .training = workload.training};
  for (const Work work(series); const Phase& phase : work.phases) {
    if (phase.span == Span::kMarked) load.phases.emplace_back(phase.time.name);
  }
  if (!dimensions.inputs.empty())
    write_inputs(workload, dimensions, load.features.emplace(folder / "features.safetensors"));
  return {.load = load, .untied = untied, .lacks_head = lacks_head};
}

Preparation prepare_backend(PackageCache& packages, LaunchPlan launch,
                            std::span<const Case> upcoming, const fs::path& folder,
                            TimeLimit& limit) {
  const Case& spec = launch.backend.spec;
  const std::string& backend = spec.series.backend;
  protocol::Load& load = launch.load;
  load.backend = backend;
  load.cudagraphs = spec.own_options().cudagraphs;
  launch.worker = on_device_of(spec, packages.installation().worker_of(backend, spec.executables));
  std::optional<CompiledCase> compiled;
  if (spec.kind().compiles == Compiles::kJustInTime) {
    load.compiler = name_of(spec.compile.compiler);
    load.code_folder = code_folder(launch.artifacts);
    load.dynamo = spec.compile.dynamo_options();
    load.inductor_configs = spec.own_options().inductor_settings();
    // Inductor's own key holds torch's files, but no code that patches them as Python starts.
    load.cache_tag = digest(dump_json(packages.toolchains().of(backend)));
    if (packages.is_cold())
      launch.worker.environment.merge(empty_caches(folder / digest(dump_json(spec.series))));
  } else if (spec.kind().compiles != Compiles::kNever) {
    std::vector<PackageOrder> orders = packages.orders(spec, load.model, load.dimensions);
    for (PackageOrder& order : orders) order.artifacts = launch.artifacts;
    compiled = packages.get(orders, upcoming, limit);
    load.packages = compiled->packages;
  }
  return {.launch = std::move(launch), .compiled = compiled, .cold = packages.is_cold()};
}

Json program_of(const LaunchPlan& launch, Toolchains& toolchains) {
  const Case& spec = launch.backend.spec;
  const protocol::Load& load = launch.load;
  Series work = spec.series;
  work.variant.clear();
  work.options.clear();
  Json program{{"work", work},
               {"weights", {spec.source.location, spec.source.revision, spec.seed}},
               {"device", spec.device_index},
               {"input_ids", load.input_ids},
               {"numerics", load.numerics},
               {"cudagraphs", load.cudagraphs},
               {"compiler", {load.compiler, load.inductor_configs, load.dynamo}},
               {"model",
                {load.model.function, load.model.model_class, load.model.autocast, load.training,
                 load.model.quantize, load.model.attention}},
               {"executables", spec.executables},
               {"host", spec.kind().host == Host::kCpp ? toolchains.libtorch()
                                                       : toolchains.of(work.backend)}};
  for (const protocol::Package& package : load.packages)
    program["packages"].push_back(package.code_digest.value_or(package.path));
  return program;
}

}  // namespace torchgauge
