#include "harness/worker/device.hpp"

#include <ATen/Context.h>
#include <ATen/DeviceAccelerator.h>
#include <ATen/Parallel.h>
#include <ATen/ops/empty.h>
#include <dlfcn.h>

#include <fstream>

#include "harness/base/system.hpp"

namespace torchgauge::worker {
namespace {

bool reset_host_peak() {
  return static_cast<bool>(std::ofstream("/proc/self/clear_refs") << "5" << std::flush);
}

}  // namespace

c10::Device prepare_device(Device device, std::int64_t threads) {
  at::set_num_threads(static_cast<int>(threads));
  if (device == Device::kCpu) return at::kCPU;
  at::globalContext().setAllowTF32CuBLAS(false);
  at::globalContext().setAllowTF32CuDNN(false);
  const c10::Device gpu(at::kCUDA, 0);  // ROCm's devices have this type too.
  at::empty({1}, gpu);                  // Starts the device, which is no part of loading a model.
  return gpu;
}

std::optional<std::string> find_gpu_name() {
  if (at::accelerator::deviceCount() == 0) return std::nullopt;
  // libtorch's generic API has no device name. The vendors' calls have the same signature, and
  // looking them up at run time keeps their toolkits out of the build.
  const bool rocm = at::Context::hasROCM();
  void* library = rocm ? RTLD_DEFAULT : dlopen("libcuda.so.1", RTLD_LAZY);
  auto* get_device =
      reinterpret_cast<int (*)(int*, int)>(dlsym(library, rocm ? "hipDeviceGet" : "cuDeviceGet"));
  auto* get_name = reinterpret_cast<int (*)(char*, int, int)>(
      dlsym(library, rocm ? "hipDeviceGetName" : "cuDeviceGetName"));
  int handle = 0;
  std::array<char, 256> name{};
  if (get_device == nullptr || get_name == nullptr || get_device(&handle, 0) != 0 ||
      get_name(name.data(), name.size() - 1, handle) != 0) {
    throw Error("torch sees a GPU, but its driver does not give its name");
  }
  return name.data();
}

void synchronize(c10::Device device) {
  if (!device.is_cpu()) at::accelerator::synchronizeDevice(device.index());
}

Moment::Moment(c10::Device device) : device_(device) {
  if (!device.is_cpu()) event_.emplace(device.type(), c10::EventFlag::BACKEND_DEFAULT);
}

void Moment::mark() {
  if (event_) event_->record(at::accelerator::getCurrentStream(device_.index()));
  time_ = std::chrono::steady_clock::now();
}

double Moment::milliseconds_since(const Moment& earlier) const {
  if (!event_ || !earlier.event_)
    return std::chrono::duration<double, std::milli>(time_ - earlier.time_).count();
  event_->synchronize();
  return earlier.event_->elapsedTime(*event_);
}

PeakMemory::PeakMemory(c10::Device device) : device_(device), host_was_reset_(reset_host_peak()) {
  if (!device.is_cpu()) at::accelerator::resetPeakStats(device.index());
}

protocol::MeasureMemory::Reply PeakMemory::read() const {
  protocol::MeasureMemory::Reply peaks;
  if (host_was_reset_) peaks.peak_host_bytes = proc_bytes("/proc/self/status", "VmHWM");
  if (!device_.is_cpu()) {
    constexpr auto kAllPools = static_cast<std::size_t>(c10::CachingAllocator::StatType::AGGREGATE);
    peaks.peak_device_bytes =
        at::accelerator::getDeviceStats(device_.index()).allocated_bytes[kAllPools].peak;
  }
  return peaks;
}

}  // namespace torchgauge::worker
