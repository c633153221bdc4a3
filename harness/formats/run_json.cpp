#include "harness/formats/run_json.hpp"

#include "harness/base/digest.hpp"
#include "harness/base/secrets.hpp"

namespace torchgauge {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(AwaitedShard, index, cases)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Shards, count, plan, awaited)
// NOLINTBEGIN(misc-const-correctness): the WITH_DEFAULT macros declare a variable of their own.
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Sampling, method, launches, stopped_by, retaken)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(AbOutcome, verdict, within_percent, confidence,
                                                same_program, a_series, a_metrics, a_compile_cache,
                                                a_versions)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Machine, name, cpu, cores, memory_bytes, os)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(
    Accuracy, reference, self_check, passed_by, follows_experts, positions, factor, max_error,
    median_error, reference_max_error, reference_median_error, anchor_max_error,
    anchor_median_error, max_limit, median_limit, rerouted_max_error, rerouted_median_error,
    worst_row, worst_step, top1_agreement, non_finite, whole_tensor_pass)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Telemetry, address, driver, min_core_mhz,
                                                max_core_mhz, min_memory_mhz, throttling,
                                                other_processes)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Demand, prefill_flops, decode_bytes, prefill_bytes,
                                                decode_flops, weight_bytes, cache_bytes)
// NOLINTEND(misc-const-correctness)

namespace {

// Each list of fields serves both reading and writing, so that the two cannot drift apart.

void series_fields(auto& series, auto field) {
  field("model", series.model);
  field("weights", series.weights);
  field("backend", series.backend);
  field("variant", series.variant);
  field("options", series.options);
  field("baseline", series.baseline);
  field("mode", series.mode);
  field("device", series.device);
  field("device_name", series.device_name);
  field("threads", series.threads);
  field("dtype", series.dtype);
  field("batch_size", series.batch_size);
  field("prompt_tokens", series.prompt_tokens);
  field("new_tokens", series.new_tokens);
}

void sample_fields(auto& sample, auto field) {
  field("launch", sample.launch);
  field("round", sample.round);
  field("iterations", sample.iterations);
  field("latency_ms", sample.latency_ms);
  field("ttft_ms", sample.ttft_ms);
  field("wall_ms", sample.wall_ms);
}

void result_fields(auto& result, auto field) {
  field("status", result.status);
  field("message", result.message);
  field("verdict", result.verdict);
  field("disturbed", result.disturbed);
  field("accuracy", result.accuracy);
  field("sampling", result.sampling);
  field("samples", result.samples);
  field("baseline_samples", result.baseline_samples);
  field("compile_cache", result.compile_cache);
  field("warnings", result.warnings);
  field("revision", result.revision);
  field("seed", result.seed);
  field("command", result.command);
  field("outputs", result.outputs);
  field("log", result.log);
  field("generated_text", result.generated_text);
  field("trace", result.trace);
  field("numerics", result.numerics);
  field("telemetry", result.telemetry);
  field("limits", result.limits);
  field("demand", result.demand);
  field("ledger", result.ledger);
  field("predicted", result.predicted);
  field("ab", result.ab);
  field("machine", result.machine);
  field("metrics", result.metrics);
}

void info_fields(auto& info, auto field) {
  field("id", info.id);
  field("started_at", info.started_at);
  field("finished_at", info.finished_at);
  field("state", info.state);
  field("commit", info.commit);
  field("branch", info.branch);
  field("command", info.command);
  field("machine", info.machine);
  field("versions", info.versions);
  field("variables", info.variables);
  field("shards", info.shards);
}

void in_field(std::string_view name, const auto& read) {
  try {
    read();
  } catch (const std::exception&) {
    within(fmt::format("\"{}\"", name), [] { throw; });
  }
}

/// Samples are most of a store, and this is many times faster than building their JSON.
std::string dump_samples(const std::vector<Sample>& samples) {
  std::string text = "[";
  for (const Sample& sample : samples) {
    text += text.size() > 1 ? "," : "";
    char mark = '{';
    sample_fields(sample, [&]<typename Value>(std::string_view name, const Value& value) {
      if (const std::optional number = value)
        fmt::format_to(std::back_inserter(text), "{}\"{}\":{}", std::exchange(mark, ','), name,
                       *number);
    });
    text += '}';
  }
  return text + "]";
}

auto writer(Json& out) {
  return [&out](const char* name, const auto& value) { out[name] = value; };
}

/// A field that is absent or null keeps its default, which lets documents gain fields.
auto reader(const Json& in) {
  return [&in](const char* name, auto& value) {
    const auto found = in.find(name);
    if (found != in.end() && !found->is_null()) in_field(name, [&] { found->get_to(value); });
  };
}

}  // namespace

void to_json(Json& out, const Series& series) {
  series_fields(series, writer(out));
  out["config"] = series.config.empty() ? Json() : Json::parse(series.config);
}

void from_json(const Json& in, Series& series) {
  series_fields(series, reader(in));
  const Json config = in.value("config", Json());
  series.config = config.is_null() ? "" : dump_json(config);
}

void to_json(Json& out, const Sample& sample) { sample_fields(sample, writer(out)); }
void from_json(const Json& in, Sample& sample) { sample_fields(sample, reader(in)); }

void to_json(Json& out, const Result& result) {
  out = result.series;
  result_fields(result, writer(out));
  if (!result.verdict) out.erase("verdict");
  out["caveats"] = caveats_of(result);
}

void from_json(const Json& in, Result& result) {
  in.get_to(result.series);
  read_outcome(in, result);
}

void read_outcome(const Json& in, Result& result) { result_fields(result, reader(in)); }

StoredOutcome dump_outcome(const Result& result) {
  Json summary = Json::object();
  result_fields(result, [&]<typename Value>(std::string_view name, const Value& value) {
    if constexpr (!std::is_same_v<Value, std::vector<Sample>> && !std::is_same_v<Value, Metrics>) {
      if (name == "status" || name == "verdict" || name == "machine" || name == "log") return;
      if (Json json = value; !json.empty()) summary[name] = std::move(json);
    }
  });
  return {.summary = masked_document(dump_json(summary)),
          .raw = fmt::format(R"({{"samples":{},"baseline_samples":{},"log":{}}})",
                             dump_samples(result.samples), dump_samples(result.baseline_samples),
                             masked_document(dump_json(result.log)))};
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
    in_field(entry.first, [&] {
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
  info_fields(info, writer(out));
}

void from_json(const Json& in, RunInfo& info) { info_fields(info, reader(in)); }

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

void to_json(Json& out, const Tally& tally) {
  out = {{"passed", tally.passed},
         {"known_failing", tally.known_failing},
         {"newly_failing", tally.newly_failing},
         {"skipped", tally.skipped},
         {"missing", tally.missing}};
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
