#include "harness/measure/sampler.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "harness/measure/round.hpp"
#include "harness/measure/timing.hpp"
#include "harness/stats/rounds.hpp"
#include "harness/stats/stopping.hpp"

namespace torchgauge {
namespace {

/// Waking a suspended worker costs its first run a little, so a sample is at least this long.
constexpr double kMinSampleMs = 20;
constexpr double kMaxIterations = 1000;
/// Likewise for a turn within a sample. A model with shorter steps would lose its place in the
/// CPU's cache at each turn.
constexpr double kMinTurnMs = 40;
constexpr double kMinTurnStepMs = 5;
/// A launch has at least the rounds that fill this time for each backend, or so many.
constexpr double kLaunchMs = 1000;
constexpr double kLaunchRounds = 16;
constexpr int kMaxRounds = 64;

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
      if (turn == 0) last_rotation_ = std::exchange(in_rotation_, {}).elapsed();
      if (turn == 0 && sampling.launches >= budget().min_launches) {
        if (all_are_precise(sampling.launches)) sampling.stopped_by = StoppedBy::kPrecision;
        if (sampling.stopped_by == StoppedBy::kPrecision || out_of_time()) break;
      }
      std::ranges::rotate(order, order.begin() + turn);
      if (!launch_all(order, sampling.launches)) return std::nullopt;
      ++sampling.launches;
      sampling.steps_per_turn = steps_per_turn_;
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

  [[nodiscard]] Seconds time_left() const {
    return budget().max_time - (elapsed_.elapsed() - profiling_);
  }

  [[nodiscard]] bool is_short_of_time() const {
    return std::ranges::any_of(alive(), &BackendSampler::is_short_of_time);
  }

  /// Most of another rotation would come too late.
  [[nodiscard]] bool out_of_time() const {
    return time_left() <= last_rotation_ / 2 || is_short_of_time();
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

  /// The values of the least precise speedup, or with no pair of backends, latency.
  [[nodiscard]] std::vector<std::vector<double>> least_precise() const {
    std::vector<std::vector<std::vector<double>>> speedups;
    std::vector<std::vector<std::vector<double>>> latencies;
    for (const BackendSampler* one : alive()) {
      latencies.push_back(latencies_by_launch(one->timing().samples));
      for (const BackendSampler* other : alive()) {
        if (other->plan().number == one->plan().baseline)
          speedups.push_back(ratios_by_launch(one->timing().samples, other->timing().samples));
      }
    }
    return std::ranges::max(speedups.empty() ? latencies : speedups, {}, [](const auto& launches) {
      return launches.empty() ? 0 : relative_half_width(across_launches(launches));
    });
  }

  /// Decided once, so that all backends and launches have samples of the same size.
  void size_samples(const Order& warm) {
    std::vector<double> run_ms;
    std::vector<double> step_ms;
    for (const BackendSampler* one : warm) {
      run_ms.push_back(one->launch().latency_ms());
      if (const auto ms = one->launch().step_ms(); ms && one->can_pause()) step_ms.push_back(*ms);
    }
    const double iterations =
        std::min(std::ceil(kMinSampleMs / std::ranges::min(run_ms)), kMaxIterations);
    request_ = {.iterations = static_cast<int>(iterations)};
    steps_per_turn_.reset();
    if (warm.size() > 1 && step_ms.size() == warm.size() &&
        std::ranges::min(step_ms) >= kMinTurnStepMs) {
      const auto steps =
          static_cast<std::int64_t>(std::ceil(kMinTurnMs / std::ranges::min(step_ms)));
      if (2 * steps <= Work(warm.front()->plan().spec.series).decode_steps) steps_per_turn_ = steps;
    }
    const double rounds =
        std::min(kLaunchMs / (iterations * std::ranges::max(run_ms)), kLaunchRounds);
    // Backends that follow one another do so as often in one order as in the other.
    const bool has_an_order = !steps_per_turn_ && alive().size() > 1;
    // A verdict needs two samples in a launch, to show that neither side is still warming up.
    const bool needs_two = has_an_order || warm.front()->plan().is_in_ab_pair;
    least_rounds_ = std::max(needs_two ? 2 : 1, static_cast<int>(std::lround(rounds / 2)) * 2);
    round_time_ = Seconds(iterations * std::reduce(run_ms.begin(), run_ms.end()) / 1000);
  }

  /// For the launch of this number, which has taken so long to get ready.
  void size_rounds(const Order& order, int number, Seconds getting_ready) {
    Order warm;
    std::ranges::copy_if(order, std::back_inserter(warm), &BackendSampler::is_alive);
    if (warm.empty() || sized_ == number) return;
    if (!sized_) size_samples(warm);
    sized_ = number;
    // Only a first launch may compile in full.
    launch_time_ = number <= 1 ? getting_ready : std::min(launch_time_, getting_ready);
    const double share = static_cast<double>(warm.size()) / static_cast<double>(alive().size());
    rounds_ =
        choose_rounds(least_precise(), {.launch_s = launch_time_.count(),
                                        .round_s = round_time_.count(),
                                        .left_s = share * (time_left() + getting_ready).count(),
                                        .min_launches = static_cast<int>(budget().min_launches),
                                        .precision = budget().precision_percent / 100,
                                        .least = least_rounds_,
                                        .most = kMaxRounds});
  }

  void take_one_round(const Order& order, int number, int round) {
    const Stopwatch clock;
    // A turn's first step is a little slower, so turns begin at other positions in each sample.
    request_.steps_per_turn = steps_per_turn_;
    if (const std::int64_t fewest = steps_per_turn_.value_or(0); fewest > 1)
      request_.steps_per_turn = fewest + ((number + round) % 3);
    take_round(order, {.launch = number, .round = round, .iterations = request_.iterations},
               request_,
               [&] { return card_.look(std::ranges::count_if(order, &BackendSampler::is_alive)); });
    round_time_ += (clock.elapsed() - round_time_) / 4;
  }

  /// False if a backend turned out to need more warm-up, which it has then had.
  bool take_rounds(Order order, int number) {
    request_.core.reset();
    for (int round = 0; round < rounds_; ++round) {
      if (round >= least_rounds_ && round % 2 == 0 && is_short_of_time()) break;
      take_one_round(order, number, round);
      const auto was_cold = [](BackendSampler* one) { return !one->confirm_warm_up(); };
      if (round == 0 && std::ranges::count_if(order, was_cold) > 0) return false;
      for (const BackendSampler* one : order) {
        if (!one->is_alive()) continue;
        progress_.detail(fmt::format("launch {}, sample {} of {}, {} {:.4g} ms", number + 1,
                                     round + 1, rounds_, one->plan().title,
                                     one->timing().samples.back().latency_ms));
      }
      std::ranges::reverse(order);
    }
    return true;
  }

  void take_warm_rounds(const Order& order, int number) {
    if (take_rounds(order, number)) return;
    for (BackendSampler* one : order) one->forget_launch(number, false);
    // In whole launches, another backend may have its samples already.
    if (method_ != SamplingMethod::kWholeLaunches) {
      sized_.reset();
      size_rounds(order, number, launch_time_);
    }
    take_rounds(order, number);
  }

  /// Some cards tell of their throttling only over a longer time than a sample's.
  void take_unthrottled_rounds(const Order& order, int number) {
    const auto take = [&] { return card_.during([&] { take_warm_rounds(order, number); }); };
    std::optional<std::string> trouble = take();
    if (trouble && !was_throttled_ &&
        order.front()->timing().disturbances.is_worth_retaking({.share = 1}, 1, {})) {
      for (BackendSampler* one : order) one->forget_launch(number, true);
      trouble = take();
    }
    was_throttled_ = trouble.has_value();
    if (!trouble) return;
    for (BackendSampler* one : order) one->spoil_launch(number, *trouble);
  }

  void take_profiles(Order order, int number) {
    // Reading a profile takes longer than its runs. Short runs have several, for a median.
    constexpr int kMostIterations = 3;
    const int for_a_table = least_rounds_ >= kLaunchRounds / 2 ? 3 : 1;
    const int rounds =
        order.front()->plan().spec.explain ? std::clamp(least_rounds_, 2, 8) : for_a_table;
    const Stopwatch profiling;
    for (int round = 0; round < rounds; ++round) {
      for (BackendSampler* one : order)
        one->profile(
            {.launch = number, .iterations = std::min(request_.iterations, kMostIterations)},
            request_.core);
      std::ranges::reverse(order);
    }
    profiling_ += profiling.elapsed();
  }

  void launch(const Order& order, int number) {
    const Stopwatch getting_ready;
    for (BackendSampler* one : order) one->start(workers_);
    workers_.dismiss_spares();
    for (BackendSampler* one : order) one->await_start();
    for (BackendSampler* one : order) one->warm_up(workers_, number);
    size_rounds(order, number, getting_ready.elapsed());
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
  Stopwatch in_rotation_;
  Seconds last_rotation_{};
  protocol::TakeSample request_;                ///< Its core is where the last sample ended.
  std::optional<std::int64_t> steps_per_turn_;  ///< The fewest.
  std::optional<int> sized_;                    ///< The launch that `rounds_` is for.
  int least_rounds_ = 0;
  int rounds_ = 0;
  Seconds launch_time_{};  ///< Without its rounds.
  Seconds round_time_{};
  bool was_throttled_ = false;  ///< The last launch, to its end.
};

}  // namespace

Sampling sample_backends(std::span<BackendSampler> backends, Workers& workers, CardWatch& card,
                         Progress& progress) {
  if (!backends.empty()) progress.stage("sampling");
  for (const BackendSampler& backend : backends) backend.get_ready(workers);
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
