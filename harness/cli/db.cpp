#include "harness/base/files.hpp"
#include "harness/cli/common.hpp"
#include "harness/store/run_names.hpp"

namespace torchgauge::cli {
namespace {

struct DbFlags {
  std::string db;
  std::string copy;
  std::string older_than;
  std::vector<std::string> runs;
  bool dry_run = false;
};

std::string size_of(const std::string& file) {
  return format_bytes(static_cast<double>(fs::file_size(file)));
}

void back_up(const DbFlags& flags) {
  Store store = Store::open(flags.db);
  // A log that is left of an older file of that name would be applied to the copy.
  for (const std::string& file : {flags.copy, flags.copy + "-wal"}) {
    if (fs::exists(file))
      throw InputError("{}: exists, and a backup replaces nothing; choose another name", file);
  }
  store.back_up(flags.copy);
  print(fmt::format("Copied {} to {} ({})\n", flags.db, flags.copy, size_of(flags.copy)));
}

void prune(const DbFlags& flags) {
  const std::string before = parse_age(flags.older_than);
  const Pruned pruned = Store::open(flags.db).prune(before, flags.dry_run);
  print(fmt::format("{} the samples and logs of {} in {} before {}; {} has {}\n",
                    flags.dry_run ? "Would drop" : "Dropped", counted(pruned.results, "result"),
                    counted(pruned.runs, "run"), before, flags.db, size_of(flags.db)));
}

void remove_runs(const DbFlags& flags) {
  Store store = Store::open(flags.db);
  // Every name is of the store as it was.
  std::vector<std::string> ids;
  for (const std::string& name : flags.runs) {
    if (name.empty()) throw InputError("db remove: a run's name is empty");
    const std::string id = RunNames(store).id_of(name);
    if (std::ranges::count(ids, id) == 0) ids.push_back(id);
  }
  for (std::size_t i = 0; const std::int64_t results : store.remove(ids, flags.dry_run)) {
    print(fmt::format("{} run {} and its {} from {}\n", flags.dry_run ? "Would remove" : "Removed",
                      printable(ids[i++]), counted(results, "result"), flags.db));
  }
}

}  // namespace

Action declare_db(CLI::App& app) {
  const auto flags = std::make_shared<DbFlags>();
  app.description("Back a store up, prune it, or remove a run");
  app.require_subcommand(1);
  add_db_option(app, flags->db);
  CLI::App* backup = app.add_subcommand("backup", "Copy the store, even while it is in use")
                         ->allow_extras(false)
                         ->fallthrough();
  backup->add_option("file,--output", flags->copy, "The copy, which must not exist")
      ->type_name("FILE")
      ->required();
  CLI::App* pruning =
      app.add_subcommand("prune", "Drop old runs' raw samples and logs, and keep all else")
          ->allow_extras(false)
          ->fallthrough();
  pruning->add_option("--older-than", flags->older_than, "Days, or a date")
      ->type_name("AGE")
      ->required();
  pruning->add_flag("--dry-run", flags->dry_run, "Say how much, and drop nothing");
  CLI::App* removing = app.add_subcommand("remove", "Take runs out of the store, for good")
                           ->allow_extras(false)
                           ->fallthrough();
  removing->add_option("runs", flags->runs, "Their ids, or any other names of runs")
      ->type_name("RUN")
      ->required();
  removing->add_flag("--dry-run", flags->dry_run, "Say which, and remove nothing");
  return [flags, backup, pruning, removing](const Invocation& /*invocation*/) {
    if (backup->parsed()) back_up(*flags);
    if (pruning->parsed()) prune(*flags);
    if (removing->parsed()) remove_runs(*flags);
    return kExitFine;
  };
}

}  // namespace torchgauge::cli
