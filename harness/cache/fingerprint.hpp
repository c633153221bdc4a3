#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

namespace torchgauge {

/// Each under a name that does not depend on where it is installed.
using NamedFiles = std::map<std::string, std::filesystem::path>;

/// A digest of the names and the content. It is remembered in `memo` while no file is touched.
std::string fingerprint_of(const NamedFiles& files, const std::filesystem::path& memo);

/// The Python sources and extensions of a module, which is one file or a folder.
std::vector<std::filesystem::path> code_files(const std::filesystem::path& module);

/// A digest of every file in a folder, bytecode caches aside. A patch to Inductor changes no
/// version number, so only content will do. The answer is remembered in `memos` while no file is
/// touched.
std::string folder_fingerprint(const std::filesystem::path& folder,
                               const std::filesystem::path& memos);

}  // namespace torchgauge
