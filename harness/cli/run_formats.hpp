#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "harness/results/run.hpp"

namespace torchgauge {

struct RunFormat {
  std::string_view name;
  std::string (*write)(const Run&);

  [[nodiscard]] bool is_a_table() const { return name == "table" || name == "wide"; }
};

std::vector<std::string_view> run_format_names();

/// Throws an InputError for an unknown name.
const RunFormat& find_run_format(std::string_view name);

}  // namespace torchgauge
