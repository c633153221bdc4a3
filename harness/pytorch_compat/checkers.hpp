#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "harness/pytorch_compat/sheet.hpp"

// The verdicts of PyTorch's check_accuracy.py and check_graph_breaks.py. docs/pytorch.md has the
// rules.
namespace torchgauge {

struct CheckLine {
  std::string model;
  std::string verdict;
  bool fails = false;
  std::string column;  ///< Empty where there is no mismatch to show.
  std::string actual;
  std::string expected;
};

std::vector<CheckLine> check_accuracy(const Sheet& actual, const Sheet& expected);

std::vector<CheckLine> check_graph_breaks(const Sheet& actual, const Sheet& expected);
/// The expected models that have no actual row.
std::vector<CheckLine> find_absent(const Sheet& actual, const Sheet& expected, bool strict);

/// In the checkers' own layout, which log classifiers match.
std::string format_check_lines(std::span<const CheckLine> lines);

/// Merges the actual rows over the expected file, which is made if there is none. A worsening with
/// no reason is an InputError, and then nothing is written.
void update_expected(const Sheet& actual, const std::filesystem::path& path,
                     const std::optional<std::string>& reason);

}  // namespace torchgauge
