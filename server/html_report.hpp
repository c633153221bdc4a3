#pragma once

#include <string>

#include "harness/results/run.hpp"

namespace torchgauge::server {

/// The dashboard's pages of one run, with that run, as a file that needs nothing else. It
/// says so if a filter has left fewer than `all_cases`.
std::string format_html(const Run& run, std::size_t all_cases);

}  // namespace torchgauge::server
