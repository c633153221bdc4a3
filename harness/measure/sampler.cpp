#include "harness/measure/sampler.hpp"

#include <algorithm>
#include <cmath>

#include "harness/measure/launch.hpp"
#include "harness/measure/timing.hpp"
#include "harness/process/out_of_memory.hpp"
#include "harness/stats/stopping.hpp"

namespace torchgauge {
namespace {

/// Waking a suspended worker costs its first run a little, so a sample is at least this long.
constexpr double kMinSampleMs = 20;
constexpr double kMaxIterations = 1000;
/// What a side aims to spend on samples in one launch, which is about what the launch costs.
constexpr double kLaunchMs = 1000;
constexpr double kMaxRounds = 16;

class Sampler {
 public:
  Sampler(std::span<Side> sides, Workers& workers, CardWatch& card, Progress& progress,
          bool side_by_side)
      : sides_(sides),
        workers_(workers),
        card_(card),
        progress_(progress),
        side_by_side_(side_by_side) {}

  /// Gives up, with no result, if the device has no room for the sides together.
  std::optional<Sampling> run() {
    Sampling sampling{.method =
                          side_by_side_ ? SamplingMethod::kPaired : SamplingMethod::kWholeLaunches};
    while (true) {
      end_rivals_together(sides_);
      std::vector<Side*> order = alive();
      if (std::ranges::none_of(order, &Side::has_row)) break;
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

  static bool found_no_room(const Side* side) {
    return side->failure && (side->failure->status == Status::kOutOfMemory ||
                             says_device_is_taken(side->failure->what()));
  }

  [[nodiscard]] std::vector<Side*> alive() const {
    std::vector<Side*> list;
    for (Side& side : sides_) {
      if (!side.failure) list.push_back(&side);
    }
    return list;
  }

 private:
  [[nodiscard]] const SamplingBudget& budget() const { return sides_.front().spec.budget; }

  [[nodiscard]] bool out_of_time() const {
    return elapsed_.elapsed() >= budget().max_time ||
           std::ranges::any_of(alive(), &Side::is_short_of_time);
  }

  /// The speedups, or with no pair of sides, the latencies.
  [[nodiscard]] bool all_are_precise(int launches) const {
    const std::vector<Side*> sides = alive();
    const auto is_compared = [](const Side* side) {
      return side->baseline != nullptr && !side->baseline->failure;
    };
    const bool any_pair = std::ranges::any_of(sides, is_compared);
    return std::ranges::all_of(sides, [&](const Side* side) {
      if (any_pair && !is_compared(side)) return true;
      const Estimate estimate =
          any_pair ? speedup_of(side->samples, side->baseline->samples, side->confidence)
                   : latency_of(side->samples);
      return is_precise(estimate, launches, budget().precision_percent / 100);
    });
  }

  /// Decided once, so that all sides and launches have the same number of samples of the same size.
  void size_samples(const std::vector<Launch>& launches) {
    std::vector<double> warm_ms;
    for (const Launch& launch : launches) {
      if (!launch.side().failure) warm_ms.push_back(launch.warm_ms());
    }
    if (rounds_ > 0 || warm_ms.empty()) return;
    const double iterations =
        std::min(std::ceil(kMinSampleMs / std::ranges::min(warm_ms)), kMaxIterations);
    const double rounds =
        std::clamp(kLaunchMs / (iterations * std::ranges::max(warm_ms)), 2.0, kMaxRounds);
    iterations_ = static_cast<int>(iterations);
    rounds_ =
        static_cast<int>(std::lround(rounds / 2)) * 2;  // As many in one order as in the other.
  }

  void take_rounds(std::vector<Launch>& launches, int number) {
    const auto is_alive = [](const Launch& launch) { return !launch.side().failure; };
    std::optional<int> core;
    for (int round = 0; round < rounds_; ++round) {
      for (Launch& launch : launches) {
        launch.sample(number, round, iterations_, core,
                      [&] { return card_.look(std::ranges::count_if(launches, is_alive)); });
        if (!is_alive(launch)) continue;
        progress_.detail(fmt::format("launch {}, sample {} of {}, {} {:.4g} ms", number + 1,
                                     round + 1, rounds_, launch.side().title(),
                                     launch.side().samples.back().latency_ms));
      }
      std::ranges::reverse(launches);
    }
  }

  /// Some cards tell of their throttling only over a longer time than a sample's.
  void take_unthrottled_rounds(std::vector<Launch>& launches, int number) {
    const auto take = [&] { return card_.during([&] { take_rounds(launches, number); }); };
    std::optional<std::string> trouble = take();
    if (trouble && launches.front().side().disturbances.is_worth_retaking({.share = 1}, 1, {}) &&
        !out_of_patience_) {
      for (const Launch& launch : launches) {
        std::erase_if(launch.side().samples,
                      [&](const Sample& one) { return one.launch == number; });
        launch.side().disturbances.retake(number);
      }
      trouble = take();
    }
    out_of_patience_ = trouble.has_value();
    if (!trouble) return;
    for (const Launch& launch : launches) launch.side().disturbances.spoil(number, *trouble);
  }

  void launch(const std::vector<Side*>& order, int number) {
    std::vector<Launch> launches;
    launches.reserve(order.size());
    for (Side* side : order) launches.emplace_back(*side, workers_);
    workers_.dismiss_spares();
    for (Launch& launch : launches) launch.await_start();
    for (Launch& launch : launches) {
      launch.load();
      launch.warm_up();
    }
    size_samples(launches);

    take_unthrottled_rounds(launches, number);
    for (Launch& launch : launches) launch.check_clock();
    if (number > 0) return;
    for (Launch& launch : launches) launch.capture();
  }

  /// False if the device has no room for them together.
  bool launch_all(const std::vector<Side*>& order, int number) {
    if (side_by_side_) {
      launch(order, number);
      return order.size() == 1 || std::ranges::none_of(order, found_no_room);
    }
    for (Side* side : order) launch({side}, number);
    return true;
  }

  std::span<Side> sides_;
  Workers& workers_;
  CardWatch& card_;
  Progress& progress_;
  bool side_by_side_;
  Stopwatch elapsed_;
  int iterations_ = 0;
  int rounds_ = 0;
  bool out_of_patience_ = false;  ///< The last launch was throttled to the end.
};

}  // namespace

Sampling sample_sides(std::span<Side> sides, Workers& workers, CardWatch& card,
                      Progress& progress) {
  Sampler together(sides, workers, card, progress, /*side_by_side=*/true);
  const std::vector<Side*> entrants = together.alive();
  if (!entrants.empty()) progress.stage("sampling");
  if (const auto sampling = together.run()) return *sampling;

  progress.stage("no room on the device side by side; sampling one launch at a time");
  for (Side* side : entrants) {
    if (Sampler::found_no_room(side)) side->failure.reset();
    side->samples.clear();
    side->disturbances.start_over();
    side->load_s.clear();
  }
  return Sampler(sides, workers, card, progress, /*side_by_side=*/false).run().value_or(Sampling{});
}

}  // namespace torchgauge
