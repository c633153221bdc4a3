#include "harness/doctor/findings.hpp"

#include <algorithm>

namespace torchgauge::doctor {

void Findings::add(Level level, std::string_view message) {
  const std::size_t cut = message.rfind("; ");
  Observation& finding = all_.emplace_back(
      Observation{.topic = topic_, .level = level, .text = std::string(message.substr(0, cut))});
  if (cut != std::string_view::npos) finding.fix = message.substr(cut + 2);
}

std::int64_t Findings::count(Level level) const {
  return std::ranges::count(all_, level, &Observation::level);
}

std::string Findings::table() const {
  std::string text;
  std::string_view last_topic;
  for (const Observation& finding : all_) {
    if (std::exchange(last_topic, finding.topic) != finding.topic) text += finding.topic + "\n";
    text += fmt::format("  {:<9}{}\n", name_of(finding.level), printable(finding.text));
    if (finding.fix) text += fmt::format("  {:<9}fix: {}\n", "", printable(*finding.fix));
  }
  return text + fmt::format("problems: {}, warnings: {}\n", count(Level::kProblem),
                            count(Level::kWarning));
}

}  // namespace torchgauge::doctor
