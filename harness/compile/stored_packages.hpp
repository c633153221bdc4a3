#pragma once

#include <optional>

#include "harness/base/files.hpp"
#include "harness/base/json.hpp"
#include "harness/protocol/tools.hpp"

// The compile cache on disk. An entry is a folder and a key's digest, which start its files' names.

namespace torchgauge {

/// A damaged entry counts as absent.
std::optional<protocol::Package> find_package(const fs::path& entry);

/// Moves the package's file into the entry. `about` is what a listing shows of it.
void store_package(const fs::path& entry, const Json& key, const Json& about,
                   protocol::Package package);

}  // namespace torchgauge
