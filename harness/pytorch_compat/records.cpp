// Reads the JSON of PyTorch's benchmark database.

#include <fmt/ranges.h>

#include "harness/base/dates.hpp"
#include "harness/pytorch_compat/rows.hpp"
#include "harness/results/run_json.hpp"

namespace torchgauge {
namespace {

Json at(const Json& record, const char* pointer) {
  const Json::json_pointer path(pointer);
  return record.contains(path) ? record.at(path) : Json();
}

/// The database turns every extra field into text, and Python's None with them.
std::optional<std::string> text_at(const Json& record, const char* pointer) {
  const Json value = at(record, pointer);
  std::string text =
      value.is_string() ? std::string(trim(value.get<std::string>())) : dump_json(value);
  if (value.is_null() || text.empty() || text == "None") return std::nullopt;
  return text;
}

bool is_set(const Json& record, const char* pointer) {
  return lower_case(text_at(record, pointer).value_or("")) == "true";
}

std::optional<std::string> time_of(const Json& record) {
  constexpr double kLeastMilliseconds = 1e11;
  const auto text = text_at(record, "/timestamp");
  if (!text) return std::nullopt;
  const auto number = parse_number(*text);
  auto time =
      number ? utc_time(*number / (*number < kLeastMilliseconds ? 1 : 1000)) : parse_time(*text);
  if (!time) throw InputError("\"timestamp\": {} is not a time", *text);
  return time;
}

std::optional<std::string> variant_of(const Json& record) {
  const auto option = [&](const char* name) {
    return text_at(record, (std::string("/benchmark/extra_info/") + name).c_str()).value_or("");
  };
  const auto is_on = [&](const char* name) { return lower_case(option(name)) == "true"; };
  std::vector<std::string> parts;
  if (is_on("is_dynamic") || is_on("dynamic_shapes") || is_on("dynamic_batch_only"))
    parts.emplace_back("dynamic");
  if (is_on("freezing")) parts.emplace_back("freezing");
  parts.push_back(as_key(option("inductor_compile_mode")));
  if (lower_case(option("disable_cudagraphs")) == "false" && option("device") == "cuda" &&
      text_at(record, "/model/backend") == "inductor")
    parts.emplace_back("cudagraphs");
  parts.push_back(option("hf_inference_mode"));
  std::erase_if(parts, [](const std::string& part) {
    return part.empty() || part == "default" || part == "generate";
  });
  return parts.empty() ? std::nullopt : std::optional(fmt::format("{}", fmt::join(parts, "+")));
}

Facts facts_of(const Json& record) {
  Facts facts{.backend = text_at(record, "/model/backend"),
              .device_name = text_at(record, "/runners/0/gpu_info"),
              .started_at = time_of(record),
              .commit = text_at(record, "/head_sha"),
              .branch = text_at(record, "/head_branch")};
  if (facts.branch && facts.branch->starts_with("refs/heads/"))
    facts.branch->erase(0, facts.branch->find('/', 5) + 1);
  if (is_set(record, "/benchmark/extra_info/export_aot_inductor")) facts.backend = "aot_inductor";
  if (const auto mode = text_at(record, "/benchmark/mode"))
    facts.mode = parse_name<Mode>("mode", *mode);
  if (const auto dtype = text_at(record, "/benchmark/dtype"))
    facts.dtype = parse_name<Dtype>("dtype", *dtype);
  Facts named = facts_in_name(text_at(record, "/benchmark/extra_info/output").value_or(""));
  // A dashboard's file name has the whole configuration, and the dtype.
  if (!named.dtype && !named.variant) named.variant = variant_of(record);
  return facts.over(named);
}

std::string cell_in(const Json& record) {
  Json values = at(record, "/metric/benchmark_values");
  if (values.empty()) values = at(record, "/metric/extra_info/benchmark_values");
  if (values.is_string()) values = parse_json(values.get<std::string>(), "\"benchmark_values\"");
  if (values.empty() || !values.is_array())
    throw InputError("has no list of \"metric.benchmark_values\"");
  if (values.front().is_null()) return "";
  if (values.front().is_string()) return values.front();
  return fmt::format("{}", median(values));
}

}  // namespace

std::vector<StatedRow> rows_of_records(const std::vector<PlacedJson>& records) {
  std::vector<StatedRow> rows;
  std::map<Json, std::size_t> open_rows;
  for (const PlacedJson& placed : records) {
    within(placed.place, [&] {
      const Json& record = placed.value;
      const auto model = text_at(record, "/model/name");
      const auto column = text_at(record, "/metric/name");
      if (!model || !column) throw InputError("has no \"{}.name\"", model ? "metric" : "model");
      const std::string job =
          text_at(record, "/workflow_id").value_or(text_at(record, "/head_sha").value_or(""));
      const Json key{job, at(record, "/job_id"), at(record, "/head_branch"),
                     at(record, "/benchmark"), at(record, "/model")};
      // A column that comes again starts the next row of the same model.
      if (!open_rows.contains(key) || rows[open_rows[key]].row.cells.contains(*column)) {
        open_rows[key] = rows.size();
        rows.push_back(
            {.row = {.place = placed.place,
                     .cells = {{"name", *model},
                               {"dev",
                                text_at(record, "/benchmark/extra_info/device").value_or("")},
                               {"batch_size",
                                text_at(record, "/benchmark/extra_info/batch_size").value_or("")}}},
             .facts = facts_of(record),
             .job = job});
      }
      rows[open_rows[key]].row.cells[*column] = cell_in(record);
    });
  }
  return rows;
}

}  // namespace torchgauge
