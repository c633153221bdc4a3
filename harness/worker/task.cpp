#include "harness/worker/task.hpp"

#include <ATen/record_function.h>

#include "harness/worker/tasks/decode.hpp"
#include "harness/worker/tasks/forward.hpp"
#include "harness/worker/tasks/generate.hpp"
#include "harness/worker/tasks/prefill.hpp"

namespace torchgauge::worker {
namespace {

void mark_in_trace(const char* label) { RECORD_USER_SCOPE(label); }

std::unique_ptr<Task> make_task(const protocol::Load& request, TokenLoop& loop) {
  if (request.mode == Mode::kForward) return std::make_unique<ForwardTask>(loop);
  if (request.mode == Mode::kGenerate) return std::make_unique<GenerateTask>(loop, request);
  if (request.mode == Mode::kPrefill) return std::make_unique<PrefillTask>(loop);
  if (request.mode == Mode::kDecode) return std::make_unique<DecodeTask>(loop, request);
  throw Error("this worker has no mode \"{}\"", name_of(request.mode));
}

}  // namespace

void PhaseClock::start() {
  marked_.clear();
  synchronize(device_);
  mark_in_trace("torchgauge|mark|start");
  start_.mark();
}

void PhaseClock::mark(const Metric& phase) {
  marks_.try_emplace(phase.name, device_).first->second.mark();
  marked_.push_back(phase.name);
  if (phase.name == kTtft.name) mark_in_trace("torchgauge|mark|ttft");
}

protocol::TakeSample::Reply PhaseClock::stop() {
  end_.mark();
  mark_in_trace("torchgauge|mark|end");
  protocol::TakeSample::Reply times{.latency_ms = end_.milliseconds_since(start_),
                                    .wall_ms = start_.wall_milliseconds_ago()};
  const Moment* last = &start_;
  for (const std::string_view phase : marked_) {
    const Moment& mark = marks_.at(phase);
    times.phases[phase] = mark.milliseconds_since(*std::exchange(last, &mark));
  }
  return times;
}

LoadedTask::LoadedTask(const protocol::Load& request, at::Device device,
                       std::unique_ptr<Backend> backend)
    : loop_(request, device, std::move(backend)),
      task_(make_task(request, loop_)),
      clock_(device) {}

LoadedTask::Run LoadedTask::run(TokenLoop::Extras extras) {
  if (!setup_calls_) {
    // Any later run may be the one that is checked.
    loop_.set({.keep_outputs = true, .after_prompt = extras.after_prompt});
    task_->setup();
    setup_calls_ = loop_.backend().calls();
  }
  loop_.set(std::move(extras));
  (*task_).reset();
  clock_.start();
  task_->run(clock_);
  return {.times = clock_.stop(), .tokens = loop_.tokens()};
}

Calls LoadedTask::calls() const {
  const Calls all = loop_.backend().calls();
  const Calls setup = setup_calls_.value_or(all);
  return {.compiled = all.compiled - setup.compiled, .replayed = all.replayed - setup.replayed};
}

}  // namespace torchgauge::worker
