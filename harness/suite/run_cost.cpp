#include "harness/suite/run_cost.hpp"

#include <algorithm>

#include "harness/suite/model_size.hpp"

namespace torchgauge {
namespace {

/// Round figures for a device of each kind, in seconds.
struct Speeds {
  double per_flop;
  double per_byte;
};
constexpr Speeds kOneCore{.per_flop = 1 / 4e10, .per_byte = 1 / 6e9};
constexpr Speeds kGpu{.per_flop = 1 / 1e14, .per_byte = 1 / 1e12};
constexpr double kPythonLayerS = 5e-4;  ///< In each pass.
constexpr double kStartS = 0.5;
constexpr double kCompileS = 20;
constexpr double kCompileLayerS = 3.5;
constexpr double kTraceLayerS = 0.5;
constexpr double kScratchBytes = 1 << 28;

double bytes_of(Dtype dtype) { return dtype == Dtype::kFloat32 ? 4 : 2; }

/// One backend's part in a workload.
class Part {
 public:
  Part(const Case& spec, const Knowledge& knowledge)
      : spec_(spec), work_(spec.series), known_(knowledge ? knowledge(spec) : CaseKnowledge{}) {
    if (known_.config.empty() && !spec.series.config.empty())
      known_.config = Json::parse(spec.series.config);
    size_ = rough_size(known_.config, spec.series.model);
  }

  [[nodiscard]] bool was_timed() const { return earlier(kLatency).has_value(); }

  [[nodiscard]] double run_s() const {
    if (const auto ms = earlier(kLatency)) return *ms / 1000;
    const double prompt_s = work_.task.times_prompt ? pass_s(spec_.series.prompt_tokens) : 0;
    return ((work_.task.trains ? 3 : 1) * prompt_s) +
           (static_cast<double>(work_.decode_steps) * pass_s(1));
  }

  /// With its warm-up, and one sample.
  [[nodiscard]] double launch_s() const {
    const bool traces = spec_.kind().compiles == Compiles::kJustInTime;
    const double tracing_s =
        traces ? earlier(kWarmCompileTime).value_or(kTraceLayerS * compiled_layers()) + run_s() : 0;
    return kStartS + earlier(kLoadTime).value_or(0) + tracing_s + (2 * run_s());
  }

  [[nodiscard]] double compile_s() const {
    if (spec_.kind().compiles == Compiles::kNever || known_.is_compiled) return 0;
    const double guess_s = kCompileS + (kCompileLayerS * compiled_layers());
    return earlier(kCompileTime).value_or((work_.task.trains ? 2 : 1) * guess_s);
  }

  /// A pass in the dtype, and two in float64.
  [[nodiscard]] double check_s() const {
    return kStartS + ((work_.task.trains ? 15 : 5) * pass_s(work_.positions));
  }

  [[nodiscard]] double capture_bytes() const {
    if (!work_.gives_logits) return 4 * size_.parameters;
    return 4 * size_.vocabulary *
           static_cast<double>(spec_.series.batch_size * work_.logit_positions);
  }

  /// By what they are, so that cases which share files count them once.
  void add_files(std::map<std::string, double>& files) const {
    const Series& series = spec_.series;
    const bool is_pretrained = series.weights == WeightsKind::kPretrained;
    const Json stored = known_.config.value("dtype", known_.config.value("torch_dtype", Json()));
    const std::string as_published = stored.is_string() ? stored.get<std::string>() : "bfloat16";
    if (is_pretrained && !spec_.source.is_folder())
      files[spec_.source.location] = (as_published == "float32" ? 4 : 2) * size_.parameters;
    const std::string model = fmt::format("{} {} ", series.model, name_of(series.weights));
    const std::string dtype(name_of(series.stored_dtype()));
    if (!is_pretrained || as_published != dtype)
      files[model + dtype] = bytes_of(series.stored_dtype()) * size_.parameters;
    if (spec_.is_quantized())
      files[model + dtype + std::string(name_of(spec_.compile.quantize))] = size_.parameters;
  }

 private:
  [[nodiscard]] std::optional<double> earlier(const Metric& metric) const {
    const auto found = known_.earlier ? known_.earlier->get(metric) : std::nullopt;
    return found ? std::optional(found->value) : std::nullopt;
  }

  [[nodiscard]] double compiled_layers() const {
    return spec_.own_options().regional ? 2 : size_.layers;
  }

  [[nodiscard]] double pass_s(std::int64_t tokens) const {
    const Series& series = spec_.series;
    const bool on_cpu = series.device == Device::kCpu;
    const Speeds& speeds = on_cpu ? kOneCore : kGpu;
    constexpr std::int64_t kUsualThreads = 4;
    const std::int64_t threads = series.threads > 0 ? series.threads : kUsualThreads;
    const double flops = 2 * size_.parameters * static_cast<double>(series.batch_size * tokens);
    const double bytes = bytes_of(series.stored_dtype()) * size_.parameters;
    return (std::max(flops * speeds.per_flop, bytes * speeds.per_byte) /
            static_cast<double>(on_cpu ? threads : 1)) +
           (spec_.kind().host == Host::kCpp ? 0 : kPythonLayerS * size_.layers);
  }

  const Case& spec_;
  Work work_;
  CaseKnowledge known_;
  ModelSize size_;
};

/// Adds backends that are sampled side by side. The first `rows` have results.
class CostSum {
 public:
  void add(std::span<const Case> backends, std::size_t rows, const Knowledge& knowledge) {
    if (backends.empty()) return;
    double launch_s = 0;
    double check_s = 0;
    double scratch = 0;
    for (const Case& spec : backends) {
      const Part part(spec, knowledge);
      cost_.compiling += Seconds(part.compile_s());
      launch_s += part.launch_s();
      check_s = std::max(check_s, part.check_s());
      scratch += part.capture_bytes();
      part.add_files(files_);
      if (&spec >= backends.data() + rows) continue;
      ++cost_.cases;
      cost_.timed_cases += part.was_timed() ? 1 : 0;
    }
    const Case& first = backends.front();
    const Seconds least(static_cast<double>(first.budget.min_launches) * launch_s);
    cost_.measuring +=
        Seconds(check_s) +
        (first.measures.time ? std::max(first.budget.max_time, least) : Seconds(launch_s));
    most_scratch_ = std::max(most_scratch_, scratch + std::min(kScratchBytes, 4 * scratch));
  }

  [[nodiscard]] RunCost total() const {
    RunCost cost = cost_;
    cost.disk_bytes = most_scratch_;
    for (const auto& [what, bytes] : files_) cost.disk_bytes += bytes;
    return cost;
  }

 private:
  RunCost cost_;
  std::map<std::string, double> files_;
  double most_scratch_ = 0;
};

}  // namespace

RunCost expected_cost(std::span<const Case> cases, const Knowledge& knowledge) {
  CostSum sum;
  for (const std::span<const Case> workload : workloads_of(cases)) {
    std::vector<Case> backends;
    std::ranges::copy_if(workload, std::back_inserter(backends),
                         [](const Case& spec) { return !spec.skip_reason; });
    const std::size_t rows = backends.size();
    for (std::size_t i = 0; i < rows && backends[i].measures.time; ++i) {
      Case baseline = baseline_of(backends[i]);
      if (!backends[i].series.is_its_own_baseline() &&
          std::ranges::count(backends, baseline.series, &Case::series) == 0)
        backends.push_back(std::move(baseline));
    }
    sum.add(backends, rows, knowledge);
  }
  return sum.total();
}

RunCost expected_cost(const Case& a, const Case& b, const Knowledge& knowledge) {
  CostSum sum;
  if (!a.skip_reason && !b.skip_reason) sum.add(std::array{b, a}, 1, knowledge);
  return sum.total();
}

}  // namespace torchgauge
