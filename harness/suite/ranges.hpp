#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "harness/suite/keys.hpp"

// Ranges in the lists of sizes: "1-8", "64-512+64" and "128-8192*2".
namespace torchgauge {

/// Whether the key takes ranges, and this item of its list is meant as one.
bool is_range(const Key& key, std::string_view text);

/// Its first value, and each further one that is not past its end. A fault is an InputError.
std::vector<std::int64_t> numbers_in_range(std::string_view text);

}  // namespace torchgauge
