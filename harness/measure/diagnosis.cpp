#include "harness/measure/diagnosis.hpp"

namespace torchgauge {

Explanation diagnose(const LaunchPlan& plan, PythonEnvironment& own, PythonEnvironment& trusted,
                     const fs::path& script_folder) {
  const Case& spec = plan.backend.spec;
  const Host host = spec.kind().host;
  if (spec.series.backend == kEager || host == Host::kExecutable || host == Host::kOwnTool)
    return {.message =
                "Only transformers, inductor and aot_inductor can be taken apart into modules."};

  const TemporaryFolder folder(own.scratch.path());
  protocol::Diagnose request{.load = plan.load,
                             .module_samples = folder.path() / "modules.safetensors",
                             .dynamic = spec.compile.shapes == Shapes::kDynamic,
                             .folder = script_folder};
  request.load.inductor_configs = spec.own_options().inductor_settings();
  TimeLimit limit{.allowed = spec.timeout};
  const auto worker_in = [&](PythonEnvironment& python) {
    return python.workers.take(on_device_of(spec, python.installation.tool("worker")), limit);
  };
  worker_in(trusted)->call(
      protocol::SampleModules{.load = plan.load, .output = request.module_samples}, limit);
  protocol::Diagnose::Reply found = worker_in(own)->call(request, limit);
  if (spec.own_options().regional)
    found.message += " The search did not compile by regions; try the case without --regional too.";
  return {.module = found.module,
          .stage = found.stage,
          .subsystem = found.subsystem,
          .vanishes = found.vanishes,
          .script = found.script,
          .message = found.message};
}

}  // namespace torchgauge
