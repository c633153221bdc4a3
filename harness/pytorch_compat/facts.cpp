#include "harness/pytorch_compat/facts.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <span>

#include "harness/base/dates.hpp"

namespace torchgauge {
namespace {

/// A file's stem, in which phrases are found as whole words.
class Stem {
 public:
  explicit Stem(const std::filesystem::path& path)
      : text_("_" + as_key(path.stem().string()) + "_") {
    std::ranges::replace(text_, '.', '_');
  }

  [[nodiscard]] bool has(std::string_view phrase) const {
    return find(phrase, 0) != std::string::npos;
  }

  [[nodiscard]] std::optional<std::string> first_of(
      std::initializer_list<std::string_view> phrases) const {
    const auto* found =
        std::ranges::find_if(phrases, [&](std::string_view phrase) { return has(phrase); });
    return found == phrases.end() ? std::nullopt : std::optional(std::string(*found));
  }

  template <Named Enum>
  [[nodiscard]] std::optional<Enum> word_of(std::initializer_list<std::string_view> words) const {
    const auto word = first_of(words);
    return word ? std::optional(parse_name<Enum>("word", *word)) : std::nullopt;
  }

  /// What stands between two phrases, if it has both in this order.
  [[nodiscard]] std::optional<std::string> between(std::string_view first,
                                                   const std::optional<std::string>& last) const {
    if (!has(first) || !last) return std::nullopt;
    const std::size_t start = find(first, 0) + first.size() + 1;
    const std::size_t end = find(*last, start);
    if (end == std::string::npos || end == start) return std::nullopt;
    return text_.substr(start + 1, end - start - 1);
  }

 private:
  [[nodiscard]] std::size_t find(std::string_view phrase, std::size_t from) const {
    return text_.find(fmt::format("_{}_", phrase), from);
  }

  std::string text_;
};

/// Configurations that differ must never share a series, so words that mean nothing here are kept.
std::optional<std::string> variant_in(const Stem& stem, const std::string& backend) {
  std::string rest =
      "_" +
      stem.between(backend, stem.first_of({"huggingface", "torchbench", "timm"})).value_or("") +
      "_";
  const auto drop = [&](std::string_view phrase) {
    const std::size_t at = rest.find(fmt::format("_{}_", phrase));
    if (at != std::string::npos) rest.erase(at, phrase.size() + 1);
  };
  for (const char* phrase : {"no_cudagraphs", "with", "amp"}) drop(phrase);
  std::vector<std::string> parts;
  for (const char* phrase : {"dynamic", "cpp_wrapper", "freezing", "max_autotune", "cudagraphs"}) {
    if (stem.has(phrase) && !stem.has(fmt::format("no_{}", phrase))) {
      parts.emplace_back(phrase);
      drop(phrase);
    }
  }
  if (rest.size() > 2) parts.push_back(rest.substr(1, rest.size() - 2));
  return parts.empty() ? std::nullopt : std::optional(fmt::format("{}", fmt::join(parts, "+")));
}

}  // namespace

Facts Facts::over(const Facts& other) const {
  Facts both = *this;
  const auto fill = [&](auto... fields) {
    ((both.*fields = both.*fields ? both.*fields : other.*fields), ...);
  };
  fill(&Facts::backend, &Facts::variant, &Facts::mode, &Facts::dtype, &Facts::device,
       &Facts::device_name, &Facts::run_id, &Facts::started_at, &Facts::commit, &Facts::branch,
       &Facts::machine);
  return both;
}

Facts facts_in_name(const std::filesystem::path& path) {
  const Stem stem(path);
  Facts facts{
      .backend = stem.first_of({"aot_inductor", "aot_eager", "export", "eager", "inductor"}),
      .mode = stem.word_of<Mode>({"inference", "training"}),
      .dtype =
          stem.word_of<Dtype>({"amp_bf16", "amp_fp16", "bfloat16", "float16", "float32", "amp"}),
      .device = stem.word_of<Device>({"rocm", "cuda", "xpu", "mps", "hpu", "cpu"}),
      .started_at = date_in(path.string())};
  if (facts.backend) facts.variant = variant_in(stem, *facts.backend);
  if (facts.device)
    facts.device_name =
        stem.between(name_of(*facts.device), stem.first_of({"accuracy", "performance"}));
  if (path.parent_path().filename() == "rocm") facts.device = Device::kRocm;
  return facts;
}

}  // namespace torchgauge
