#include "harness/worker/profile.hpp"

#include <torch/csrc/autograd/profiler_kineto.h>

namespace torchgauge::worker {

void profile(LoadedTask& task, const protocol::Profile& request) {
  namespace profiler = torch::autograd::profiler;
  std::set activities{profiler::ActivityType::CPU};
  if (!task.loop().device().is_cpu()) activities.insert(profiler::ActivityType::CUDA);
  const profiler::ProfilerConfig config(profiler::ProfilerState::KINETO,
                                        /*report_input_shapes=*/true);
  profiler::prepareProfiler(config, activities);
  profiler::enableProfiler(config, activities);
  task.run({.max_passes = static_cast<std::size_t>(request.max_new_tokens)});
  profiler::disableProfiler()->save(request.output);
}

}  // namespace torchgauge::worker
