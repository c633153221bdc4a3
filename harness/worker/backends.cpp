#include <map>

#include "harness/worker/replay.hpp"
#include "harness/worker/vendor.hpp"

namespace torchgauge::worker {

std::unique_ptr<Backend> make_backend(const protocol::Load& request, at::Device device) {
  const std::map<std::string, BackendFactory> factories{{"eager", make_eager},
                                                        {"aot_inductor", make_aot_inductor}};
  const auto found = factories.find(request.backend);
  if (found == factories.end()) throw Error("this worker has no backend \"{}\"", request.backend);
  std::unique_ptr<Backend> backend = found->second(request, device);
  return request.cudagraphs ? with_replay(std::move(backend), record_graph) : std::move(backend);
}

}  // namespace torchgauge::worker
