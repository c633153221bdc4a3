#include "harness/cli/run.hpp"

#include "harness/store/run_names.hpp"

namespace torchgauge::cli {
namespace {

constexpr std::array kNamingCases{"suite", "--model", "--only", "--config", "--class"};

void declare_sharing(CLI::App& app, RunFlags& flags) {
  app.option_defaults()->group("Several machines, and runs that were stopped");
  CLI::Option* shard =
      app.add_option("--shard", flags.shard, "Run the Ith of N parts; give them all one --run-id")
          ->type_name("I/N")
          ->excludes("--total-partitions");
  app.add_option("--resume", flags.resume, "Run the cases that a stored run is missing")
      ->type_name("RUN");
  CLI::Option* slurm = app.add_flag("--slurm", flags.slurm.wanted,
                                    "Submit the shards as a job array, and gather them");
  slurm->excludes(shard)->excludes("--total-partitions");
  app.add_option("--shards", flags.slurm.shards, "How many; by default one for each model")
      ->check(CLI::Range(std::int64_t{1}, kMaxShards))
      ->needs(slurm);
  add_repeated_option(app, "--sbatch-option", flags.slurm.options,
                      "As in --sbatch-option=--gpus=1; may be repeated")
      ->needs(slurm);
  app.add_option("--slurm-dir", flags.slurm.folder,
                 "For the shards' results and logs; all nodes must see it")
      ->type_name("DIR")
      ->capture_default_str()
      ->needs(slurm);
}

int start(RunFlags& flags, const Invocation& invocation, const Recipe& recipe,
          std::optional<Run> resumed) {
  flags.identity.check();
  flags.pytorch.translate(flags.cases);
  const RunRequest request{
      .flags = flags,
      .invocation = invocation,
      .recipe = recipe.without({"--db", "--format", "--run-id", "--resume", "--shard",
                                "--total-partitions", "--partition-id"}),
      .resumed = std::move(resumed)};
  return flags.slurm.wanted && !flags.dry_run ? run_on_slurm(request) : run_here(request);
}

/// Unless the cases are named again, the run's own flags apply, under any that are given now.
int resume(RunFlags& typed, const Invocation& invocation, Recipe recipe) {
  Store store = Store::open(typed.db);
  Run run = RunNames(store, RunNames::Among::kAll).load(typed.resume);
  if (!typed.identity.id.empty() && typed.identity.id != run.info.id)
    throw InputError("--run-id: a resumed run keeps its id, \"{}\"", run.info.id);
  if (std::ranges::any_of(kNamingCases,
                          [&](const char* name) { return recipe.options.contains(name); }))
    return start(typed, invocation, recipe, std::move(run));

  const std::optional<Json> saved = store.find_recipe(run.info.id);
  if (!saved)
    throw InputError(
        "run \"{}\" was not started with this store; give its suite and flags beside --resume",
        run.info.id);
  auto original = saved->get<Recipe>();
  for (const std::string& name : original.withheld) {
    if (recipe.options.contains(name)) continue;
    const std::string flags = name == "--sbatch-option" ? "--slurm and " + name : name;
    const bool names_cases = std::ranges::count(kNamingCases, name) > 0;
    throw InputError("run \"{}\" had a secret in {}, which was not stored; give {} beside --resume",
                     run.info.id, name, names_cases ? "its suite and flags" : flags + " again");
  }
  recipe.options["--db"] = {std::filesystem::absolute(typed.db)};
  recipe.options.merge(original.options);
  // A model's folder may be relative, and its name in the series with it.
  std::error_code gone;
  std::filesystem::current_path(original.folder, gone);
  if (gone)
    throw InputError(
        "run \"{}\" was started in {}, which is gone; give its suite and flags beside --resume",
        run.info.id, original.folder);

  RunFlags flags;
  CLI::App app;
  flags.declare(app);
  std::vector<std::string> words = recipe.arguments();
  std::ranges::reverse(words);
  try {
    app.parse(words);
  } catch (const CLI::ParseError& error) {
    throw InputError("--resume: with the run's own flags, {}", error.what());
  }
  return start(flags, invocation, Recipe::of(app), std::move(run));
}

}  // namespace

void RunFlags::declare(CLI::App& app) {
  cases.declare(app);
  app.add_flag("--dry-run", dry_run, "List the cases, and run none");
  app.add_option("--expected", expected, "Gate on a folder of expected CSVs, or on one CSV")
      ->type_name("PATH");
  app.add_flag("--cold,--ci,--cold-start-latency", cold,
               "Compile, and measure the device's limits, past every cache");
  app.add_option("--save-outputs", save_outputs, "Keep each case's inputs and outputs here")
      ->type_name("DIR");
  app.add_flag("--profile,--export-profiler-trace", profile,
               "Write a Chrome trace of each case into profiles/");
  app.add_option("--profile-dir", profile_dir, "The same, into this folder")->type_name("DIR");
  add_python_option(app, "--python", python,
                    "The Python to run in, or its virtual environment; by default the build's");
  add_artifacts_option(app, artifacts);
  add_db_option(app, db);
  add_format_option(app, format);
  identity.declare(app);
  pytorch.declare(app);
  declare_sharing(app, *this);
}

std::optional<ShardChoice> RunFlags::shard_choice() const {
  return shard.empty() ? pytorch.partition() : parse_shard(shard);
}

std::vector<Case> RunFlags::plan(const std::function<Device()>& best_device) const {
  std::vector<Case> all = cases.cases(best_device);
  pytorch.adjust(all);
  return all;
}

Action declare_run(CLI::App& app) {
  const auto flags = std::make_shared<RunFlags>();
  app.description("Time and check a suite or a model, and store the results");
  flags->declare(app);
  return [flags, &app](const Invocation& invocation) {
    const Recipe recipe = Recipe::of(app);
    return flags->resume.empty() ? start(*flags, invocation, recipe, std::nullopt)
                                 : resume(*flags, invocation, recipe);
  };
}

}  // namespace torchgauge::cli
