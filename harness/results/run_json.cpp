#include "harness/results/run_json.hpp"

#include "harness/base/digest.hpp"
#include "harness/base/secrets.hpp"

namespace torchgauge {

namespace {

/// Samples are most of a store, and this is many times faster than building their JSON.
std::string dump_samples(const std::vector<Sample>& samples) {
  std::string text = "[";
  for (const Sample& sample : samples) {
    text += text.size() > 1 ? "," : "";
    char mark = '{';
    for_each_field(sample, [&]<typename Value>(std::string_view name, const Value& value) {
      if (const std::optional number = value)
        fmt::format_to(std::back_inserter(text), "{}\"{}\":{}", std::exchange(mark, ','), name,
                       *number);
    });
    text += '}';
  }
  return text + "]";
}

}  // namespace

void to_json(Json& out, const Series& series) {
  write_fields(out, series);
  out["config"] = series.config.empty() ? Json() : Json::parse(series.config);
}

void from_json(const Json& in, Series& series) {
  read_fields(in, series);
  const Json config = in.value("config", Json());
  series.config = config.is_null() ? "" : dump_json(config);
}

void to_json(Json& out, const Result& result) {
  out = result.series;
  write_fields(out, result);
  if (!result.verdict) out.erase("verdict");
  out["caveats"] = caveats_of(result);
}

void from_json(const Json& in, Result& result) {
  in.get_to(result.series);
  read_outcome(in, result);
}

void read_outcome(const Json& in, Result& result) { read_fields(in, result); }

StoredOutcome dump_outcome(const Result& result) {
  Json summary = Json::object();
  for_each_field(result, [&]<typename Value>(std::string_view name, const Value& value) {
    if constexpr (!std::is_same_v<Value, std::vector<Sample>> && !std::is_same_v<Value, Metrics> &&
                  !std::is_same_v<Value, OperatorTable> &&
                  !std::is_same_v<Value, std::vector<TokenTime>>) {
      if (name == "status" || name == "verdict" || name == "machine" || name == "log") return;
      if (Json json = value; !json.empty()) summary[name] = std::move(json);
    }
  });
  std::string raw =
      fmt::format(R"({{"samples":{},"baseline_samples":{},"log":{})", dump_samples(result.samples),
                  dump_samples(result.baseline_samples), masked_document(dump_json(result.log)));
  if (!result.operators.empty())
    raw += R"(,"operators":)" + masked_document(dump_json(result.operators));
  if (!result.token_times.empty()) raw += R"(,"token_times":)" + dump_json(result.token_times);
  return {.summary = masked_document(dump_json(summary)), .raw = raw + "}"};
}

std::string series_id(const std::string& machine, const Series& series) {
  return digest(dump_json({machine, series})).substr(0, 12);
}

Json named_series(const Series& series, const SeriesNames& names) {
  Json out = series;
  out["traits"] = names.traits(series);
  out["settings"] = settings_of(series);
  return out;
}

Json standing_of(const Result& result) {
  Tally own;
  own.add(result.status, result.verdict);
  std::string_view outcome = own.passed > 0 ? "passed" : "skipped";
  if (own.known_failing > 0) outcome = "known_failing";
  if (own.newly_failing > 0) outcome = "newly_failing";
  return {{"outcome", outcome},
          {"fails_gate", result.verdict ? fails_gate(*result.verdict) : own.newly_failing > 0}};
}

Json placed_series(const std::string& machine, const Series& series, const SeriesNames& names,
                   const std::string& id) {
  Json out = named_series(series, names);
  out["machine"] = machine;
  out["series_id"] = id.empty() ? series_id(machine, series) : id;
  return out;
}

void to_json(Json& out, const Metrics& metrics) {
  for (const Metric& metric : kMetrics) out[metric.name] = nullptr;
  for (const auto& [name, estimate] : metrics.all()) out[name] = estimate;
}

void from_json(const Json& in, Metrics& metrics) {
  for (const auto& entry : in.get_ref<const Json::object_t&>()) {
    const Json& metric = entry.second;
    if (metric.is_number()) metrics.set(entry.first, {.value = metric});
    if (metric.is_null() || metric.is_number()) continue;
    within(fmt::format("\"{}\"", entry.first), [&] {
      if (metric.at("value").is_null()) return;
      Estimate estimate{.value = metric.at("value")};
      if (!metric.value("low", Json()).is_null() && !metric.value("high", Json()).is_null())
        estimate.interval = {.low = metric.at("low"), .high = metric.at("high")};
      metrics.set(entry.first, estimate);
    });
  }
}

void to_json(Json& out, const RunInfo& info) {
  out["schema"] = kDocumentSchema;
  write_fields(out, info);
}

void from_json(const Json& in, RunInfo& info) { read_fields(in, info); }

void to_json(Json& out, const Estimate& estimate) {
  out["value"] = estimate.value;
  if (!estimate.interval) return;
  out["low"] = estimate.interval->low;
  out["high"] = estimate.interval->high;
}

void to_json(Json& out, const Metric& metric) {
  out = {{"name", metric.name},
         {"label", metric.label},
         {"unit", metric.unit},
         {"better", metric.better},
         {"detail", metric.detail}};
}

void to_json(Json& out, const Run& run) {
  out = run.info;
  out["summary"] = tally(run);
  out["results"] = run.results;
  out["missing"] = run.missing;
  out["replaced"] = run.replaced;
}

std::string dump_run(const Run& run) {
  Json head = run.info;
  head["summary"] = tally(run);
  head["missing"] = run.missing;
  head["replaced"] = run.replaced;
  std::string text = dump_json(head);
  text.back() = ',';
  text += R"("results":[)";
  for (const Result& result : run.results)
    text += (text.back() == '[' ? "" : ",") + dump_json(result);
  text += "]}";
  return text;
}

}  // namespace torchgauge
