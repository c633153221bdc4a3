#include "harness/pytorch_compat/pytorch_tables.hpp"

#include <algorithm>

#include "harness/backends/backends.hpp"
#include "harness/base/json.hpp"
#include "harness/io/csv.hpp"
#include "harness/tasks/tasks.hpp"

namespace torchgauge {
namespace {

constexpr std::string_view kCounterColumns =
    "calls_captured,unique_graphs,fallbacks_to_eager,graph_breaks,unique_graph_breaks,autograd_"
    "captures,autograd_compiles,cudagraph_skips";

std::vector<std::string> columns_of(PytorchKind kind) {
  return split(kind == PytorchKind::kAccuracy
                   ? fmt::format("accuracy,{},compilation_latency", kCounterColumns)
                   : fmt::format("speedup,abs_latency,compilation_latency,compression_ratio,eager_"
                                 "peak_mem,dynamo_peak_mem,{}",
                                 kCounterColumns),
               ',');
}

struct Row {
  Series series;
  const Result* result = nullptr;  ///< Null if the case is missing.

  [[nodiscard]] bool has_passed() const {
    return result != nullptr && result->status == Status::kPass;
  }
  [[nodiscard]] std::string device() const {
    return std::string(name_of(series.device == Device::kRocm ? Device::kCuda : series.device));
  }
  /// As the start of a file's name on PyTorch's dashboard.
  [[nodiscard]] std::string configuration() const {
    std::string variant =
        timed_variant(series) == Series{}.variant ? "" : "_" + timed_variant(series);
    std::ranges::replace(variant, '+', '_');
    if (series.backend == "inductor" && (variant.empty() || variant == "_cudagraphs"))
      variant = variant.empty() ? "_no_cudagraphs" : "_with_cudagraphs";
    return fmt::format("{}{}{}_huggingface_{}_{}_{}",
                       series.backend == "aot_inductor" ? "inductor_" : "", series.backend, variant,
                       dtype(), mode(), name_of(series.device));
  }
  /// That of the file, in which a model that has only float32 keeps its row.
  [[nodiscard]] std::string_view dtype() const {
    return series.options.contains("in_place_of") ? series.options.at("in_place_of")
                                                  : name_of(series.dtype);
  }
  [[nodiscard]] std::string_view mode() const {
    return series.mode == Mode::kTraining || series.mode == Mode::kTrain ? "training" : "inference";
  }
};

/// The cases under test. PyTorch's harness writes no row for a baseline, nor for most skips.
std::vector<Row> candidates(const Run& run, PytorchKind kind) {
  std::vector<Row> rows;
  for (const Result& result : run.results) {
    const bool keeps_its_row =
        kind == PytorchKind::kAccuracy && (result.series.weights == WeightsKind::kUnknown ||
                                           result.message.value_or("").ends_with(kTooLargeToCheck));
    if (result.status != Status::kSkipped || keeps_its_row)
      rows.push_back({.series = result.series, .result = &result});
  }
  for (const Series& series : run.missing) rows.push_back({.series = series});
  // An imported row was either checked or timed.
  std::erase_if(rows, [&](const Row& row) {
    return row.series.weights == WeightsKind::kUnknown &&
           row.series.variant.ends_with(kAccuracyVariant) != (kind == PytorchKind::kAccuracy);
  });
  const auto is_baseline = [](const Row& row) { return row.series.is_its_own_baseline(); };
  if (!std::ranges::all_of(rows, is_baseline)) std::erase_if(rows, is_baseline);
  return rows;
}

/// Of two cases of one model, the worse tells its accuracy, and generating tells its speed.
constexpr std::string_view kChooseOne =
    "choose one with `torchgauge report -k`, or give each flag a single value";

void keep_one(Row& kept, const Row& other, PytorchKind kind) {
  if (kind == PytorchKind::kAccuracy) {
    const auto breaks = [](const Row& row) {
      return row.result->metrics.get(kGraphBreaks).value_or(Estimate{}).value;
    };
    if (kept.has_passed() && (!other.has_passed() || breaks(other) > breaks(kept))) kept = other;
  } else if (task_of(kept.series.mode).uses_kv_cache == task_of(other.series.mode).uses_kv_cache) {
    throw InputError("PyTorch's performance file could not tell \"{}\" from \"{}\"; {}",
                     label(kept.series), label(other.series), kChooseOne);
  } else if (task_of(other.series.mode).uses_kv_cache) {
    kept = other;
  }
}

std::vector<Row> rows_of(const Run& run, PytorchKind kind) {
  std::vector<Row> rows;
  for (const Row& row : candidates(run, kind)) {
    if (kind == PytorchKind::kPerformance && row.series.baseline != kPytorchBaseline) {
      throw InputError(
          "PyTorch's speedups are against transformers, and that of \"{}\" is against {}; run it "
          "with --baseline transformers",
          label(row.series),
          row.series.baseline.empty() ? "no named baseline" : row.series.baseline);
    }
    const auto twin = std::ranges::find_if(rows, [&](const Row& other) {
      return other.series.model == row.series.model &&
             other.configuration() == row.configuration() &&
             (kind == PytorchKind::kAccuracy || other.series.batch_size == row.series.batch_size);
    });
    if (twin == rows.end()) {
      rows.push_back(row);
    } else {
      keep_one(*twin, row, kind);
    }
  }
  // These go into PyTorch's history, which has no place to say that a time was disturbed.
  std::erase_if(rows, [&](const Row& row) {
    return kind == PytorchKind::kPerformance && row.has_passed() && row.result->disturbed;
  });
  return rows;
}

/// Null for what was not measured.
Json cell_of(const Row& row, const std::string& column) {
  if (column == "accuracy")
    return row.result == nullptr ? kNeverEnded : name_of(row.result->status);
  if (!row.has_passed() && (column == "speedup" || column == "abs_latency")) return 0.0;
  if (row.result == nullptr) return nullptr;
  const auto* known = std::ranges::find(kPytorchColumns, column, &PytorchColumn::name);
  const bool is_known = known != kPytorchColumns.end();
  const bool is_count = kCounterColumns.find(column) != std::string_view::npos;
  const Metrics::ByName& metrics = row.result->metrics.all();
  if (const auto warm = row.result->metrics.get(kWarmCompileTime);
      warm && column == "compilation_latency" && !row.result->metrics.get(kCompileTime))
    return warm->value;
  if (const auto found = metrics.find(is_known ? known->metric.name : column);
      found != metrics.end()) {
    const double value = found->second.value / (is_known ? known->scale : 1);
    return is_count ? Json(static_cast<std::int64_t>(value)) : Json(value);
  }
  // Where Dynamo does not trace, nothing can break, and an export is one whole graph or fails.
  const bool has_run = row.has_passed() || row.result->status == Status::kFailAccuracy;
  if (!has_run || row.series.is_traced() || row.series.weights == WeightsKind::kUnknown)
    return nullptr;
  if (column == "unique_graphs")
    return kind_of(row.series.backend).compiles == Compiles::kNever ? 0 : 1;
  return is_count && column != "cudagraph_skips" ? Json(0) : Json();
}

std::string text_of(const Json& cell) {
  if (cell.is_number_float()) return fmt::format("{:.6f}", cell.get<double>());
  if (cell.is_string()) return cell;
  return cell.is_null() ? "" : dump_json(cell);
}

}  // namespace

std::string timed_variant(const Series& series) {
  if (!series.variant.ends_with(kAccuracyVariant)) return series.variant;
  const std::size_t plus = series.variant.rfind('+');
  return plus == std::string::npos ? Series{}.variant : series.variant.substr(0, plus);
}

std::string format_pytorch_csv(const Run& run, PytorchKind kind) {
  const std::vector<std::string> columns = columns_of(kind);
  CsvTable table{.header = {.cells = {"dev", "name", "batch_size"}}};
  table.header.cells.insert(table.header.cells.end(), columns.begin(), columns.end());
  const std::vector<Row> rows = rows_of(run, kind);
  for (const Row& row : rows) {
    if (row.configuration() != rows.front().configuration()) {
      throw InputError(
          "PyTorch's CSV holds one backend, mode, dtype and device, not both \"{}\" and \"{}\"; {}",
          label(rows.front().series), label(row.series), kChooseOne);
    }
    table.rows.push_back(
        {.cells = {row.device(), row.series.model, std::to_string(row.series.batch_size)}});
    for (const std::string& column : columns)
      table.rows.back().cells.push_back(text_of(cell_of(row, column)));
  }
  return format_csv(table);
}

std::string format_pytorch_records(const Run& run, PytorchKind kind, const std::string& output) {
  std::string text;
  for (const Row& row : rows_of(run, kind)) {
    const Series& series = row.series;
    const Json extra{
        {"device", row.device()},
        {"batch_size", series.batch_size},
        {"output",
         output.empty() ? fmt::format("./{}_{}.csv", row.configuration(), name_of(kind)) : output},
        {"harness", "torchgauge"},
        {"workload", fmt::format("{} {}", name_of(series.mode), shape_label(series))}};
    Json record{{"benchmark",
                 {{"name", "TorchInductor"},
                  {"mode", row.mode()},
                  {"dtype", row.dtype()},
                  {"extra_info", extra}}},
                {"model",
                 {{"name", series.model},
                  {"type", "OSS model"},
                  {"backend", series.backend},
                  {"origins", Json::array({"huggingface"})}}}};
    for (const std::string& column : columns_of(kind)) {
      const Json cell = cell_of(row, column);
      if (cell.is_null()) continue;
      record["metric"] = {{"name", column}};
      (cell.is_string() ? record["metric"]["extra_info"] : record["metric"])["benchmark_values"] =
          Json::array({cell});
      text += dump_json(record) + "\n";
    }
  }
  return text;
}

}  // namespace torchgauge
