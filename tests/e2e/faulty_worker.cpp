// The real worker, with the fault that $FAULT names planted in the backend $FAULT_BACKEND.

#include <ATen/ops/empty.h>
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <csignal>
#include <fstream>
#include <limits>
#include <thread>

#include "harness/base/files.hpp"
#include "harness/base/system.hpp"
#include "harness/worker/replay.hpp"
#include "harness/worker/serve.hpp"
#include "tests/e2e/recorded_operators.hpp"

namespace torchgauge::worker {
namespace {

using namespace std::chrono_literals;

std::string setting(const char* name) { return environment_variable(name).value_or(""); }

void exhaust_memory() { at::empty({std::int64_t{1} << 50}, at::kByte); }

/// There is room for the one process that holds the lock.
bool takes_the_only_place() {
  return flock(open(setting("FAULT_FILE").c_str(), O_CREAT | O_RDWR, 0600), LOCK_EX | LOCK_NB) == 0;
}

/// Notes who is running, and the state of each of the runner's other children.
void note_turn(const std::string& backend) {
  std::ofstream log(setting("FAULT_FILE"), std::ios::app);
  log << backend << ' ' << getpid();
  for (const fs::directory_entry& process : fs::directory_iterator("/proc")) {
    const fs::path status = process.path() / "status";
    if (proc_field(status, "PPid") == std::to_string(getppid()) &&
        proc_field(status, "Pid") != std::to_string(getpid())) {
      log << ' ' << proc_field(status, "State").value_or("?").front();
    }
  }
  log << '\n';
}

class Faulty : public Backend {
 public:
  Faulty(std::unique_ptr<Backend> inner, std::string backend)
      : inner_(std::move(inner)), backend_(std::move(backend)) {}

  [[nodiscard]] std::vector<protocol::CacheShape> cache_shapes() const override {
    return inner_->cache_shapes();
  }
  [[nodiscard]] std::vector<protocol::TensorShape> state_shapes() const override {
    return inner_->state_shapes();
  }

  std::vector<models::LayerCache> encode(const models::NamedTensors& inputs) override {
    return inner_->encode(inputs);
  }

  at::Tensor forward(const at::Tensor& input_ids, const models::Context& context) override {
    begin_run();
    const at::Tensor logits = inner_->forward(input_ids, context);
    if (fault_ == "one_position") logits[0][617].copy_(logits[0][616]);
    return spoil(logits);
  }

  at::Tensor step(const at::Tensor& input_ids, const models::Context& context) override {
    const std::int64_t start = context.position.start;
    if (start == 0) begin_run();
    if (fault_ == "slow") std::this_thread::sleep_for(start == 0 ? 60ms : 20ms);
    if (!context.state.empty()) return step_with_state(input_ids, context);
    // Only the first run writes a position. Later ones would pass on what that left there.
    const bool loses_its_write =
        fault_ == "writes_once" && start > 0 && !written_.insert(start).second;
    const at::Tensor slot = context.cache.front().values.select(2, start);
    const at::Tensor before = loses_its_write ? slot.clone() : at::Tensor();
    const at::Tensor logits = inner_->step(input_ids, context);
    if (loses_its_write) slot.copy_(before);
    if (fault_ == "cache_shift" && start > 0) {
      for (const at::Tensor& buffer : {context.cache.front().keys, context.cache.front().values}) {
        buffer.select(2, start - 1).copy_(buffer.select(2, start));
        buffer.select(2, start).zero_();
      }
    }
    return spoil(logits);
  }

  [[nodiscard]] Calls calls() const override { return inner_->calls(); }

  [[nodiscard]] std::vector<at::Tensor> chosen_experts() const override {
    return fault_ == "keeps_its_experts_secret" ? std::vector<at::Tensor>()
                                                : inner_->chosen_experts();
  }

 private:
  at::Tensor step_with_state(const at::Tensor& input_ids, const models::Context& context) {
    const auto spoilt = context.state.last(1);
    const std::vector<at::Tensor> before = models::copies_of(spoilt);
    at::Tensor logits = inner_->step(input_ids, context);
    if (fault_ == (context.position.start == 0 ? "prefill_keeps_its_state" : "stale_state"))
      models::restore(spoilt, before);
    return logits;
  }

  void begin_run() {
    ++runs_;
    if (fault_ == "warms_slowly")
      std::this_thread::sleep_for(30ms * std::max(0.2, 1 - (0.04 * runs_)));
    if (fault_ == "watch") note_turn(backend_);
    if (fault_ == "turns_deterministic")
      at::globalContext().setDeterministicAlgorithms(true, false);
    if (fault_ == "hoard" && runs_ == 1) at::empty({1 << 30}, at::kByte).fill_(1);
    if (fault_ == "leak" && runs_ == 1)
      kept_.push_back(at::empty({500'000'000}, at::kByte).fill_(1));
    if (runs_ < 3) return;
    if (fault_ == "killed") raise(SIGKILL);
    if (fault_ == "out_of_memory") exhaust_memory();
    if (fault_ == "hangs") {
      std::ofstream(setting("FAULT_FILE")) << "hanging";
      std::this_thread::sleep_for(1h);
    }
  }

  at::Tensor spoil(const at::Tensor& logits) {
    if (fault_ == "nan") logits[0][-1][7].fill_(std::numeric_limits<float>::quiet_NaN());
    if (fault_ == "offset") logits.add_(3e-4);
    if (fault_ == "unstable") logits[0][-1][runs_ % 2].fill_(1000);
    // As a GPU's atomics do, it turns ties one way or the other.
    if (fault_.starts_with("jitter"))
      logits.slice(2, 1, std::nullopt, 2).add_(runs_ % 2 == 0 ? 1e-5 : -1e-5);
    // Late in one warm-up run, where no capture sees it.
    if (fault_ == "jitter_and_race" && runs_ == 2 &&
        ++calls_in_run_ == std::stoi(setting("RACE_AT")))
      logits[0][-1].neg_();
    return logits;
  }

  std::unique_ptr<Backend> inner_;
  std::string backend_;
  std::string fault_ = setting("FAULT");
  std::vector<at::Tensor> kept_;
  std::set<std::int64_t> written_;
  int runs_ = 0;
  int calls_in_run_ = 0;
};

/// With graphs that a CPU can record.
std::unique_ptr<Backend> make_on_cpu(protocol::Load request, at::Device device,
                                     const std::string& fault) {
  if (!device.is_cpu()) return make_backend(request, device);
  const bool replays = std::exchange(request.cudagraphs, false) || fault.starts_with("replays");
  std::unique_ptr<Backend> backend = make_backend(request, device);
  if (!replays || fault == "never_replays") return backend;
  if (request.backend == "eager" && fault != "replays_nothing")
    return with_replay(std::move(backend), record_operators);
  // A package's kernels are no operators, so its call is made again.
  return with_replay(std::move(backend), [fault](at::Device, const std::function<void()>& work) {
    work();
    return fault == "replays_nothing" ? [] {} : work;
  });
}

std::unique_ptr<Backend> make_faulty(protocol::Load request, at::Device device) {
  const std::string fault = setting("FAULT");
  const std::string backend = request.backend;
  if (setting("FAULT_BACKEND") != backend && setting("FAULT_BACKEND") != "all")
    return make_on_cpu(request, device, "");

  if (fault == "rope_base") {
    request.model.config["rope_theta"] = 10'000;
    for (protocol::Package& package : request.packages) package.path = setting("FAULT_FILE");
  }
  if (fault == "other_weights") request.model.checkpoint = setting("FAULT_FILE");
  if (fault == "falls_back") request.backend = "eager";
  if (fault == "crowded" && !takes_the_only_place()) exhaust_memory();
  return std::make_unique<Faulty>(make_on_cpu(request, device, fault), backend);
}

}  // namespace
}  // namespace torchgauge::worker

int main() { torchgauge::worker::serve(torchgauge::worker::make_faulty); }
