#pragma once

#include <CLI/CLI.hpp>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "harness/suite/suite.hpp"

namespace torchgauge::cli {

/// The part of a command line that says which cases: a suite, the flags that override it, and -k.
class CaseFlags {
 public:
  void declare(CLI::App& app);

  /// Reads and checks all of it before `best_device` is first called.
  [[nodiscard]] std::vector<Case> cases(const std::function<Device()>& best_device) const;

 private:
  std::string suite_;
  std::map<std::string_view, std::vector<std::string>> given_;
  std::vector<std::string> filters_;
};

}  // namespace torchgauge::cli
