#pragma once

#include <filesystem>

#include "harness/store/sqlite.hpp"

namespace torchgauge {

/// Brings an empty or older store to the current schema. Another program's database, or one from a
/// newer torchgauge, is an InputError and is left as it is.
void migrate(Database& database, const std::filesystem::path& path);

}  // namespace torchgauge
