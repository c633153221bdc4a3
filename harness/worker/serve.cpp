#include "harness/worker/serve.hpp"

#include <ATen/Parallel.h>

#include <iostream>

#include "harness/base/system.hpp"
#include "harness/worker/limits.hpp"
#include "harness/worker/line.hpp"
#include "harness/worker/measure.hpp"
#include "harness/worker/prepare.hpp"
#include "harness/worker/profile.hpp"
#include "harness/worker/reference.hpp"
#include "harness/worker/vendor.hpp"

namespace torchgauge::worker {
namespace {

using protocol::ErrorKind;

class Session {
 public:
  explicit Session(BackendFactory make_backend) : make_backend_(std::move(make_backend)) {}

  Json answer(const Json& request) {
    const std::string operation = request.at("op");
    if (operation == protocol::Hello::kOperation) return hello(request);
    if (operation == protocol::ReadConfig::kOperation) return read_config(request);
    if (operation == protocol::Inspect::kOperation) return inspect(request);
    if (operation == protocol::Describe::kOperation) return describe(request);
    if (operation == protocol::MeasureLimits::kOperation) return measure_limits(request);
    if (operation == protocol::Score::kOperation) return score(request);
    if (operation == protocol::Load::kOperation) return load(request);
    if (operation == protocol::TakeSample::kOperation) return take_sample(loaded(), request);
    if (operation == protocol::Capture::kOperation) return capture(loaded(), request);
    if (operation == protocol::MeasureMemory::kOperation) return measure_memory(loaded(), request);
    if (operation == protocol::WriteWeights::kOperation) {
      write_weights(request);
    } else if (operation == protocol::Profile::kOperation) {
      profile(loaded(), request);
    } else {
      throw Error("unknown operation \"{}\"", operation);
    }
    return Json::object();
  }

 private:
  static protocol::Hello::Reply hello(const protocol::Hello& request) {
    return {.default_threads = at::get_num_threads(),
            .gpus = request.find_gpu ? find_gpus() : std::vector<protocol::Gpu>{},
            .records_graphs = records_graphs()};
  }

  protocol::Load::Reply load(const protocol::Load& request) {
    const at::Device device = prepare_device(request.device, request.threads, request.numerics);
    const Stopwatch stopwatch;
    task_.emplace(request, device, make_backend_(request, device));
    synchronize(device);
    return {.load_s = stopwatch.elapsed().count(), .device_bytes = footprint(device).device_bytes};
  }

  LoadedTask& loaded() {
    if (!task_) throw Error("nothing is loaded");
    return *task_;
  }

  BackendFactory make_backend_;
  std::optional<LoadedTask> task_;
};

protocol::ErrorReply reply_to(const std::exception& error) {
  const auto* from_torch = dynamic_cast<const c10::Error*>(&error);
  const std::string message =
      from_torch != nullptr ? from_torch->what_without_backtrace() : error.what();
  if (dynamic_cast<const c10::OutOfMemoryError*>(&error) != nullptr ||
      dynamic_cast<const std::bad_alloc*>(&error) != nullptr) {
    return {.kind = ErrorKind::kOutOfMemory, .message = message};
  }
  return {.kind = dynamic_cast<const InputError*>(&error) != nullptr ? ErrorKind::kModel
                                                                     : ErrorKind::kFailure,
          .message = message};
}

}  // namespace

void serve(const BackendFactory& make_backend) {
  open_line();
  const c10::InferenceMode inference;
  Session session(make_backend);
  while (const std::optional<std::string> line = next_request()) {
    Json reply;
    try {
      reply = {{"result", session.answer(Json::parse(*line))}};
    } catch (const std::exception& error) {
      std::cerr << error.what() << '\n';
      reply = {{"error", reply_to(error)}};
    }
    send(reply);
  }
}

}  // namespace torchgauge::worker
