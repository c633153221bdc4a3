#include "harness/compile/stored_packages.hpp"

#include <utility>

#include "harness/base/digest.hpp"
#include "harness/base/secrets.hpp"
#include "harness/cache/cache_hold.hpp"

namespace torchgauge {
namespace {

/// Named by its content, so that two runs that compile the same key never replace each other's
/// file.
fs::path package_of(const fs::path& entry, const Json& manifest) {
  return fs::path(entry).concat(
      fmt::format(".{}{}", manifest.at("digest").get<std::string>(),
                  suffix_of(manifest.at("key").at("request").at("target").get<Target>())));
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
  write_atomically(manifest_of(entry), masked_document(dump_json(manifest)));
}

}  // namespace torchgauge
