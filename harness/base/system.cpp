#include "harness/base/system.hpp"

#include <sched.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <cstdlib>
#include <cstring>
#include <ctime>
#include <fstream>

#include "harness/base/dates.hpp"
#include "harness/base/text.hpp"

namespace torchgauge {

std::string utc_now() { return utc_time(static_cast<double>(std::time(nullptr))).value_or(""); }

std::optional<std::string> environment_variable(const char* name) {
  const char* value = std::getenv(name);
  if (value == nullptr || *value == '\0') return std::nullopt;
  return value;
}

std::map<std::string, std::string> environment_variables() {
  std::map<std::string, std::string> variables;
  for (char* const* entry = environ; *entry != nullptr; ++entry) {
    if (const char* equals = std::strchr(*entry, '='))
      variables.emplace(std::string(*entry, equals - *entry), equals + 1);
  }
  return variables;
}

std::vector<int> allowed_cores() {
  cpu_set_t allowed;
  CPU_ZERO(&allowed);
  sched_getaffinity(0, sizeof allowed, &allowed);
  std::vector<int> cores;
  for (int core = 0; core < CPU_SETSIZE; ++core) {
    if (CPU_ISSET(core, &allowed)) cores.push_back(core);
  }
  return cores;
}

std::optional<std::size_t> terminal_columns(int descriptor) {
  winsize size{};
  if (ioctl(descriptor, TIOCGWINSZ, &size) != 0 || size.ws_col <= 1) return std::nullopt;
  return size.ws_col;
}

std::optional<std::string> proc_field(const std::filesystem::path& file, std::string_view name) {
  std::ifstream lines(file);
  for (std::string line; std::getline(lines, line);) {
    const std::string_view view = line;
    const std::size_t end = view.find(view.find(':') == std::string_view::npos ? ' ' : ':');
    if (trim(view.substr(0, end)) == name) return std::string(trim(view.substr(end + 1)));
  }
  return std::nullopt;
}

std::optional<double> proc_bytes(const std::filesystem::path& file, std::string_view name) {
  const auto kibibytes = parse_number(split(proc_field(file, name).value_or(""), ' ').front());
  return kibibytes ? std::optional(*kibibytes * 1024) : std::nullopt;
}

}  // namespace torchgauge
