#include "harness/environment/modified_torch.hpp"

namespace torchgauge {
namespace {

struct FindModified {
  static constexpr std::string_view kOperation = "modified";
  std::string package;
  std::string memos;  ///< A folder in which to remember what needs no second look.
  JSON_FIELDS(package, memos)

  struct Reply {
    std::vector<std::string> files;
    JSON_FIELDS(files)
  };
};

}  // namespace

std::optional<std::string> modified_torch_files(const Installation& installation,
                                                Progress& progress) {
  TimeLimit limit{.allowed = Seconds(300)};
  std::vector<std::string> files;
  try {
    files =
        Connection(installation.tool("modified"), progress)
            .call(FindModified{.package = "torch", .memos = cache_folder() / "fingerprints"}, limit)
            .files;
  } catch (const CaseFailure& failure) {
    throw EnvironmentError("cannot tell whether PyTorch is modified: {}", failure.what());
  }
  if (files.empty()) return std::nullopt;
  return files.size() == 1 ? files.front()
                           : fmt::format("{} and {} more", files.front(), files.size() - 1);
}

}  // namespace torchgauge
