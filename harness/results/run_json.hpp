#pragma once

#include <functional>
#include <vector>

#include "harness/base/json.hpp"
#include "harness/results/run.hpp"
#include "harness/results/series_names.hpp"

// The run document that docs/results.md describes.

namespace torchgauge {

inline constexpr int kDocumentSchema = 1;

void to_json(Json& out, const Estimate& estimate);
void to_json(Json& out, const Metric& metric);
void to_json(Json& out, const Run& run);

/// The document, made a result at a time, which takes a tenth of the memory.
std::string dump_run(const Run& run);

/// Names a series on a machine, alike in every store.
std::string series_id(const std::string& machine, const Series& series);
/// The series' fields, with the `traits` and `settings` that people know it by.
Json named_series(const Series& series, const SeriesNames& names);
/// The same, with `machine` and `series_id`, which is worked out unless it is given.
Json placed_series(const std::string& machine, const Series& series, const SeriesNames& names,
                   const std::string& id = "");
/// How a run's summary counts the result, as `outcome`, and whether it `fails_gate`.
Json standing_of(const Result& result);

/// The fields of a result for which the store has no columns, as two JSON objects.
struct StoredOutcome {
  std::string summary;
  std::string raw;  ///< The samples, the log and the operators.
};
StoredOutcome dump_outcome(const Result& result);
/// Reads whichever fields there are, but for the series'.
void read_outcome(const Json& in, Result& result);

void to_json(Json& out, const Series& series);
void from_json(const Json& in, Series& series);

void to_json(Json& out, const Metrics& metrics);
void from_json(const Json& in, Metrics& metrics);

void to_json(Json& out, const Result& result);
void from_json(const Json& in, Result& result);

void to_json(Json& out, const RunInfo& info);
void from_json(const Json& in, RunInfo& info);

}  // namespace torchgauge
