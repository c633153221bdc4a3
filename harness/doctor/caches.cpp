#include "harness/cache/cache_limit.hpp"
#include "harness/doctor/checks.hpp"
#include "harness/environment/installation.hpp"

namespace torchgauge::doctor {
namespace {

/// The weights of a 7B model, and its logits.
constexpr double kEnoughBytes = 20.0 * (1 << 30);

std::string size_of(std::span<const CacheEntry> entries, std::string_view folder = "") {
  double bytes = 0;
  for (const CacheEntry& entry : entries)
    bytes += folder.empty() || entry.folder == folder ? static_cast<double>(entry.bytes) : 0;
  return format_bytes(bytes);
}

void check_size(const fs::path& folder, Findings& findings) {
  const std::vector<CacheEntry> entries = cache_entries(folder);
  try {
    findings.fine(fmt::format("{}: {} of at most {}, with {} of packages and {} of weights",
                              folder.string(), size_of(entries),
                              format_bytes(static_cast<double>(cache_limit(folder))),
                              size_of(entries, "packages"), size_of(entries, "weights")));
  } catch (const InputError& error) {
    findings.problem(fmt::format("{}; set it so, or unset it", error.what()));
  }
}

}  // namespace

void check_caches(Findings& findings) {
  findings.topic("caches");
  fs::path folder;
  try {
    folder = cache_folder();
    const TemporaryFolder trial(folder / "scratch");
  } catch (const std::exception& error) {
    findings.problem(fmt::format(
        "the cache cannot be written: {}; name another folder in TORCHGAUGE_CACHE", error.what()));
    return;
  }
  check_size(folder, findings);
  const auto free = static_cast<double>(fs::space(folder).available);
  if (free >= kEnoughBytes) {
    findings.fine(format_bytes(free) + " free");
  } else {
    findings.warning(
        fmt::format("{} is free, and a model's converted or random weights take its full size; run "
                    "`torchgauge cache prune --all`, or name another folder in TORCHGAUGE_CACHE",
                    format_bytes(free)));
  }
}

}  // namespace torchgauge::doctor
