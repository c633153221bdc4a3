#include "harness/process/run_command.hpp"

#include <fmt/ranges.h>

#include "harness/base/error.hpp"
#include "harness/base/secrets.hpp"
#include "harness/base/text.hpp"
#include "harness/process/interrupt.hpp"

namespace torchgauge {

std::vector<std::string> run_command(const Command& command,
                                     const std::function<void(const std::string&)>& on_line) {
  constexpr std::size_t kLastWords = 1000;
  Process process(command);
  std::vector<std::string> lines;
  while (true) {
    throw_if_interrupted();
    const std::optional<Process::Exit> exit = process.exit();
    if (const auto line = process.read_line(Seconds(0.25))) {
      if (on_line) on_line(*line);
      lines.push_back(*line);
    } else if (exit && exit->code == 0 && exit->signal == 0) {
      return lines;
    } else if (exit) {
      break;
    }
  }
  const std::string output =
      masked(fmt::format("{}\n{}", fmt::join(lines, "\n"), process.log_tail()));
  const std::string_view words = trim(output);
  throw EnvironmentError("{} failed: {}", command.arguments.front(),
                         words.substr(words.size() - std::min(words.size(), kLastWords)));
}

}  // namespace torchgauge
