#include "harness/report/google_benchmark.hpp"

#include <algorithm>

#include "harness/base/json.hpp"

namespace torchgauge {
namespace {

struct Repetition {
  std::vector<double> latencies_ms;
  std::int64_t iterations = 0;
};

Json entry_for(const Series& series, std::size_t family) {
  std::string name = label(series);
  std::ranges::replace(name, ' ', '/');
  return {{"name", name},
          {"run_name", name},
          {"family_index", family},
          {"per_family_instance_index", 0},
          {"run_type", "iteration"},
          {"repetitions", 1},
          {"repetition_index", 0},
          {"threads", 1}};
}

void set_time(Json& entry, double latency_ms, std::int64_t iterations) {
  entry.update({{"iterations", iterations},
                {"real_time", latency_ms},
                {"cpu_time", latency_ms},
                {"time_unit", "ms"}});
}

void add_timed(const Result& result, double latency_ms, Json entry, Json& entries) {
  std::map<int, Repetition> launches;
  for (const Sample& sample : result.samples) {
    launches[sample.launch].latencies_ms.push_back(sample.latency_ms);
    launches[sample.launch].iterations += sample.iterations;
  }
  if (launches.empty()) launches[0] = {.latencies_ms = {latency_ms}, .iterations = 1};
  entry["repetitions"] = launches.size();
  for (int index = 0; const auto& [launch, repetition] : launches) {
    entry["repetition_index"] = index++;
    set_time(entry, median(repetition.latencies_ms), repetition.iterations);
    entries.push_back(entry);
  }
  entry.erase("repetition_index");
  entry.update({{"name", entry.at("name").get<std::string>() + "_geomean"},
                {"run_type", "aggregate"},
                {"aggregate_name", "geomean"},
                {"aggregate_unit", "time"}});
  for (const auto& [name, estimate] : result.metrics.all()) entry.emplace(name, estimate.value);
  set_time(entry, latency_ms, std::ssize(launches));
  entries.push_back(entry);
}

}  // namespace

std::string format_google_benchmark(const Run& run) {
  Json entries = Json::array();
  std::size_t family = 0;
  for (const Result& result : run.results) {
    const Json entry = entry_for(result.series, family++);
    const std::string message =
        fmt::format("{}: {}", name_of(result.status),
                    result.message.value_or(result.disturbed ? "disturbed: " + *result.disturbed
                                                             : "not timed"));
    if (const auto latency = result.metrics.get(kLatency);
        latency && result.status == Status::kPass && !result.disturbed) {
      add_timed(result, latency->value, entry, entries);
    } else if (result.status == Status::kSkipped || result.status == Status::kPass) {
      entries.emplace_back(entry).update({{"skipped", true}, {"skip_message", message}});
    } else {
      entries.emplace_back(entry).update({{"error_occurred", true}, {"error_message", message}});
    }
  }
  for (const Series& series : run.missing)
    entries.emplace_back(entry_for(series, family++))
        .update({{"error_occurred", true}, {"error_message", "missing"}});
  const Json context{
      {"date", run.info.started_at}, {"host_name", run.info.machine.name},
      {"executable", "torchgauge"},  {"num_cpus", run.info.machine.cores},
      {"json_schema_version", 1},    {"run_id", run.info.id},
      {"commit", run.info.commit},   {"note", "cpu_time is not measured, and repeats real_time"}};
  return dump_json({{"context", context}, {"benchmarks", entries}}, 2) + "\n";
}

}  // namespace torchgauge
