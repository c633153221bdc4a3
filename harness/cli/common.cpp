#include "harness/cli/common.hpp"

#include <fmt/ranges.h>

#include <cerrno>
#include <iostream>

#include "harness/base/files.hpp"
#include "harness/formats/run_formats.hpp"
#include "harness/store/store.hpp"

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

Run load_run(const std::filesystem::path& db, const std::string& id) {
  Store store = Store::open(db);
  const std::vector<RunSummary> newest = store.list_runs(1, 0);
  if (newest.empty())
    throw InputError("{}: has no run yet; make one with `torchgauge run`", db.string());
  const std::string& latest = newest.front().info.id;
  std::optional<Run> run = store.find_run(id.empty() || id == "latest" ? latest : id);
  if (!run)
    throw InputError("{}: has no run \"{}\"; the latest is \"{}\"", db.string(), id, latest);
  return *std::move(run);
}

void print(std::string_view text) {
  if (std::cout.bad()) return;
  if (!(std::cout << text << std::flush) && errno != EPIPE) {
    throw EnvironmentError("cannot write to standard output: {}", last_system_error());
  }
}

}  // namespace torchgauge::cli
