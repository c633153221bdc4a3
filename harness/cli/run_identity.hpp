#pragma once

#include "harness/cli/common.hpp"

namespace torchgauge::cli {

/// The flags that say what a new run is called, where it ran and what it tests.
struct RunIdentity {
  std::string id;
  std::string machine;
  std::string commit;
  std::string branch = "main";
  bool names_branch = false;  ///< Whether --branch was given.

  void declare(CLI::App& app);
  /// Throws an InputError for an id that could not be asked for again.
  void check() const;
  /// A run that starts now, on this machine.
  [[nodiscard]] RunInfo describe(const std::map<std::string, std::string>& versions,
                                 const Invocation& invocation) const;
};

/// The time, and a random tag.
std::string new_run_id();

}  // namespace torchgauge::cli
