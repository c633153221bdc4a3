#include "harness/measure/backend_sampler.hpp"

#include "harness/environment/machine.hpp"
#include "harness/operators/trace.hpp"
#include "harness/process/out_of_memory.hpp"
#include "harness/process/tree_memory.hpp"

namespace torchgauge {

BackendSampler::BackendSampler(const LaunchPlan& plan, TimeLimit& limit)
    : plan_(plan),
      limit_(limit),
      timing_{.disturbances =
                  DisturbanceLog(plan.backend.spec.budget.max_disturbance_percent / 100)} {
  const std::int64_t cores = describe_machine().cores;
  if (plan.load.device != Device::kCpu || plan.load.threads <= cores) return;
  timing_.disturbances.spoil_all(
      fmt::format("its {} threads had {} core{}; use --threads {} or fewer", plan.load.threads,
                  cores, cores == 1 ? "" : "s", cores));
}

void BackendSampler::while_awake(const std::function<void(Launch&)>& work) {
  if (!is_alive()) return;
  timing_.failure = attempt([&] {
    launch_->worker().resume();
    work(*launch_);
    launch_->worker().suspend();
  });
  if (!is_alive()) stop();
}

bool BackendSampler::can_pause() const {
  return plan_.load.device == Device::kCpu && plan().spec.kind().host != Host::kExecutable;
}

void BackendSampler::get_ready(Workers& workers) const {
  // A failure comes up again when it starts.
  if (plan_.worker.forks) attempt([&] { workers.start(plan_.worker, 1); });
}

void BackendSampler::start(Workers& workers) {
  timing_.failure =
      attempt([&] { launch_ = std::make_unique<Launch>(plan_, workers, limit_, timing_.reports); });
}

void BackendSampler::await_start() { while_awake(&Launch::await_start); }

void BackendSampler::load_for_ledger(Workers& workers) {
  const std::size_t loads = timing_.reports.load_s.size();
  while_awake([&](Launch& launch) {
    TimeLimit own_limit{.allowed = limit_.allowed};
    timing_.footprints = launch.load_for_ledger(own_limit);
  });
  // A failure to load is the case's own. A later one is that of the memory's figures.
  if (is_alive() || timing_.reports.load_s.size() == loads) return;
  timing_.memory_failure = timing_.failure;
  is_weighing_ = false;
  start(workers);
  await_start();
}

void BackendSampler::warm_up(Workers& workers, int number) {
  // A process's own memory does not depend on the others, as a GPU's does. The first launch may
  // compile, and holds a capture.
  is_weighing_ = is_alive() && number == 1 && plan().wants_memory() && can_pause();
  if (is_weighing_) load_for_ledger(workers);
  while_awake([&](Launch& launch) {
    if (!is_weighing_) launch.load();
    launch.warm_up();
    is_weighing_ = is_weighing_ && reset_high_water_mark(launch.worker().id());
  });
}

bool BackendSampler::confirm_warm_up() {
  bool was_enough = true;
  while_awake([&](Launch& launch) {
    was_enough = launch.confirm_warm_up(timing_.samples.back().latency_ms);
  });
  return was_enough;
}

void BackendSampler::take_turn(protocol::TakeSample& request, Attempt& attempt) {
  while_awake([&](Launch& launch) {
    attempt.delays.add_during(launch.worker().id(),
                              [&] { attempt.runs = launch.take_turn(request); });
    request.core = attempt.runs.reply.core;
    if (attempt.is_done()) timing_.voided_samples += attempt.runs.voided;
  });
}

void BackendSampler::keep(Sample place, const Attempt& best, int attempts) {
  if (!is_alive()) return;
  if (std::exchange(is_weighing_, false))
    timing_.peak_host_bytes = high_water_mark(launch_->worker().id());
  timing_.disturbances.keep(place.launch, best.disturbance(), attempts);
  const protocol::TakeSample::Reply& reply = best.runs.reply;
  waited_ += best.runs.waited;
  sampled_ += Seconds(reply.latency_ms * place.iterations / 1000);
  place.latency_ms = reply.latency_ms;
  place.wall_ms = reply.wall_ms;
  for (const std::string& phase : plan_.load.phases) place.phases[phase] = reply.phases[phase];
  timing_.samples.push_back(place);
  std::ranges::copy(reply.step_ms, std::back_inserter(timing_.steps[place.launch]));
}

void BackendSampler::check_clock() {
  constexpr double kLeastShare = 0.005;
  if (!is_alive() || sampled_ >= kLeastShare * waited_) return;
  timing_.failure = CaseFailure(
      Status::kFailToRun,
      fmt::format("the worker's samples add up to {:.3g} s, where the runner waited {:.3g} s; are "
                  "they in milliseconds?",
                  sampled_.count(), waited_.count()));
}

void BackendSampler::capture() {
  while_awake([&](Launch& launch) {
    fs::remove(plan_.experts);
    if (TokenChoice* choice = launch.capture({.output = plan_.capture, .experts = plan_.experts}))
      choice->capture = plan_.capture;
  });
}

void BackendSampler::profile(Sample place, std::optional<int> core) {
  if (!is_alive() || timing_.profile_failure || !plan().profiles_launch(place.launch)) return;
  const protocol::Profile request{.output = plan_.trace,
                                  .max_new_tokens = plan().spec.explain ? 8 : 4,
                                  .iterations = place.iterations,
                                  .core = core,
                                  .with_shapes = false,
                                  .with_code = plan().spec.explain && timing_.profiles.empty()};
  const Work work(plan().spec.series);
  const std::int64_t profiled_steps = request.max_new_tokens - 1;
  const TraceKind kind{
      .on_gpu = plan_.load.device != Device::kCpu,
      .step_weight = static_cast<double>(std::max(work.decode_steps, profiled_steps)) /
                     static_cast<double>(profiled_steps),
      .starts_with_steps = !work.task.times_prompt};
  const auto failure = attempt([&] {
    TimeLimit own_limit{.allowed = limit_.allowed};
    Worker& worker = launch_->worker();
    worker.resume();
    timing_.kernel_code.merge(worker.call(request, own_limit).kernel_code);
    worker.suspend();
    TraceFindings found = read_trace(MappedFile(plan_.trace).text(), kind);
    timing_.profiles[place.launch].push_back(std::move(found.operators));
    timing_.attention_kernels.merge(found.attention_kernels);
  });
  std::error_code absent;
  fs::remove(plan_.trace, absent);  // Before the kernel writes it back, beside later samples.
  if (!failure) return;
  timing_.profile_failure = failure->what();
  stop();
}

void BackendSampler::capture_untimed(Workers& workers) {
  start(workers);
  await_start();
  while_awake([](Launch& launch) {
    launch.load();
    launch.first_run();
  });
  capture();
  if (plan().spec.compile.attention) profile({}, std::nullopt);
  stop();
}

void BackendSampler::forget_launch(int number, bool was_disturbed) {
  std::erase_if(timing_.samples, [&](const Sample& one) { return one.launch == number; });
  timing_.steps.erase(number);
  if (was_disturbed) {
    timing_.disturbances.retake(number);
  } else {
    timing_.disturbances.forget(number);
  }
}

void BackendSampler::start_over() {
  if (found_no_room()) timing_.failure.reset();
  timing_.samples.clear();
  timing_.steps.clear();
  timing_.profiles.clear();
  timing_.profile_failure.reset();
  timing_.disturbances.start_over();
  timing_.reports.load_s.clear();
  for (auto& [digest, choice] : timing_.reports.choices) choice.capture.reset();
}

bool BackendSampler::found_no_room() const {
  const std::optional<CaseFailure>& failure = timing_.failure;
  return failure &&
         (failure->status == Status::kOutOfMemory || says_device_is_taken(failure->what()));
}

}  // namespace torchgauge
