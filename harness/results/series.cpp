#include "harness/results/series.hpp"

namespace torchgauge {

Dtype Series::compute_dtype() const {
  if (dtype != Dtype::kAutocast) return dtype;
  const auto chosen = options.find("amp_dtype");
  if (chosen == options.end()) return usual_amp_dtype(device);
  return chosen->second == name_of(Dtype::kFloat16) ? Dtype::kFloat16 : Dtype::kBfloat16;
}

std::string shape_label(const Series& series) {
  if (series.is_own_module()) return "own inputs";
  if (series.prompt_tokens == 0 && !series.options.contains("prompt"))
    return series.batch_size > 0 ? fmt::format("batch {}", series.batch_size) : "batch unknown";
  // A text has no length until it is tokenized.
  const std::string prompt =
      fmt::format("{}x{}", series.batch_size,
                  series.prompt_tokens > 0 ? std::to_string(series.prompt_tokens) : "text");
  return series.mode == Mode::kGenerate || series.new_tokens > 0
             ? fmt::format("{}+{}", prompt, series.new_tokens)
             : prompt;
}

std::string label(const Series& series) {
  return fmt::format("{} {} {} {} {} {}{}{}", printable(series.model), printable(series.backend),
                     name_of(series.mode), name_of(series.device), name_of(series.dtype),
                     shape_label(series), series.weights == WeightsKind::kRandom ? " random" : "",
                     series.variant == Series{}.variant ? "" : " " + printable(series.variant));
}

}  // namespace torchgauge
