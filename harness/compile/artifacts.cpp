#include "harness/compile/artifacts.hpp"

#include "harness/base/system.hpp"

namespace torchgauge {

bool wants_torch_logs() { return !environment_variable("TORCH_LOGS").value_or("").empty(); }

Command watched(Command command, const std::optional<fs::path>& artifacts) {
  command.shows_log = wants_torch_logs();
  if (artifacts) command.environment["TORCH_TRACE"] = *artifacts / "trace";
  return logged(std::move(command), artifacts);
}

Command logged(Command command, const std::optional<fs::path>& artifacts) {
  if (artifacts) command.log_file = *artifacts / "log.txt";
  return command;
}

std::optional<std::string> code_folder(const std::optional<fs::path>& artifacts) {
  return artifacts ? std::optional((*artifacts / "code").string()) : std::nullopt;
}

}  // namespace torchgauge
