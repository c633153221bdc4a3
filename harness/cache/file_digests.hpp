#pragma once

#include "harness/base/files.hpp"
#include "harness/base/json.hpp"

// Digests of files as large as a model. Ctrl-C is heeded while one is read.

namespace torchgauge {

/// Remembered in `memos` while the file is not touched.
std::string remembered_digest(const fs::path& file, const fs::path& memos);

/// Moves a finished file to `file`, which is in a cache entry's folder, and writes the entry's
/// manifest. `about` is what a listing shows of it.
void seal_into(const fs::path& file, const fs::path& finished, const Json& about);

/// Whether the file is as it was sealed. A disk's damage changes no file time, so each process
/// reads it whole, once.
bool is_intact(const fs::path& file);

}  // namespace torchgauge
