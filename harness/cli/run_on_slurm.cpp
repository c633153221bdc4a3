#include "harness/base/files.hpp"
#include "harness/cli/run_outlets.hpp"
#include "harness/process/interrupt.hpp"
#include "harness/slurm/shard_jobs.hpp"

namespace torchgauge::cli {
namespace {

std::int64_t count_shards(const RunRequest& request, const std::vector<Case>& cases) {
  if (request.resumed) {
    const std::optional<Shards>& shards = request.resumed->info.shards;
    if (!shards)
      throw InputError("--slurm: run \"{}\" has no shards; resume it where it began",
                       request.resumed->info.id);
    return shards->count;
  }
  if (request.flags.slurm.shards > 0) return request.flags.slurm.shards;
  std::set<std::string> models;
  for (const Case& spec : cases) {
    if (!spec.skip_reason) models.insert(spec.series.model);
  }
  return std::clamp<std::int64_t>(std::ssize(models), 1, kMaxShards);
}

ShardJobs jobs_for(const RunRequest& request, const std::vector<Case>& cases) {
  const RunFlags& flags = request.flags;
  ShardJobs jobs{.run_id = request.resumed ? request.resumed->info.id : flags.identity.id,
                 .count = count_shards(request, cases),
                 .command = {fs::read_symlink("/proc/self/exe"), "run"},
                 .sbatch_options = flags.slurm.options};
  if (jobs.run_id.empty()) jobs.run_id = new_run_id();
  std::string name = "run-" + jobs.run_id;
  std::ranges::replace_if(
      name, [](unsigned char c) { return std::isalnum(c) == 0 && c != '.'; }, '-');
  jobs.folder = fs::absolute(flags.slurm.folder) / name;
  const Recipe own = request.recipe.without(
      {"--slurm", "--shards", "--sbatch-option", "--slurm-dir", "--output", "--output-directory"});
  std::ranges::move(own.arguments(), std::back_inserter(jobs.command));
  return jobs;
}

}  // namespace

int run_on_slurm(const RunRequest& request) {
  RunOutlets outlets(request);
  // This only checks the suite. Each node finds its own device, which may not be this machine's.
  const std::vector<Case> cases = request.flags.plan([] { return Device::kCpu; });
  const ShardJobs jobs = jobs_for(request, cases);
  Store store = Store::create(request.flags.db);
  if (!request.resumed && store.find_info(jobs.run_id))
    throw InputError("{}: already has a run \"{}\"; choose another --run-id, or --resume it",
                     request.flags.db, jobs.run_id);
  if (!request.resumed && jobs.has_begun())
    throw InputError(
        "{}: has the shards of an earlier run; import them, remove them, or choose another "
        "--run-id",
        jobs.folder.string());
  outlets.prepare(cases);
  outlets.begin();

  const auto finish = [&]() -> std::optional<int> {
    const std::optional<Run> run = store.find_run(jobs.run_id);
    if (!run) return std::nullopt;
    store.save_recipe(jobs.run_id, request.recipe.without_secrets());
    return outlets.finish(*run);
  };
  catch_interrupts();
  try {
    jobs.run(store);
  } catch (const Interrupted&) {
    finish();
    throw;
  }
  if (const auto exit_code = finish()) return *exit_code;
  throw EnvironmentError("no shard reported; their logs are in {}", jobs.folder.string());
}

}  // namespace torchgauge::cli
