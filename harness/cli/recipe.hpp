#pragma once

#include <CLI/CLI.hpp>
#include <map>
#include <set>

#include "harness/base/json.hpp"

namespace torchgauge::cli {

/// A command line, in a form that can be given again later or elsewhere.
struct Recipe {
  std::string folder;
  std::map<std::string, std::vector<std::string>> options;  ///< By long name. Paths are absolute.
  std::set<std::string> withheld;  ///< The options that were left out for holding a secret.
  // NOLINTNEXTLINE(misc-const-correctness): the macro declares a variable of its own.
  JSON_OPTIONAL_FIELDS(folder, options, withheld)

  /// What the command has parsed.
  static Recipe of(const CLI::App& command);

  [[nodiscard]] Recipe without(std::initializer_list<const char*> names) const;
  /// As it may be stored.
  [[nodiscard]] Recipe without_secrets() const;
  [[nodiscard]] std::vector<std::string> arguments() const;
};

}  // namespace torchgauge::cli
