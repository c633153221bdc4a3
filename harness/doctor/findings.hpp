#pragma once

#include <optional>
#include <string>
#include <vector>

#include "harness/base/json.hpp"

namespace torchgauge::doctor {

/// With a warning, numbers may be off or some cases fail. With a problem, `run` exits 3.
enum class Level : std::uint8_t { kFine, kWarning, kProblem };
constexpr std::array<std::string_view, 3> names_of(Level) { return {"ok", "warning", "problem"}; }

struct Observation {
  std::string topic;
  Level level = Level::kFine;
  std::string text;
  std::optional<std::string> fix;
  JSON_FIELDS(topic, level, text, fix)
};

class Findings {
 public:
  /// Of the findings that follow.
  void topic(std::string name) { topic_ = std::move(name); }

  void fine(std::string text) { all_.push_back({.topic = topic_, .text = std::move(text)}); }
  /// The message is "what; what next", as every error's is.
  void warning(std::string_view message) { add(Level::kWarning, message); }
  void problem(std::string_view message) { add(Level::kProblem, message); }

  [[nodiscard]] const std::vector<Observation>& all() const { return all_; }
  [[nodiscard]] std::int64_t count(Level level) const;
  [[nodiscard]] std::string table() const;

 private:
  void add(Level level, std::string_view message);

  std::string topic_;
  std::vector<Observation> all_;
};

}  // namespace torchgauge::doctor
