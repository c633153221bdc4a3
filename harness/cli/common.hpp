#pragma once

#include <CLI/CLI.hpp>
#include <filesystem>
#include <functional>
#include <string>

#include "harness/base/json.hpp"
#include "harness/report/report.hpp"
#include "harness/results/run.hpp"
#include "harness/suite/selection.hpp"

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
Action declare_ab(CLI::App& app);
Action declare_check(CLI::App& app);
Action declare_report(CLI::App& app);
Action declare_history(CLI::App& app);
Action declare_compare(CLI::App& app);
Action declare_regressions(CLI::App& app);
Action declare_explain(CLI::App& app);
Action declare_bisect(CLI::App& app);
Action declare_accept(CLI::App& app);
Action declare_import(CLI::App& app);
Action declare_plan(CLI::App& app);
Action declare_export(CLI::App& app);
Action declare_doctor(CLI::App& app);
Action declare_cache(CLI::App& app);
Action declare_completion(CLI::App& app);
Action declare_db(CLI::App& app);
Action declare_serve(CLI::App& app);
Action declare_push(CLI::App& app);

void add_db_option(CLI::App& app, std::string& path);
void add_format_option(CLI::App& app, std::string& format);
void add_report_format_option(CLI::App& app, std::string& format);
void add_python_option(CLI::App& app, const std::string& flag, std::optional<std::string>& python,
                       const std::string& help);
void add_artifacts_option(CLI::App& app, std::string& folder);
void add_selection_options(CLI::App& app, Selection& selection);
/// Takes each text whole: CLI11's own lists would cut a name in brackets to pieces.
CLI::Option* add_repeated_option(CLI::App& app, const std::string& names,
                                 std::vector<std::string>& texts, const std::string& help);

/// The executable that a path to a Python, or to its virtual environment, means.
std::string python_at(const std::string& given);

/// The time that `--older-than` names, as days or a date.
std::string parse_age(const std::string& text);

/// Unless the flag was not given. A failure is an InputError.
void make_folder(std::string_view flag, const std::string& folder);

/// Writes to standard output at once, with secrets masked. A write that fails, as on a full disk,
/// is an EnvironmentError.
void print(std::string_view text);

void print_report(const std::string& format, const Report& report, const Json& document);

}  // namespace torchgauge::cli
