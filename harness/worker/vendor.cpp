#include "harness/worker/vendor.hpp"

#include <ATen/Context.h>
#include <ATen/DeviceAccelerator.h>
#include <c10/core/StreamGuard.h>
#include <c10/core/impl/VirtualGuardImpl.h>

#include "harness/worker/device.hpp"
#include "harness/worker/vendor_calls.hpp"

// On ROCm the headers are named otherwise, and the classes are not.
#if defined(TORCHGAUGE_GRAPHS) && defined(USE_ROCM)
#include <ATen/hip/HIPGraph.h>
#elif defined(TORCHGAUGE_GRAPHS)
#include <ATen/cuda/CUDAGraph.h>
#endif

namespace torchgauge::worker {

std::vector<protocol::Gpu> find_gpus() {
  const c10::DeviceIndex count = at::accelerator::deviceCount();
  if (count == 0) return {};
  // Looked up at run time, so that timing on a GPU needs no toolkit.
  const bool rocm = at::Context::hasROCM();
  const SharedLibrary driver = rocm ? SharedLibrary() : SharedLibrary({"libcuda.so.1"});
  const IdentityCalls& calls = rocm ? kHipCalls : kCudaCalls;

  std::vector<protocol::Gpu> gpus;
  for (int index = 0; index < count; ++index) {
    constexpr int kLength = 255;
    std::array<char, kLength + 1> name{};
    std::array<char, kLength + 1> address{};
    int handle = 0;
    std::size_t bytes = 0;
    if (driver.call(calls.device, &handle, index) != 0 ||
        driver.call(calls.name, name.data(), kLength, handle) != 0 ||
        driver.call(calls.address, address.data(), kLength, handle) != 0 ||
        driver.call(calls.memory, &bytes, handle) != 0) {
      throw Error("torch sees GPU {}, but its driver does not describe it", index);
    }
    gpus.push_back({.kind = rocm ? Device::kRocm : Device::kCuda,
                    .name = name.data(),
                    .address = address.data(),
                    .memory_bytes = static_cast<double>(bytes)});
  }
  return gpus;
}

#ifdef TORCHGAUGE_GRAPHS

bool records_graphs() { return true; }

std::function<void()> record_graph(c10::Device device, const std::function<void()>& work) {
  // The default stream cannot be recorded.
  synchronize(device);
  const c10::StreamGuard aside(
      c10::impl::VirtualGuardImpl(device.type()).getStreamFromGlobalPool(device));
  work();  // Loads kernels and makes this stream's workspaces, which a recording may not do.
  synchronize(device);

  // After a failure it is left alone, since ending or destroying it would hide the cause.
  auto* recording = new at::cuda::CUDAGraph;
  recording->capture_begin();
  try {
    work();
    recording->capture_end();
  } catch (const std::exception& error) {
    throw Error(
        "the step ran but could not be recorded, as when it waits for the host, which experts do "
        "outside bfloat16: {:.400}; drop cudagraphs for this case",
        error.what());
  }
  return [graph = std::shared_ptr<at::cuda::CUDAGraph>(recording)] { graph->replay(); };
}

#else

bool records_graphs() { return false; }

std::function<void()> record_graph(c10::Device /*device*/, const std::function<void()>& /*work*/) {
  throw Error("this worker was built without a GPU toolkit's headers, and records no graphs");
}

#endif

}  // namespace torchgauge::worker
