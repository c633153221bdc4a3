#include "harness/worker/device.hpp"

#include <ATen/Context.h>
#include <ATen/DeviceAccelerator.h>
#include <ATen/Parallel.h>
#include <ATen/ops/empty.h>

#include <fstream>

#include "harness/base/system.hpp"

namespace torchgauge::worker {
namespace {

constexpr auto kAllPools = static_cast<std::size_t>(c10::CachingAllocator::StatType::AGGREGATE);

bool reset_host_peak() {
  return static_cast<bool>(std::ofstream("/proc/self/clear_refs") << "5" << std::flush);
}

/// MKL chooses each function's kernel on its first call. If threads make that call together, one
/// may get a less accurate kernel for it (pytorch/pytorch issue 188792), and a correct run would
/// fail.
void settle_math_kernels() {
  using at::Tensor;
  for (const at::ScalarType type : {at::kFloat, at::kDouble}) {
    const Tensor one = at::empty({1}, type).fill_(1);
    for (const auto function :
         {&Tensor::cos, &Tensor::sin, &Tensor::tan, &Tensor::acos, &Tensor::asin, &Tensor::atan,
          &Tensor::tanh, &Tensor::erf, &Tensor::erfc, &Tensor::erfinv, &Tensor::exp, &Tensor::log,
          &Tensor::log2, &Tensor::log10, &Tensor::sqrt})
      std::invoke(function, one);
  }
}

}  // namespace

c10::Device prepare_device(Device device, std::int64_t threads, Numerics numerics) {
  settle_math_kernels();
  at::set_num_threads(static_cast<int>(threads));
  at::globalContext().setDeterministicAlgorithms(numerics.deterministic, /*warn_only=*/false);
  if (device == Device::kCpu) return at::kCPU;
  at::globalContext().setAllowTF32CuBLAS(numerics.tf32);
  at::globalContext().setAllowTF32CuDNN(numerics.tf32);
  const c10::Device gpu(at::kCUDA, 0);  // ROCm's devices have this type too.
  at::empty({1}, gpu);                  // Starts the device, which is no part of loading a model.
  return gpu;
}

Numerics numerics_of(c10::Device device) {
  const at::Context& settings = at::globalContext();
  return {.tf32 = !device.is_cpu() && (settings.allowTF32CuBLAS() || settings.allowTF32CuDNN()),
          .deterministic = settings.deterministicAlgorithms()};
}

void synchronize(c10::Device device) {
  if (device.is_cuda()) at::accelerator::synchronizeDevice(device.index());
}

Moment::Moment(c10::Device device) : device_(device) {
  if (device.is_cuda()) event_.emplace(device.type(), c10::EventFlag::BACKEND_DEFAULT);
}

void Moment::mark(std::chrono::steady_clock::duration paused) {
  time_ = std::chrono::steady_clock::now() - paused;
  if (event_) event_->record(at::accelerator::getCurrentStream(device_.index()));
}

double Moment::milliseconds_since(const Moment& earlier) const {
  if (!event_ || !earlier.event_)
    return std::chrono::duration<double, std::milli>(time_ - earlier.time_).count();
  event_->synchronize();
  return earlier.event_->elapsedTime(*event_);
}

std::optional<double> Moment::wall_milliseconds_ago() const {
  if (!event_) return std::nullopt;
  return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - time_)
      .count();
}

Footprint footprint(c10::Device device) {
  const auto status = [](std::string_view name) { return proc_bytes("/proc/self/status", name); };
  Footprint held{.anonymous_bytes = status("RssAnon"), .file_bytes = status("RssFile")};
  if (held.file_bytes) *held.file_bytes += status("RssShmem").value_or(0);
  if (!device.is_cpu())
    held.device_bytes =
        at::accelerator::getDeviceStats(device.index()).allocated_bytes[kAllPools].current;
  return held;
}

PeakMemory::PeakMemory(c10::Device device) : device_(device), host_was_reset_(reset_host_peak()) {
  if (device.is_cpu()) return;
  at::accelerator::emptyCache();  // Or what warm-up reserved would stand as the peak.
  at::accelerator::resetPeakStats(device.index());
}

protocol::MeasureMemory::Reply PeakMemory::read() const {
  protocol::MeasureMemory::Reply peaks;
  if (host_was_reset_) peaks.peak_host_bytes = proc_bytes("/proc/self/status", "VmHWM");
  if (device_.is_cpu()) return peaks;
  const auto stats = at::accelerator::getDeviceStats(device_.index());
  const auto& reserved = stats.reserved_bytes[kAllPools];
  const auto [free, total] = at::accelerator::getMemoryInfo(device_.index());
  peaks.peak_device_bytes = stats.allocated_bytes[kAllPools].peak;
  peaks.peak_reserved_bytes = reserved.peak;
  peaks.peak_card_bytes = total - free + (reserved.peak - reserved.current);
  return peaks;
}

}  // namespace torchgauge::worker
