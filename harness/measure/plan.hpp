#pragma once

#include <algorithm>
#include <optional>
#include <span>
#include <vector>

#include "harness/accuracy/logits.hpp"
#include "harness/compile/packages.hpp"
#include "harness/environment/disturbance.hpp"
#include "harness/planning/ledger.hpp"
#include "harness/process/connection.hpp"

namespace torchgauge {

/// What is known of the runs that chose one set of tokens.
struct TokenChoice {
  std::vector<std::int64_t> tokens;  ///< Row after row. Empty if the worker does not tell.
  std::optional<fs::path> capture;

  [[nodiscard]] bool can_be_judged() const { return capture || !tokens.empty(); }
};

/// One backend's part in a workload, with all that has been learnt of it so far.
struct Side {
  Case spec;
  bool has_row = true;             ///< False for a baseline that the suite does not list.
  const Side* baseline = nullptr;  ///< Null for a side that is its own.
  std::string name;  ///< "A" or "B" for a rival, which is of no use without the other.
  bool lost_its_rival = false;
  double confidence = kConfidence;  ///< Of the speedup's interval.
  bool cold = false;
  TimeLimit limit;
  Command worker;
  protocol::Load load;
  fs::path capture;
  fs::path experts;  ///< Those of the captured run, if its worker tells.

  std::optional<CaseFailure> failure;  ///< Once set, the side takes no further step.
  std::optional<CompiledCase> compiled;
  std::optional<protocol::Tracing> tracing;
  std::optional<double> tracing_peak_host_bytes;
  std::map<std::string, TokenChoice> choices;  ///< By the worker's digest.
  std::vector<Sample> samples;
  DisturbanceLog disturbances;
  int voided_samples = 0;
  Seconds sampled{};  ///< By the worker's clock.
  Seconds waited{};   ///< For the same samples, by the runner's.
  std::vector<double> load_s;
  std::optional<MemoryPlan> plan;
  Footprints footprints;
  protocol::MeasureMemory::Reply memory;
  std::optional<Numerics> numerics;
  std::optional<double> joules_per_token;
  std::optional<std::string> trace;
  std::vector<std::int64_t> tokens;  ///< Those it generated, row after row.
  std::optional<std::string> text;
  Judgement judgement;
  std::vector<std::string> warnings;

  [[nodiscard]] bool is_wanted() const { return has_row && !failure; }
  /// Samples that are not required must not bring a healthy case to its time-out.
  [[nodiscard]] bool is_short_of_time() const { return limit.used > limit.allowed / 3; }
  [[nodiscard]] bool has_untold_choice() const {
    return std::ranges::any_of(choices,
                               [](const auto& one) { return !one.second.can_be_judged(); });
  }
  [[nodiscard]] const std::string& title() const {
    return name.empty() ? spec.series.backend : name;
  }
  [[nodiscard]] Status status() const { return failure ? failure->status : judgement.status; }
  [[nodiscard]] std::optional<std::string> message() const {
    return failure ? failure->what() : judgement.message;
  }
  [[nodiscard]] std::optional<std::string> log() const {
    return failure && !failure->log().empty() ? std::optional(failure->log()) : std::nullopt;
  }

  /// Takes a step, unless the side has failed.
  template <typename Step>
  void step(const Step& work) {
    if (!failure) failure = attempt(work);
  }
};

/// A side for each case, and one for each baseline that is not among them. They point at each
/// other, so the list may be moved but not copied or grown.
std::vector<Side> make_sides(std::span<const Case> cases);

/// The two sides of `ab`, with A as B's baseline. The same holds for this list.
std::vector<Side> make_rivals(const Case& a, const Case& b, double confidence);

/// Once one rival has failed, stops the other.
void end_rivals_together(std::span<Side> sides);

}  // namespace torchgauge
