#pragma once

#include <string>
#include <vector>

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

/// `cache prune` goes by this time.
void note_use(const fs::path& entry);

/// One key's files in the compile cache. What a damaged entry does not tell is empty.
struct StoredPackage {
  std::string key;
  std::string model;  ///< The first that it was compiled for.
  std::string backend;
  std::string graph;
  std::string dtype;
  std::string torch;
  std::string used_at;
  std::uintmax_t bytes = 0;
  std::vector<std::string> files;
  NLOHMANN_DEFINE_TYPE_INTRUSIVE(StoredPackage, key, model, backend, graph, dtype, torch, used_at,
                                 bytes, files)
};

/// The most recently used first.
std::vector<StoredPackage> stored_packages(const fs::path& folder);

}  // namespace torchgauge
