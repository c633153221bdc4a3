#include "harness/measure/sampler.hpp"

#include <algorithm>
#include <cmath>

#include "harness/measure/timing.hpp"
#include "harness/stats/stopping.hpp"

namespace torchgauge {
namespace {

/// Waking a suspended worker costs its first run a little, so a sample is at least this long.
constexpr double kMinSampleMs = 20;
constexpr double kMaxIterations = 1000;
/// What a backend aims to spend on samples in one launch, which is about what the launch costs.
constexpr double kLaunchMs = 1000;
constexpr double kMaxRounds = 16;

using Order = std::vector<BackendSampler*>;

class Alternation {
 public:
  Alternation(std::span<BackendSampler> backends, Workers& workers, CardWatch& card,
              Progress& progress, SamplingMethod method)
      : backends_(backends), workers_(workers), card_(card), progress_(progress), method_(method) {}

  /// Gives up, with no result, if the device has no room for the backends together.
  std::optional<Sampling> run() {
    Sampling sampling{.method = method_};
    for (Order order = alive(); is_of_use(order); order = alive()) {
      if (order.size() == 1) sampling.method = SamplingMethod::kAlone;
      // The process that starts first is a little slower all its life, so each takes that turn.
      const auto turn = static_cast<std::ptrdiff_t>(sampling.launches) % std::ssize(order);
      if (turn == 0 && sampling.launches >= budget().min_launches) {
        if (all_are_precise(sampling.launches)) sampling.stopped_by = StoppedBy::kPrecision;
        if (sampling.stopped_by == StoppedBy::kPrecision || out_of_time()) break;
      }
      std::ranges::rotate(order, order.begin() + turn);
      if (!launch_all(order, sampling.launches)) return std::nullopt;
      ++sampling.launches;
    }
    return sampling;
  }

 private:
  [[nodiscard]] Order alive() const {
    Order list;
    for (BackendSampler& backend : backends_) {
      if (backend.is_alive()) list.push_back(&backend);
    }
    return list;
  }

  static bool is_of_use(const Order& order) {
    return std::ranges::any_of(order, [&](const BackendSampler* one) {
      return one->plan().has_row && (!one->plan().is_in_ab_pair || order.size() == 2);
    });
  }

  [[nodiscard]] const SamplingBudget& budget() const {
    return backends_.front().plan().spec.budget;
  }

  [[nodiscard]] bool out_of_time() const {
    return elapsed_.elapsed() - profiling_ >= budget().max_time ||
           std::ranges::any_of(alive(), &BackendSampler::is_short_of_time);
  }

  /// The speedups, or with no pair of backends, the latencies.
  [[nodiscard]] bool all_are_precise(int launches) const {
    std::vector<Estimate> speedups;
    std::vector<Estimate> latencies;
    for (const BackendSampler* one : alive()) {
      const std::vector<Sample>& samples = one->timing().samples;
      latencies.push_back(latency_of(samples));
      for (const BackendSampler* other : alive()) {
        if (other->plan().number != one->plan().baseline) continue;
        if (one->plan().is_enough) return one->plan().is_enough(samples, other->timing().samples);
        speedups.push_back(speedup_of(samples, other->timing().samples, one->plan().confidence));
      }
    }
    return std::ranges::all_of(speedups.empty() ? latencies : speedups, [&](const Estimate& one) {
      return is_precise(one, launches, budget().precision_percent / 100);
    });
  }

  /// Decided once, so that all backends and launches have as many samples of the same size.
  void size_samples(const std::vector<double>& warm_ms) {
    if (rounds_ > 0 || warm_ms.empty()) return;
    const double iterations =
        std::min(std::ceil(kMinSampleMs / std::ranges::min(warm_ms)), kMaxIterations);
    const double rounds =
        std::clamp(kLaunchMs / (iterations * std::ranges::max(warm_ms)), 2.0, kMaxRounds);
    iterations_ = static_cast<int>(iterations);
    // As many in one order as in the other.
    rounds_ = static_cast<int>(std::lround(rounds / 2)) * 2;
  }

  void take_rounds(Order order, int number) {
    core_.reset();
    for (int round = 0; round < rounds_; ++round) {
      for (BackendSampler* one : order) {
        one->take({.launch = number, .round = round, .iterations = iterations_}, core_, [&] {
          return card_.look(std::ranges::count_if(order, &BackendSampler::is_alive));
        });
        if (!one->is_alive()) continue;
        progress_.detail(fmt::format("launch {}, sample {} of {}, {} {:.4g} ms", number + 1,
                                     round + 1, rounds_, one->plan().title,
                                     one->timing().samples.back().latency_ms));
      }
      std::ranges::reverse(order);
    }
  }

  /// Some cards tell of their throttling only over a longer time than a sample's.
  void take_unthrottled_rounds(const Order& order, int number) {
    const auto take = [&] { return card_.during([&] { take_rounds(order, number); }); };
    std::optional<std::string> trouble = take();
    if (trouble && !was_throttled_ &&
        order.front()->timing().disturbances.is_worth_retaking({.share = 1}, 1, {})) {
      for (BackendSampler* one : order) one->forget_launch(number);
      trouble = take();
    }
    was_throttled_ = trouble.has_value();
    if (!trouble) return;
    for (BackendSampler* one : order) one->spoil_launch(number, *trouble);
  }

  void take_profiles(Order order, int number) {
    // Reading a profile takes longer than its runs. Short runs have several, for a median.
    constexpr int kMostIterations = 3;
    const int for_a_table = rounds_ >= kMaxRounds / 2 ? 3 : 1;
    const int rounds = order.front()->plan().spec.explain ? std::min(rounds_, 8) : for_a_table;
    const Stopwatch profiling;
    for (int round = 0; round < rounds; ++round) {
      for (BackendSampler* one : order)
        one->profile({.launch = number, .iterations = std::min(iterations_, kMostIterations)},
                     core_);
      std::ranges::reverse(order);
    }
    profiling_ += profiling.elapsed();
  }

  void launch(const Order& order, int number) {
    for (BackendSampler* one : order) one->start(workers_);
    workers_.dismiss_spares();
    for (BackendSampler* one : order) one->await_start();
    std::vector<double> warm_ms;
    for (BackendSampler* one : order) {
      if (const auto latency_ms = one->warm_up()) warm_ms.push_back(*latency_ms);
    }
    size_samples(warm_ms);
    take_unthrottled_rounds(order, number);
    for (BackendSampler* one : order) {
      one->check_clock();
      if (number == 0) one->capture();
    }
    take_profiles(order, number);
    for (BackendSampler* one : order) one->stop();
  }

  /// False if the device has no room for them together.
  bool launch_all(const Order& order, int number) {
    if (method_ == SamplingMethod::kPaired) {
      launch(order, number);
      return order.size() == 1 || std::ranges::none_of(order, &BackendSampler::found_no_room);
    }
    for (BackendSampler* one : order) launch({one}, number);
    return true;
  }

  std::span<BackendSampler> backends_;
  Workers& workers_;
  CardWatch& card_;
  Progress& progress_;
  SamplingMethod method_;
  Stopwatch elapsed_;
  Seconds profiling_{};
  std::optional<int> core_;  ///< Where the last sample ended.
  int iterations_ = 0;
  int rounds_ = 0;
  bool was_throttled_ = false;  ///< The last launch, to its end.
};

}  // namespace

Sampling sample_backends(std::span<BackendSampler> backends, Workers& workers, CardWatch& card,
                         Progress& progress) {
  if (!backends.empty()) progress.stage("sampling");
  if (const auto sampling =
          Alternation(backends, workers, card, progress, SamplingMethod::kPaired).run())
    return *sampling;

  progress.stage("no room on the device side by side; sampling one launch at a time");
  for (BackendSampler& backend : backends) backend.start_over();
  return Alternation(backends, workers, card, progress, SamplingMethod::kWholeLaunches)
      .run()
      .value_or(Sampling{});
}

}  // namespace torchgauge
