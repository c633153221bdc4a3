#include "harness/doctor/checks.hpp"
#include "harness/runner/installation.hpp"

namespace torchgauge::doctor {
namespace {

/// The weights of a 7B model, and its logits.
constexpr double kEnoughBytes = 20.0 * (1 << 30);

double bytes_under(const fs::path& folder) {
  double bytes = 0;
  std::error_code gone;  // A run may be removing files meanwhile.
  for (fs::recursive_directory_iterator entry(folder, gone), end; entry != end;
       entry.increment(gone)) {
    const std::uintmax_t size = entry->file_size(gone);
    if (!gone) bytes += static_cast<double>(size);
  }
  return bytes;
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
  findings.fine(fmt::format("{}: {} of packages, {} of weights", folder.string(),
                            format_bytes(bytes_under(folder / "packages")),
                            format_bytes(bytes_under(folder / "weights"))));
  const auto free = static_cast<double>(fs::space(folder).available);
  if (free >= kEnoughBytes) {
    findings.fine(format_bytes(free) + " free");
  } else {
    findings.warning(fmt::format(
        "{} is free, and a model's converted or random weights take its full size; empty {}, or "
        "name another folder in TORCHGAUGE_CACHE",
        format_bytes(free), (folder / "weights").string()));
  }
}

}  // namespace torchgauge::doctor
