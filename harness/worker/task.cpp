#include "harness/worker/task.hpp"

#include "harness/worker/tasks/decode.hpp"
#include "harness/worker/tasks/forward.hpp"
#include "harness/worker/tasks/generate.hpp"
#include "harness/worker/tasks/prefill.hpp"

namespace torchgauge::worker {
namespace {

std::unique_ptr<Task> make_task(const protocol::Load& request, TokenLoop& loop) {
  if (request.mode == Mode::kForward) return std::make_unique<ForwardTask>(loop);
  if (request.mode == Mode::kGenerate) return std::make_unique<GenerateTask>(loop, request);
  if (request.mode == Mode::kPrefill) return std::make_unique<PrefillTask>(loop);
  if (request.mode == Mode::kDecode) return std::make_unique<DecodeTask>(loop, request);
  throw Error("this worker has no mode \"{}\"", name_of(request.mode));
}

}  // namespace

LoadedTask::LoadedTask(const protocol::Load& request, at::Device device,
                       std::unique_ptr<Backend> backend)
    : loop_(request, device, std::move(backend)),
      task_(make_task(request, loop_)),
      clock_(device) {}

LoadedTask::Run LoadedTask::run(TokenLoop::Extras extras, PhaseClock::Pause pause) {
  if (!setup_calls_) {
    // Any later run may be the one that is checked.
    loop_.set({.keep_outputs = true, .after_prompt = extras.after_prompt});
    task_->setup();
    setup_calls_ = loop_.backend().calls();
  }
  loop_.set(std::move(extras));
  (*task_).reset();
  clock_.start(std::move(pause));
  task_->run(clock_);
  return {.times = clock_.stop(), .tokens = loop_.tokens()};
}

Calls LoadedTask::calls() const {
  const Calls all = loop_.backend().calls();
  const Calls setup = setup_calls_.value_or(all);
  return {.compiled = all.compiled - setup.compiled, .replayed = all.replayed - setup.replayed};
}

}  // namespace torchgauge::worker
