#include "harness/results/run_documents.hpp"

#include <algorithm>
#include <set>

#include "harness/base/dates.hpp"
#include "harness/results/run_json.hpp"

namespace torchgauge {
namespace {

void require_fields(const Json& object, std::initializer_list<const char*> names) {
  if (!object.is_object()) throw InputError("expected an object");
  for (const char* name : names) {
    const auto found = object.find(name);
    if (found == object.end() || found->is_null() || *found == Json(""))
      throw InputError("has no \"{}\"", name);
  }
}

std::string checked_time(std::string_view field, const std::string& text) {
  if (text == kUnknownWord) return text;
  if (const auto time = parse_time(text)) return *time;
  throw InputError("\"{}\": \"{}\" is not a time such as 2026-12-25T02:00:00Z", field, text);
}

void settle_series(Series& series) {
  if (series.mode == Mode::kForward || series.mode == Mode::kTrain) series.new_tokens = 0;
  if (std::min({series.batch_size, series.prompt_tokens, series.new_tokens, series.threads}) < 0)
    throw InputError("has a negative size");
}

void check_metrics(const Metrics& metrics) {
  for (const Metric& metric : kMetrics) {
    const auto estimate = metrics.get(metric);
    if (!estimate) continue;
    const bool is_a_speed = metric.unit == "ms" || metric.unit == "x" || metric.unit == "tok/s";
    if (estimate->value < 0 || (is_a_speed && estimate->value == 0))
      throw InputError("\"{}\" is {}; what was not measured is null", metric.name, estimate->value);
    if (const auto& interval = estimate->interval; interval && interval->low > interval->high)
      throw InputError("\"{}\": \"low\" is above \"high\"", metric.name);
  }
}

void check_operators(const OperatorTable& table) {
  constexpr std::size_t kMostRows = 1000;
  constexpr double kLargest = 1e15;
  if (table.size() > kMostRows) throw InputError("\"operators\" has over {} rows", kMostRows);
  for (const OperatorTime& row : table) {
    if (std::min(row.ms, row.calls) < 0 || std::max(row.ms, row.calls) > kLargest)
      throw InputError(R"("operators": "{}" has {} ms in {} calls)", row.name, row.ms, row.calls);
  }
}

RunInfo read_info(const Json& document) {
  require_fields(document, {"id", "started_at", "results"});
  if (const Json schema = document.value("schema", Json(kDocumentSchema));
      schema != kDocumentSchema) {
    throw InputError("has schema {}, and this torchgauge reads {}; upgrade torchgauge",
                     dump_json(schema), kDocumentSchema);
  }
  RunInfo info{.state = RunState::kFinished, .commit = std::string(kUnknownWord), .branch = "main"};
  document.get_to(info);
  constexpr std::size_t kMaxIdBytes = 1000;  // It must fit in a URL.
  if (info.id.size() > kMaxIdBytes) throw InputError("\"id\" is longer than {} bytes", kMaxIdBytes);
  if (info.branch.empty()) info.branch = "main";
  if (info.id == "latest") throw InputError("\"id\": \"latest\" always means the newest run");
  info.started_at = checked_time("started_at", info.started_at);
  if (info.finished_at) info.finished_at = checked_time("finished_at", *info.finished_at);
  if (info.machine.name.empty()) info.machine.name = kUnknownWord;
  return info;
}

Result checked_result(const Json& item) {
  require_fields(item, {"model", "backend", "mode", "device", "dtype", "status"});
  auto result = item.get<Result>();
  settle_series(result.series);
  check_metrics(result.metrics);
  check_operators(result.operators);
  if (result.token_times.size() > kMostTokenTimes)
    throw InputError("\"token_times\" has over {} rows", kMostTokenTimes);
  return result;
}

Run read_run(const Json& document) {
  Run run{.info = read_info(document)};
  if (!document.at("results").is_array()) throw InputError("\"results\" is not a list");
  std::set<Series> seen;
  for (const Json& item : document.at("results")) {
    within(fmt::format("result {}", run.results.size() + 1), [&] {
      const Result& result = run.results.emplace_back(checked_result(item));
      if (!seen.insert(result.series).second)
        throw InputError("the run has \"{}\" already", label(result.series));
    });
  }
  within("\"missing\"", [&] {
    for (const Json& item : document.value("missing", Json())) {
      require_fields(item, {"model", "backend"});
      settle_series(run.missing.emplace_back(item.get<Series>()));
    }
  });
  within("\"replaced\"", [&] {
    for (const Json& item : document.value("replaced", Json()))
      run.replaced.push_back(checked_result(item));
  });
  return run;
}

}  // namespace

void for_each_json_object(std::string_view text, const std::string& file,
                          const std::function<void(PlacedJson)>& visit) {
  const auto add = [&](std::string place, Json value) {
    if (!value.is_object()) throw InputError("{}: expected a JSON object", place);
    visit({.place = std::move(place), .value = std::move(value)});
  };
  const auto read = [&](std::string_view part, const std::string& place) {
    if (part.size() > kMaxDocumentBytes)
      throw InputError("{}: larger than the limit of {}; put each run on a line of its own", place,
                       format_bytes(kMaxDocumentBytes));
    Json value = parse_json(part, place);
    if (!value.is_array()) {
      add(place, std::move(value));
      return;
    }
    for (std::size_t i = 0; i < value.size(); ++i)
      add(fmt::format("{}: item {}", place, i + 1), std::move(value[i]));
  };
  const std::string_view content = trim(text);
  const std::string_view first_line = content.substr(0, content.find('\n'));
  if (first_line.size() == content.size() || !Json::accept(first_line)) {
    read(text, file);
    return;
  }
  for (std::size_t start = 0, number = 1; start < text.size(); ++number) {
    const std::string_view line = text.substr(start, text.find('\n', start) - start);
    if (!trim(line).empty()) read(line, fmt::format("{}:{}", file, number));
    start += line.size() + 1;
  }
}

Run read_run_document(const PlacedJson& document) {
  Run run;
  within(document.place, [&] { run = read_run(document.value); });
  return run;
}

}  // namespace torchgauge
