#include "harness/runner/stored_packages.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <map>
#include <utility>

#include "harness/base/dates.hpp"
#include "harness/base/digest.hpp"
#include "harness/runner/failure.hpp"

namespace torchgauge {
namespace {

fs::path manifest_of(const fs::path& entry) { return fs::path(entry).concat(".json"); }

/// Named by its content, so that two runs that compile the same key never replace each other's
/// file.
fs::path package_of(const fs::path& entry, const Json& manifest) {
  return fs::path(entry).concat(fmt::format(
      ".{}{}", manifest.at("digest").get<std::string>(),
      suffix_of(manifest.at("key").at("request").at("target").get<protocol::Target>())));
}

}  // namespace

std::optional<protocol::Package> find_package(const fs::path& entry) {
  try {
    const Json manifest = read_json_object(manifest_of(entry));
    const fs::path package = package_of(entry, manifest);
    if (manifest.at("digest") != digest(MappedFile(package).bytes())) return std::nullopt;
    protocol::Package found = manifest.at("package");
    found.path = package;
    return found;
  } catch (const InputError&) {
    return std::nullopt;
  } catch (const Json::exception&) {
    return std::nullopt;
  }
}

void store_package(const fs::path& entry, const Json& key, const Json& about,
                   protocol::Package package) {
  const fs::path file = std::exchange(package.path, {});
  const Json manifest{{"key", key},
                      {"about", about},
                      {"package", package},
                      {"digest", digest(MappedFile(file).bytes())}};
  fs::rename(file, package_of(entry, manifest));
  write_atomically(manifest_of(entry), dump_json(manifest));
}

void note_use(const fs::path& entry) {
  std::error_code read_only;
  fs::last_write_time(manifest_of(entry), fs::file_time_type::clock::now(), read_only);
}

std::vector<StoredPackage> stored_packages(const fs::path& folder) {
  constexpr std::size_t kKeyLength = 32;
  std::map<std::string, StoredPackage> by_key;
  std::error_code absent;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, absent)) {
    const std::string name = entry.path().filename();
    struct stat facts{};
    if (name.find_first_not_of("0123456789abcdef") != kKeyLength || name[kKeyLength] != '.' ||
        stat(entry.path().c_str(), &facts) != 0 || !S_ISREG(facts.st_mode))
      continue;
    StoredPackage& package = by_key[name.substr(0, kKeyLength)];
    package.key = name.substr(0, kKeyLength);
    package.files.push_back(entry.path());
    package.bytes += facts.st_size;
    package.used_at =
        std::max(package.used_at, utc_time(static_cast<double>(facts.st_mtime)).value_or(""));
    if (entry.path().extension() != ".json") continue;
    attempt([&] {
      const Json about = read_json_object(entry.path()).at("about");
      package.model = about.at("model");
      package.backend = about.at("backend");
      package.graph = about.at("graph");
      package.dtype = about.at("dtype");
      package.torch = about.at("torch");
    });
  }
  std::vector<StoredPackage> packages;
  packages.reserve(by_key.size());
  for (auto& [key, package] : by_key) packages.push_back(std::move(package));
  std::ranges::sort(packages, std::greater(), &StoredPackage::used_at);
  return packages;
}

}  // namespace torchgauge
