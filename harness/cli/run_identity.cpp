#include "harness/cli/run_identity.hpp"

#include <random>

#include "harness/base/system.hpp"
#include "harness/environment/machine.hpp"
#include "harness/environment/variables.hpp"

namespace torchgauge::cli {

void RunIdentity::declare(CLI::App& app) {
  app.add_option("--run-id", id, "The run's id; by default its start time and a random tag");
  app.add_option("--machine", machine, "The machine's label; by default made from its hardware");
  app.add_option("--commit", commit, "The commit under test; by default torch's");
  // CI passes an empty variable where it has no branch.
  const auto take_branch = [this](const std::string& given) {
    if (given.empty()) return;
    branch = given;
    names_branch = true;
  };
  app.add_option_function<std::string>("--branch", take_branch, "The branch under test")
      ->default_str(branch);
}

void RunIdentity::check() const {
  if (id == "latest")
    throw InputError("--run-id: \"latest\" always means the newest run; choose another");
  for (const auto& [flag, text] : std::map<std::string_view, std::string>{
           {"--run-id", id}, {"--machine", machine}, {"--commit", commit}, {"--branch", branch}}) {
    if (Json::parse(dump_json(text)) != text) throw InputError("{}: it is not UTF-8", flag);
  }
}

RunInfo RunIdentity::describe(const std::map<std::string, std::string>& versions,
                              const Invocation& invocation) const {
  RunInfo info{.id = id.empty() ? new_run_id() : id,
               .started_at = utc_now(),
               .commit = commit.empty() ? versions.at("torch_git") : commit,
               .branch = branch,
               .command = invocation.command_line,
               .machine = describe_machine(),
               .versions = versions,
               .variables = variables_that_move_numbers()};
  info.versions["torchgauge"] = TORCHGAUGE_VERSION;
  if (!machine.empty()) info.machine.name = machine;
  return info;
}

std::string new_run_id() {
  std::string id = fmt::format("{}-{:06x}", utc_now(), std::random_device()() % (1U << 24U));
  std::erase(id, ':');
  return id;
}

}  // namespace torchgauge::cli
