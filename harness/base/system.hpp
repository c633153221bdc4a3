#pragma once

#include <chrono>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace torchgauge {

using Seconds = std::chrono::duration<double>;

class Stopwatch {
 public:
  [[nodiscard]] Seconds elapsed() const { return std::chrono::steady_clock::now() - start_; }

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

/// Such as "2026-12-25T02:00:00Z".
std::string utc_now();

/// An environment variable, unless it is unset or empty.
std::optional<std::string> environment_variable(const char* name);

std::map<std::string, std::string> environment_variables();

/// The CPU cores that this process may run on.
std::vector<int> allowed_cores();

/// The width of the terminal behind this file descriptor, if there is one.
std::optional<std::size_t> terminal_columns(int descriptor);

/// The first value of `name` in a file of `name: value` or `name value` lines, as /proc has them.
std::optional<std::string> proc_field(const std::filesystem::path& file, std::string_view name);

/// The same, for a value such as "1024 kB".
std::optional<double> proc_bytes(const std::filesystem::path& file, std::string_view name);

}  // namespace torchgauge
