#include "harness/worker/limits.hpp"

#include <ATen/ops/linear.h>
#include <ATen/ops/ones.h>
#include <ATen/ops/randn.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "harness/base/system.hpp"
#include "harness/worker/device.hpp"
#include "models/tensors.hpp"

namespace torchgauge::worker {
namespace {

/// The shortest time of `work`, over at least two runs and `patience`.
double best_seconds(at::Device device, Seconds patience, const std::function<void()>& work) {
  Moment start(device);
  Moment end(device);
  double best_ms = std::numeric_limits<double>::infinity();
  int runs = 0;
  for (const Stopwatch stopwatch; runs < 2 || stopwatch.elapsed() < patience; ++runs) {
    start.mark();
    work();
    end.mark();
    best_ms = std::min(best_ms, end.milliseconds_since(start));
  }
  return best_ms / 1000;
}

/// Reads alone, as decoding does, from a buffer that no cache holds.
double bandwidth(at::Device device) {
  constexpr std::int64_t kRowBytes = 1 << 14;
  const std::int64_t bytes =
      device.is_cpu()
          ? std::clamp<std::int64_t>(8 * sysconf(_SC_LEVEL3_CACHE_SIZE), 1L << 29, 1L << 32)
          : 1L << 31;
  const at::TensorOptions options = at::TensorOptions(device).dtype(at::kFloat);
  const at::Tensor matrix = at::ones({bytes / kRowBytes, kRowBytes / 4}, options);
  const at::Tensor vector = at::ones({1, matrix.size(1)}, options);
  // Which of these streams faster depends on the device.
  const double seconds =
      std::min(best_seconds(device, Seconds(0.5), [&] { matrix.sum(1); }),
               best_seconds(device, Seconds(0.5), [&] { at::linear(vector, matrix); }));
  return static_cast<double>(matrix.nbytes()) / seconds;
}

/// Square products, each twice as wide as the last, until one is long or the widest is reached.
double matrix_rate(at::Device device, at::ScalarType type) {
  constexpr std::int64_t kWidest = 8192;
  constexpr double kLongSeconds = 0.03;
  double best = 0;
  double seconds = 0;
  for (std::int64_t size = 256; size <= kWidest && seconds < kLongSeconds; size *= 2) {
    // Constant values would draw less power, and so run at a higher clock than a model's do.
    const at::Tensor matrix = at::randn({size, size}, at::TensorOptions(device).dtype(type));
    const at::Tensor rows = matrix.clone();
    seconds = best_seconds(device, Seconds(0.25), [&] { at::linear(rows, matrix); });
    best = std::max(best, 2 * std::pow(size, 3) / seconds);
  }
  return best;
}

}  // namespace

Limits measure_limits(const protocol::MeasureLimits& request) {
  const at::Device device = prepare_device(request.device, request.threads, request.numerics);
  return {.bytes_per_s = bandwidth(device),
          .flops_per_s = matrix_rate(device, models::scalar_type(request.dtype))};
}

}  // namespace torchgauge::worker
