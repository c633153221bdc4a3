#include "harness/results/series_names.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "harness/base/json.hpp"

namespace torchgauge {
namespace {

std::string option_of(const Series& series, const std::string& name) {
  const auto found = series.options.find(name);
  return found == series.options.end() ? "" : found->second;
}

/// Such as "cpp.simdlen=256", for each entry. Text that is no JSON object stays as it is.
std::vector<std::string> assignments_in(const std::string& text) {
  if (text.empty()) return {};
  const Json object = Json::parse(text, nullptr, /*allow_exceptions=*/false);
  if (!object.is_object()) return {text};
  std::vector<std::string> assignments;
  for (const auto& [name, value] : object.items())
    assignments.push_back(fmt::format("{}={}", name, dump_json(value)));
  return assignments;
}

std::vector<std::string> parts_of_variant(const Series& series) {
  if (series.variant == Series{}.variant) return {};
  const std::vector<std::string> configs = assignments_in(option_of(series, "inductor_configs"));
  std::vector<std::string> parts;
  for (const std::string& part : split(series.variant, '+')) {
    const bool is_digest = part.starts_with("configs_") && !configs.empty();
    std::ranges::copy(is_digest ? configs : std::vector{part}, std::back_inserter(parts));
  }
  return parts;
}

/// As a variant that the suite does not name has them. None for a default, or for a detail.
std::vector<std::string> words_for(const Series& series, const std::string& name,
                                   const std::string& value) {
  if (name == "inductor_configs") return assignments_in(value);
  const bool is_default =
      (name == "shapes" && value == "dynamic") || (name == "compiler" && value == "inductor") ||
      (name == "weights_as" && (value == "inputs" || series.options.contains("freezing")));
  if (is_default || name == "prompt" || name == "against" || name == "function") return {};
  if (name == "shapes" || name == "weights_as" || name == "compile_mode" || name == "quantize")
    return {value};
  if (name == "attention") return {"attention_" + value};
  if (name == "class")
    return value == series.model ? std::vector<std::string>() : std::vector{value};
  if (name == "compiler") return {value == "export" ? value : "dynamo_" + value};
  return {value == "true" ? name : fmt::format("{}={}", name, value)};
}

std::vector<std::string> plain_traits(const Series& series) {
  std::vector<std::string> traits{series.backend, std::string(name_of(series.mode)),
                                  std::string(name_of(series.device)),
                                  std::string(name_of(series.dtype)), shape_label(series)};
  if (series.weights == WeightsKind::kRandom) traits.emplace_back("random");
  std::ranges::move(settings_of(series), std::back_inserter(traits));
  return traits;
}

}  // namespace

std::string variant_in_words(const Series& series) {
  const std::vector<std::string> parts = parts_of_variant(series);
  return parts.empty() ? series.variant : fmt::format("{}", fmt::join(parts, "+"));
}

std::vector<std::string> settings_of(const Series& series) {
  std::vector<std::string> settings = parts_of_variant(series);
  for (const auto& [name, value] : series.options) {
    for (std::string& word : words_for(series, name, value)) {
      if (std::ranges::count(settings, word) == 0) settings.push_back(std::move(word));
    }
  }
  return settings;
}

SeriesNames::SeriesNames(std::span<const Series> all) {
  for (const Series& series : all) add(series);
}

SeriesNames::Details SeriesNames::details_of(const Series& series) {
  const auto unless_empty = [](std::string_view before, const std::string& text) {
    return text.empty() ? "" : fmt::format("{}{}", before, text);
  };
  const std::string against = option_of(series, "against");
  const std::string prompt = option_of(series, "prompt");
  return {series.threads > 0
              ? fmt::format("{} thread{}", series.threads, series.threads == 1 ? "" : "s")
              : "",
          series.device_name,
          unless_empty("over ", against.empty() ? series.baseline : against),
          series.weights == WeightsKind::kPretrained ? "pretrained" : "",
          unless_empty("config ", fmt::format("{}", fmt::join(assignments_in(series.config), ","))),
          prompt.empty() ? "" : "prompt " + dump_json(prompt)};
}

void SeriesNames::add(const Series& series) {
  const Details own = details_of(series);
  Twins& twins =
      twins_.try_emplace({series.model, plain_traits(series)}, Twins{.first = own}).first->second;
  for (std::size_t i = 0; i < kDetails; ++i)
    twins.differ[i] = twins.differ[i] || own[i] != twins.first[i];
}

std::vector<std::string> SeriesNames::traits(const Series& series) const {
  std::pair key(series.model, plain_traits(series));
  const auto found = twins_.find(key);
  std::vector<std::string> traits = std::move(key.second);
  if (found == twins_.end() || std::ranges::count(found->second.differ, true) == 0) return traits;
  const Details own = details_of(series);
  for (std::size_t i = 0; i < kDetails; ++i) {
    if (found->second.differ[i] && !own[i].empty()) traits.push_back(own[i]);
  }
  return traits;
}

std::string SeriesNames::operator()(const Series& series) const {
  return printable(fmt::format("{} {}", series.model, fmt::join(traits(series), " ")));
}

}  // namespace torchgauge
