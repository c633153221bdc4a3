#pragma once

#include <CLI/CLI.hpp>
#include <map>

#include "harness/suite/selection.hpp"
#include "harness/suite/suite.hpp"

namespace torchgauge::cli {

/// The part of a command line that says which cases: a suite, the flags that override it, and those
/// that pick from it.
class CaseFlags {
 public:
  /// `fallbacks` replace the built-in defaults of some keys.
  explicit CaseFlags(std::map<std::string_view, std::string_view> fallbacks = {})
      : fallbacks_(std::move(fallbacks)) {}

  void declare(CLI::App& app);

  /// The texts of a key's flag, for other flags to change.
  std::vector<std::string>& given(std::string_view key) { return given_.at(key); }
  /// The first word that is no flag, which is then not read as a suite.
  std::string take_suite() { return std::exchange(suite_, {}); }
  [[nodiscard]] const std::string& suite_file() const { return suite_; }
  void ignore_filters_and_skips() {
    selection_ = {};
    ignores_skips_ = true;
  }

  void use_accuracy_settings() { is_for_accuracy_ = true; }
  void filter_by_model_alone() { selection_.by_model_alone = true; }

  // These read and check all of it before `best_device` is first called.
  [[nodiscard]] std::vector<Case> cases(const std::function<Device()>& best_device) const;
  [[nodiscard]] std::vector<AbPair> ab_pairs(const Settings& a, const Settings& b,
                                             const std::function<Device()>& best_device) const;

 private:
  [[nodiscard]] Settings settings() const;
  [[nodiscard]] Suite suite() const;

  std::map<std::string_view, std::string_view> fallbacks_;
  std::string suite_;
  std::map<std::string_view, std::vector<std::string>> given_;
  Selection selection_;
  bool ignores_skips_ = false;
  bool is_for_accuracy_ = false;
};

}  // namespace torchgauge::cli
