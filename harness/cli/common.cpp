#include "harness/cli/common.hpp"

#include <fmt/ranges.h>

#include <cerrno>
#include <ctime>
#include <iostream>

#include "harness/base/dates.hpp"
#include "harness/base/files.hpp"
#include "harness/base/secrets.hpp"
#include "harness/cli/run_formats.hpp"

namespace torchgauge::cli {

void add_db_option(CLI::App& app, std::string& path) {
  path = "torchgauge.db";
  app.add_option("--db", path, "The SQLite file of results")
      ->type_name("FILE")
      ->envname("TORCHGAUGE_DB")
      ->capture_default_str();
}

void add_format_option(CLI::App& app, std::string& format) {
  format = "table";
  app.add_option("--format", format, fmt::format("{}", fmt::join(run_format_names(), ", ")))
      ->capture_default_str();
}

void add_report_format_option(CLI::App& app, std::string& format) {
  format = "table";
  const auto choose = [&format](const std::string& name) {
    const std::vector<std::string_view> names{"table", "json", "markdown"};
    format = names.at(find_name("--format", name, names));
  };
  app.add_option_function<std::string>("--format", choose, "table, json or markdown")
      ->default_str(format);
}

CLI::Option* add_repeated_option(CLI::App& app, const std::string& names,
                                 std::vector<std::string>& texts, const std::string& help) {
  const auto collect = [&texts](const CLI::results_t& given) {
    texts = given;
    return true;
  };
  return app.add_option(names, collect, help)->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
}

std::string python_at(const std::string& given) {
  const fs::path path = fs::is_directory(given) ? fs::path(given) / "bin/python" : fs::path(given);
  // A link is not followed, since a virtual environment is known by where its link is.
  return path.has_parent_path() ? fs::absolute(path).lexically_normal() : path;
}

void add_python_option(CLI::App& app, const std::string& flag, std::optional<std::string>& python,
                       const std::string& help) {
  const auto choose = [&python](const std::string& given) { python = python_at(given); };
  app.add_option_function<std::string>(flag, choose, help)->type_name("PYTHON");
}

void add_artifacts_option(CLI::App& app, std::string& folder) {
  app.add_option("--artifacts", folder,
                 "Keep each case's log, generated code, TORCH_TRACE and profile here")
      ->type_name("DIR");
}

void add_selection_options(CLI::App& app, Selection& selection) {
  add_repeated_option(app, "-k,--filter", selection.wanted,
                      "Only the cases whose label matches; may be repeated")
      ->type_name("REGEX");
  add_repeated_option(app, "-x,--exclude", selection.unwanted, "Leave those out that match")
      ->type_name("REGEX");
  add_repeated_option(app, "--exclude-exact", selection.unwanted_models, "Leave this model out")
      ->type_name("NAME");
}

std::string parse_age(const std::string& text) {
  const auto days = parse_integer(text.ends_with('d') ? text.substr(0, text.size() - 1) : text);
  // A number such as 20261225 is refused, since that many days ago is before 1970.
  const auto time = days >= 0 ? utc_time(static_cast<double>(std::time(nullptr)) -
                                         (static_cast<double>(days.value_or(0)) * kSecondsInDay))
                              : parse_time(text);
  if (!time)
    throw InputError("--older-than: \"{}\" is neither days, as in 90, nor a date, as in 2026-12-25",
                     text);
  return *time;
}

void make_folder(std::string_view flag, const std::string& folder) {
  std::error_code error;
  if (!folder.empty()) fs::create_directories(folder, error);
  if (error) throw InputError("{}: {}: {}", flag, folder, error.message());
}

void print(std::string_view text) {
  if (std::cout.bad()) return;
  if (!(std::cout << masked_document(text) << std::flush) && errno != EPIPE) {
    throw EnvironmentError("cannot write to standard output: {}", last_system_error());
  }
}

void print_report(const std::string& format, const Report& report, const Json& document) {
  if (format == "json") {
    print(dump_json(document) + "\n");
  } else {
    print(format == "table" ? report_for_terminal(report) : report_in_markdown(report));
  }
}

}  // namespace torchgauge::cli
