#include "harness/worker/profile.hpp"

#include <torch/csrc/autograd/profiler_kineto.h>

namespace torchgauge::worker {

void profile(Workload& workload, const protocol::Profile& request) {
  namespace profiler = torch::autograd::profiler;
  std::set activities{profiler::ActivityType::CPU};
  if (!workload.input_ids().is_cpu()) activities.insert(profiler::ActivityType::CUDA);
  const profiler::ProfilerConfig config(profiler::ProfilerState::KINETO,
                                        /*report_input_shapes=*/true);
  profiler::prepareProfiler(config, activities);
  profiler::enableProfiler(config, activities);
  workload.run_until(request.max_new_tokens);
  profiler::disableProfiler()->save(request.output);
}

}  // namespace torchgauge::worker
