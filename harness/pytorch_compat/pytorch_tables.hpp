#pragma once

#include <span>
#include <string>

#include "harness/results/run.hpp"

// The CSV files of PyTorch's harness, and the same cells as its benchmark database takes them.
namespace torchgauge {

enum class PytorchKind : std::uint8_t { kAccuracy, kPerformance };
constexpr std::array<std::string_view, 2> names_of(PytorchKind) {
  return {"accuracy", "performance"};
}

inline constexpr std::string_view kPytorchBaseline = "transformers";

/// The accuracy of a case that has no result. PyTorch's checkers would overlook an absent row.
inline constexpr std::string_view kNeverEnded = "missing";

/// An imported accuracy run had other settings than a timed one, and so is a variant of its own.
inline constexpr std::string_view kAccuracyVariant = "accuracy";
/// The variant of the timed rows that go with a series.
std::string timed_variant(const Series& series);

/// A column that holds one of our metrics.
struct PytorchColumn {
  std::string_view name;
  Metric metric;
  double scale = 1;  ///< From the column's unit to the metric's.
};

inline constexpr std::array kPytorchColumns{
    PytorchColumn{"speedup", kSpeedup},
    PytorchColumn{"abs_latency", kLatency},
    PytorchColumn{"compilation_latency", kCompileTime},
    PytorchColumn{"compression_ratio", kCompression},
    PytorchColumn{"dynamo_peak_mem", kPeakDevice, 1e9},
    PytorchColumn{"unique_graphs", kGraphs},
    PytorchColumn{"graph_breaks", kGraphBreaks},
    PytorchColumn{"input_tokens_per_second", kPromptRate},
    PytorchColumn{"output_tokens_per_second", kTokenRate},
};

/// A file has one configuration, and a row for each model. Cases that do not fit in one are an
/// InputError, which a run of no results but its missing cases shows beforehand.
std::string format_pytorch_csv(const Run& run, PytorchKind kind);

/// A record to a line. PyTorch's dashboard reads the configuration from `output`, the CSV's path,
/// which is made up in its pattern when empty.
std::string format_pytorch_records(const Run& run, PytorchKind kind,
                                   const std::string& output = "");

}  // namespace torchgauge
