#include "harness/measure/solo_launch.hpp"

#include <cmath>

#include "harness/measure/timing.hpp"
#include "harness/process/tree_memory.hpp"

namespace torchgauge {
namespace {

/// Loads, and notes what the worker holds before that, after it, and in the first run.
Footprints load_for_ledger(Launch& launch, const TaskKind& task, TimeLimit& limit) {
  const auto held = [&](std::optional<double> device_bytes) {
    Footprint footprint = group_footprint(launch.worker().id());
    footprint.device_bytes = device_bytes;
    return footprint;
  };
  Footprints stages{{LedgerStage::kStart, held(std::nullopt)}};
  stages[LedgerStage::kLoad] = held(launch.load().device_bytes);
  const auto reply = launch.worker().call(protocol::MeasureMemory{.stages = true}, limit);
  if (reply.after_prefill) stages[LedgerStage::kPrefill] = *reply.after_prefill;
  // A user's worker need not tell, and is then seen from outside.
  if (task.has_new_tokens)
    stages[LedgerStage::kDecode] = reply.after_decode.value_or(held(std::nullopt));
  return stages;
}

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

}  // namespace

SoloFindings launch_solo(const SoloPlan& plan, const Timing& timing, Workers& workers,
                         CardWatch& card, TimeLimit& limit) {
  SoloFindings found{.reports = timing.reports};
  const BackendPlan& backend = plan.launch.backend;
  const bool weighs = backend.has_row && backend.spec.measures.memory;
  if (!weighs && !plan.trace && !found.reports.has_untold_choice()) return found;
  const Series& series = backend.spec.series;
  Launch launch(plan.launch, workers, limit, found.reports);
  launch.await_start();
  found.footprints = load_for_ledger(launch, task_of(series.mode), limit);
  launch.warm_up();
  if (weighs) found.peaks = launch.worker().call(protocol::MeasureMemory{}, limit);
  if (weighs && !timing.samples.empty()) {
    found.joules_per_token =
        joules_per_token(launch, series, latency_of(timing.samples).value, card);
  }
  capture_untold_choices(launch, found.reports, plan);
  if (!plan.trace) return found;
  attempt_or_warn("no profile", found.warnings, [&] {
    found.trace = write_profile(launch.worker(), *plan.trace, limit.allowed);
  });
  return found;
}

}  // namespace torchgauge
