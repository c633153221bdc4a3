#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace torchgauge {

/// 32 hex digits that identify the content. Fast, and not meant to resist an attacker.
std::string digest(std::span<const std::byte> bytes);
std::string digest(std::string_view text);

/// A seed for the random stream called `name`, independent of every other name's.
std::uint64_t derive_seed(std::uint64_t seed, std::string_view name);

}  // namespace torchgauge
