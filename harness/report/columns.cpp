#include "harness/report/columns.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "harness/report/cells.hpp"
#include "harness/results/series_names.hpp"
#include "harness/tasks/tasks.hpp"

namespace torchgauge {
namespace {

struct Trait {
  const char* title;
  bool always_a_column;
  std::string (*text)(const Series&);
};

std::string word(auto value) { return std::string(name_of(value)); }

/// Empty text means that the trait does not apply to the case.
constexpr std::array<Trait, 16> kTraits{{
    {"model", false, [](const Series& s) { return printable(s.model); }},
    {"class", false,
     [](const Series& s) {
       return s.options.contains("class") && s.options.at("class") != s.model
                  ? printable(s.options.at("class"))
                  : "";
     }},
    {"backend", true, [](const Series& s) { return printable(s.backend); }},
    {"variant", false, [](const Series& s) { return printable(variant_in_words(s)); }},
    {"mode", true, [](const Series& s) { return word(s.mode); }},
    {"training", false,
     [](const Series& s) -> std::string {
       if (!task_of(s.mode).trains) return "";
       return (s.options.contains("optimizer") ? printable(s.options.at("optimizer")) : "adam") +
              (s.options.contains("activation_checkpointing") ? "+checkpointing" : "");
     }},
    {"device", false, [](const Series& s) { return word(s.device); }},
    {"dtype", false,
     [](const Series& s) {
       return word(s.dtype) +
              (s.options.contains("amp_dtype") ? " (" + word(s.compute_dtype()) + ")" : "");
     }},
    {"batch", false,
     [](const Series& s) { return s.is_own_module() ? "" : std::to_string(s.batch_size); }},
    {"prompt", false,
     [](const Series& s) { return s.prompt_tokens > 0 ? std::to_string(s.prompt_tokens) : ""; }},
    {"new", false,
     [](const Series& s) { return s.new_tokens > 0 ? std::to_string(s.new_tokens) : ""; }},
    {"weights", false,
     [](const Series& s) -> std::string {
       if (s.is_own_module()) return "";
       return word(s.weights) + (s.config.empty() ? "" : " (suite's config)");
     }},
    {"threads", false,
     [](const Series& s) { return s.threads > 0 ? std::to_string(s.threads) : ""; }},
    {"tolerance", false,
     [](const Series& s) {
       return s.options.contains("tolerance") ? s.options.at("tolerance") : "default";
     }},
    {"numerics", false,
     [](const Series& s) {
       std::vector<std::string> set{"tf32", "deterministic"};
       std::erase_if(set, [&](const std::string& name) { return !s.options.contains(name); });
       return set.empty() ? "default" : fmt::format("{}", fmt::join(set, "+"));
     }},
    {"baseline", false, [](const Series& s) { return printable(s.baseline); }},
}};

std::string both_sides(const std::string& a, const std::string& b) {
  return a == b ? a : fmt::format("{} → {}", a, b);
}

std::string metric_cell(const Metric& metric, const Result& result) {
  if (const auto estimate = result.metrics.get(metric)) return format_estimate(metric, *estimate);
  if (metric.name == kSpeedup.name && result.sampling && result.series.is_its_own_baseline())
    return "baseline";
  return metric.name == kCompileTime.name && result.compile_cache == CompileCache::kHit ? "cached"
                                                                                        : "-";
}

std::size_t rank_of(const Metric& metric) {
  if (metric.name == kSpeedup.name || metric.name == kLatency.name) return 0;
  constexpr std::array kMostTelling{kKlDivergence,   kTopAgreement,    kTpot,
                                    kTtft,           kForwardTime,     kBackwardTime,
                                    kOptimizerTime,  kCompileTime,     kPeakDevice,
                                    kPeakHost,       kGraphBreaks,     kTokenRate,
                                    kPromptRate,     kTpotSpeedup,     kTtftSpeedup,
                                    kForwardSpeedup, kBackwardSpeedup, kOptimizerSpeedup};
  return 1 + (std::ranges::find(kMostTelling, metric.name, &Metric::name) - kMostTelling.begin());
}

bool can_have(const Series& series, const Metric& metric) {
  if (metric.detail || metric.name == kInstructions.name || metric.name == kCompression.name)
    return false;
  const TaskKind& task = task_of(series.mode);
  if (metric.is_speedup() && series.is_its_own_baseline()) return false;
  if (metric.name == kKlDivergence.name || metric.name == kTopAgreement.name)
    return series.options.contains("quantize");
  const Work work(series);
  if (metric.name == kItlMedian.name || metric.name == kItlTail.name) return work.decode_steps > 0;
  const auto is_of = [&](const Phase& phase) {
    return metric.name == phase.time.name || metric.name == phase.speedup.name;
  };
  const bool is_of_a_phase = (metric.unit == kLatency.unit && metric.name != kLatency.name) ||
                             (metric.is_speedup() && metric.name != kSpeedup.name);
  if (is_of_a_phase) return std::ranges::any_of(work.phases, is_of);
  if (metric.name == kBandwidthShare.name) return task.has_new_tokens;
  if (metric.name == kMatrixShare.name) return task.times_prompt;
  if (metric.unit == kTokenRate.unit)
    return metric.name == task.rate().name && !series.is_own_module();
  if (metric.name == kPeakDevice.name || metric.name == kEnergy.name)
    return series.device != Device::kCpu;
  if (metric.unit == "count" || metric.name == kWarmCompileTime.name) return series.is_traced();
  return true;
}

Column metric_column(const Metric& metric) {
  std::string title(metric.label);
  if (metric.unit != "bytes" && metric.unit != "count")
    title += metric.is_speedup() ? " [95%]" : fmt::format(" {}", metric.unit);
  const std::size_t usual = metric.is_a_time() ? 9 : 6;
  return {.title = title,
          .numeric = true,
          .width = std::max(title.size(), metric.is_speedup() ? 18 : usual),
          .cell = [metric](const Result& result) { return metric_cell(metric, result); },
          .rank = rank_of(metric)};
}

/// Memory is half of what quantising is for.
void favour_memory(std::span<const Series> cases, TableLayout& layout) {
  if (std::ranges::none_of(cases,
                           [](const Series& one) { return one.options.contains("quantize"); }))
    return;
  const Metric& peak = cases.front().device == Device::kCpu ? kPeakHost : kPeakDevice;
  for (Column& column : layout.columns) {
    if (column.title == peak.label) column.rank = 1;
  }
}

/// It comes last, where a word of any length leaves the other columns in line.
Column status_column(bool with_verdicts) {
  return {.title = with_verdicts ? "status (verdict)" : "status",
          .width = with_verdicts ? 24U : 17U,
          .cell = [](const Result& result) {
            return word(result.status) +
                   (result.verdict ? " (" + word(*result.verdict) + ")" : "") +
                   format_caveats(caveats_of(result));
          }};
}

TableLayout lay_out_cases(std::span<const Series> cases) {
  TableLayout layout;
  std::vector<std::string> constants;
  for (const Trait& trait : kTraits) {
    std::set<std::string> values;
    for (const Series& series : cases) values.insert(trait.text(series));
    values.erase("");
    if (values.size() > 1 || trait.always_a_column) {
      values.insert(trait.title);
      layout.columns.push_back({.title = trait.title,
                                .width = display_width(std::ranges::max(values, {}, display_width)),
                                .cell = [trait](const Result& result) {
                                  const std::string own = trait.text(result.series);
                                  return result.ab
                                             ? both_sides(trait.text(result.ab->a_series), own)
                                             : own;
                                }});
    } else if (!values.empty() && *values.begin() != "default") {
      constants.push_back(fmt::format("{} {}", trait.title, *values.begin()));
    }
  }
  layout.constants = fmt::format("{}", fmt::join(constants, ", "));
  return layout;
}

std::string ab_speedup(const Result& result) {
  const auto speedup = result.metrics.get(kSpeedup);
  return speedup && speedup->interval ? format_speedup(*speedup, 3) : "-";
}

std::string ab_verdict(const Result& result) {
  if (!result.ab || result.status != Status::kPass) return word(result.status);
  const AbVerdict verdict = result.ab->verdict;
  if (result.disturbed) return word(verdict);
  if (verdict == AbVerdict::kFaster || verdict == AbVerdict::kSlower)
    return "B is " + word(verdict);
  return fmt::format("{} within ±{:.1f}%",
                     verdict == AbVerdict::kNoChange ? "no change" : "inconclusive,",
                     std::ceil(10 * result.ab->within_percent.value_or(0)) / 10);
}

/// For the results of `ab`, where a cell holds both sides.
TableLayout lay_out_ab(std::span<const Result> results, double confidence) {
  std::vector<Series> cases;
  for (const Result& result : results) {
    cases.push_back(result.series);
    if (result.ab) cases.push_back(result.ab->a_series);
  }
  for (Series& series : cases) series.baseline.clear();
  TableLayout layout = lay_out_cases(cases);
  for (const Metric& metric : {kLatency, kCompileTime, kPeakHost, kPeakDevice}) {
    const auto has_it = [&](const Result& result) {
      return result.metrics.get(metric) || (result.ab && result.ab->a_metrics.get(metric));
    };
    if (std::ranges::none_of(results, has_it)) continue;
    layout.columns.emplace_back(metric_column(metric)).cell = [metric](const Result& result) {
      const AbOutcome ab = result.ab.value_or(AbOutcome{});
      return fmt::format(
          "{} → {}",
          metric_cell(metric, {.metrics = ab.a_metrics, .compile_cache = ab.a_compile_cache}),
          metric_cell(metric, result));
    };
  }
  const std::string title = fmt::format("A / B [{:.4g}%]", 100 * confidence);
  layout.columns.push_back(
      {.title = title, .numeric = true, .width = title.size(), .cell = ab_speedup});
  layout.columns.push_back({.title = "verdict", .cell = [](const Result& result) {
                              return ab_verdict(result) + format_caveats(caveats_of(result));
                            }});
  return layout;
}

}  // namespace

TableLayout lay_out_results(std::span<const Series> cases, bool with_verdicts) {
  TableLayout layout = lay_out_cases(cases);
  for (const Metric& metric : kMetrics) {
    if (std::ranges::any_of(cases,
                            [&](const Series& series) { return can_have(series, metric); })) {
      layout.columns.push_back(metric_column(metric));
    }
  }
  favour_memory(cases, layout);
  layout.columns.push_back(status_column(with_verdicts));
  return layout;
}

TableLayout lay_out_run(const Run& run) {
  if (const AbOutcome* ab = run.first_ab()) return lay_out_ab(run.results, ab->confidence);

  const std::vector<Series> cases = run.cases();
  TableLayout layout = lay_out_cases(cases);
  for (const Metric& metric : kMetrics) {
    const auto has_it = [&](const Result& result) { return metric_cell(metric, result) != "-"; };
    const bool all_baselines =
        metric.name == kSpeedup.name &&
        std::ranges::none_of(cases, [&](const Series& series) { return can_have(series, metric); });
    if (!metric.detail && !all_baselines && std::ranges::any_of(run.results, has_it))
      layout.columns.push_back(metric_column(metric));
  }
  favour_memory(cases, layout);
  layout.columns.push_back(status_column(std::ranges::any_of(
      run.results, [](const Result& result) { return result.verdict.has_value(); })));
  return layout;
}

}  // namespace torchgauge
