#pragma once

#include <filesystem>
#include <string>

namespace torchgauge {

/// A digest of every file in a folder, bytecode caches aside. A patch to Inductor changes no
/// version number, so only content will do. The answer is remembered in `memos` while no file is
/// touched.
std::string folder_fingerprint(const std::filesystem::path& folder,
                               const std::filesystem::path& memos);

}  // namespace torchgauge
