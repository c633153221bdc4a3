#include "harness/environment/modified_torch.hpp"

namespace torchgauge {

std::optional<std::string> modified_torch_files(const Installation& installation,
                                                Progress& progress) {
  TimeLimit limit{.allowed = Seconds(300)};
  std::vector<std::string> files;
  try {
    files = Connection(installation.tool("modified"), progress)
                .call(protocol::FindModified{.package = "torch",
                                             .memos = cache_folder() / "fingerprints"},
                      limit)
                .files;
  } catch (const CaseFailure& failure) {
    throw EnvironmentError("cannot tell whether PyTorch is modified: {}", failure.what());
  }
  if (files.empty()) return std::nullopt;
  return files.size() == 1 ? files.front()
                           : fmt::format("{} and {} more", files.front(), files.size() - 1);
}

}  // namespace torchgauge
