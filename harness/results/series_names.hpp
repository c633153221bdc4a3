#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "harness/results/series.hpp"

// How people are told which series is meant, in the terminal and on the pages alike.
namespace torchgauge {

/// Its variant's name, with any Inductor settings spelt out in place of their digest.
std::string variant_in_words(const Series& series);

/// Its variant, and whatever else is set and is not the default, such as "tf32".
std::vector<std::string> settings_of(const Series& series);

/// Names series so that no two of those it has been given share a name.
class SeriesNames {
 public:
  SeriesNames() = default;
  explicit SeriesNames(std::span<const Series> all);

  void add(const Series& series);

  /// What follows the model: its work, its settings, and what else it has that its twins do not.
  [[nodiscard]] std::vector<std::string> traits(const Series& series) const;
  /// The model and the traits, in one line.
  [[nodiscard]] std::string operator()(const Series& series) const;

 private:
  static constexpr std::size_t kDetails = 6;
  using Details = std::array<std::string, kDetails>;
  struct Twins {
    Details first;
    std::array<bool, kDetails> differ{};
  };

  static Details details_of(const Series& series);

  /// By the model, the work and the settings.
  std::map<std::pair<std::string, std::vector<std::string>>, Twins> twins_;
};

}  // namespace torchgauge
