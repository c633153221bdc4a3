#pragma once

#include <functional>
#include <string>
#include <vector>

#include "harness/results/series.hpp"

namespace torchgauge {

/// Picks cases by RE2's regular expressions, which are searched for in any letter case and in
/// linear time.
struct Selection {
  std::vector<std::string> wanted;    ///< In the model's name or the case's label. None for all.
  std::vector<std::string> unwanted;  ///< Likewise.
  std::vector<std::string> unwanted_models;  ///< Whole names.
  bool by_model_alone = false;

  /// Throws an InputError for a pattern that is no regular expression.
  [[nodiscard]] std::function<bool(const Series&)> compile() const;

  /// For when nothing was picked. `remedy` ends the message.
  [[noreturn]] void refuse(std::string_view remedy) const;
};

}  // namespace torchgauge
