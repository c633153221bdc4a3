#include "harness/results/series.hpp"

namespace torchgauge {

std::string shape_label(const Series& series) {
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
