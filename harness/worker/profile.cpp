#include "harness/worker/profile.hpp"

#include <ATen/record_function.h>
#include <torch/csrc/autograd/profiler_kineto.h>

#include "harness/worker/measure.hpp"

/// A package calls this with a label before each kernel, and with null after it.
extern "C" void torchgauge_kernel(const char* label) noexcept {
  if (!at::hasThreadLocalCallbacks()) return;
  thread_local std::optional<at::RecordFunction> range;
  range.reset();
  if (label != nullptr) range.emplace(at::RecordScope::USER_SCOPE).before(label);
}

namespace torchgauge::worker {

void profile(LoadedTask& task, const protocol::Profile& request) {
  namespace profiler = torch::autograd::profiler;
  std::set activities{profiler::ActivityType::CPU};
  if (!task.loop().device().is_cpu()) activities.insert(profiler::ActivityType::CUDA);
  const profiler::ProfilerConfig config(profiler::ProfilerState::KINETO, request.with_shapes);
  profiler::prepareProfiler(config, activities);
  profiler::enableProfiler(config, activities);
  if (request.core) move_to(*request.core);
  for (int i = 0; i < request.iterations; ++i)
    task.run({.max_passes = static_cast<std::size_t>(request.max_new_tokens)});
  profiler::disableProfiler()->save(request.output);
}

}  // namespace torchgauge::worker
