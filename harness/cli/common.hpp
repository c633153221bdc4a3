#pragma once

#include <CLI/CLI.hpp>
#include <filesystem>
#include <functional>
#include <string>

#include "harness/results/run.hpp"

namespace torchgauge::cli {

inline constexpr int kExitFine = 0;
inline constexpr int kExitGateFailed = 1;
inline constexpr int kExitBadInput = 2;
inline constexpr int kExitBadEnvironment = 3;

/// How the program was called, quoted for a shell.
struct Invocation {
  std::string
      program;  ///< Commands that are suggested start with it, since it may not be on the PATH.
  std::string command_line;
};

/// What a command does once its flags are parsed. It returns the exit code.
using Action = std::function<int(const Invocation&)>;

// Each declares its flags on its own subcommand.
Action declare_run(CLI::App& app);
Action declare_check(CLI::App& app);
Action declare_report(CLI::App& app);
Action declare_doctor(CLI::App& app);
Action declare_serve(CLI::App& app);

void add_db_option(CLI::App& app, std::string& path);
void add_format_option(CLI::App& app, std::string& format);

/// The run with this id. An empty id and "latest" mean the newest.
Run load_run(const std::filesystem::path& db, const std::string& id);

/// Writes to standard output at once. A write that fails, as on a full disk, is an
/// EnvironmentError.
void print(std::string_view text);

}  // namespace torchgauge::cli
