#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace torchgauge {

/// The words in which a worker's error says that memory ran out, if it does. Allocators, drivers
/// and vendors' libraries throw plain errors for that, and a compiled package only logs its cause.
std::optional<std::string> out_of_memory_words(std::string_view message, std::string_view log);

/// Whether it says that another process holds a card whose compute mode allows only one.
bool says_device_is_taken(std::string_view message);

}  // namespace torchgauge
