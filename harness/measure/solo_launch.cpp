#include "harness/measure/solo_launch.hpp"

#include <cmath>

#include "harness/measure/timing.hpp"

namespace torchgauge {
namespace {

std::optional<double> joules_per_token(Launch& launch, const Series& series, double latency_ms,
                                       CardWatch& card) {
  // The card's counter moves only every 20 to 100 ms.
  constexpr double kEnergyMs = 2000;
  // It would also count the restoring of a training step's weights.
  if (!card.counts_energy() || !Work(series).gives_logits) return std::nullopt;
  const auto runs = static_cast<int>(std::ceil(kEnergyMs / latency_ms));
  int voided = 0;
  const std::optional<double> joules = card.joules_of([&] { voided = launch.run(runs).voided; });
  if (!joules || voided > 0) return std::nullopt;
  return *joules / static_cast<double>(runs * series.batch_size * Work(series).tokens);
}

/// Until each choice has come again, or it is no use going on.
void capture_untold_choices(Launch& launch, const WorkerReports& reports, const SoloPlan& plan) {
  constexpr int kMaxCaptures = 16;
  for (int i = 0; i < kMaxCaptures && reports.has_untold_choice(); ++i) {
    const fs::path output =
        plan.folder / fmt::format("{}-{}", i, plan.launch.capture.filename().string());
    TokenChoice* choice = launch.capture({.output = output});
    if (choice == nullptr || choice->capture || !choice->tokens.empty()) {
      fs::remove(output);
    } else {
      choice->capture = output;
    }
  }
}

/// It is no part of the case's result, and so has a time limit of its own.
fs::path write_profile(Worker& worker, const fs::path& trace, Seconds allowed) {
  TimeLimit limit{.allowed = allowed};
  fs::remove(trace);
  worker.call(protocol::Profile{.output = trace}, limit);
  if (!fs::exists(trace)) throw Error("{} was not written", trace.string());
  return trace;
}

void weigh(Launch& launch, const Series& series, const Timing& timing, CardWatch& card,
           TimeLimit& limit, SoloFindings& found) {
  found.peaks = launch.worker().call(protocol::MeasureMemory{}, limit);
  if (!timing.samples.empty()) {
    found.joules_per_token =
        joules_per_token(launch, series, latency_of(timing.samples).value, card);
  }
}

}  // namespace

SoloFindings launch_solo(const SoloPlan& plan, const Timing& timing, Workers& workers,
                         CardWatch& card, TimeLimit& limit) {
  SoloFindings found{.reports = timing.reports, .footprints = timing.footprints};
  found.peaks.peak_host_bytes = timing.peak_host_bytes;
  std::unique_ptr<Launch> launch;
  // What is no part of the timings has a time limit of its own.
  TimeLimit own_limit{.allowed = limit.allowed};
  const auto warm = [&](TimeLimit& charged, bool for_ledger) -> Launch& {
    if (launch) return *launch;
    launch = std::make_unique<Launch>(plan.launch, workers, charged, found.reports);
    launch->await_start();
    if (for_ledger) {
      found.footprints = launch->load_for_ledger(charged);
    } else {
      launch->load();
    }
    launch->warm_up();
    return *launch;
  };
  std::optional<CaseFailure> failure = timing.memory_failure;
  if (plan.weighs(timing)) {
    failure = attempt([&] {
      weigh(warm(own_limit, true), plan.launch.backend.spec.series, timing, card, own_limit, found);
    });
  }
  if (failure && failure->status == Status::kFailAccuracy) throw CaseFailure(*failure);
  if (failure) {
    found.warnings.push_back(fmt::format("its memory could not be measured: {}", failure->what()));
    launch.reset();
  }
  if (found.reports.has_untold_choice())
    capture_untold_choices(warm(limit, false), found.reports, plan);
  if (!plan.trace) return found;
  attempt_or_warn("no profile", found.warnings, [&] {
    found.trace = write_profile(warm(own_limit, false).worker(), *plan.trace, limit.allowed);
  });
  return found;
}

}  // namespace torchgauge
