#include "harness/environment/worker_builds.hpp"

#include "harness/base/digest.hpp"
#include "harness/cache/cache_limit.hpp"
#include "harness/cache/file_digests.hpp"
#include "harness/cache/fingerprint.hpp"
#include "harness/environment/installation.hpp"
#include "harness/environment/machine.hpp"
#include "harness/process/run_command.hpp"

namespace torchgauge {
namespace {

/// All that linking to it depends on. The libraries' code is loaded at each start.
Json interface_of(const fs::path& torch) {
  std::set<std::string> libraries;
  std::error_code absent;
  for (const fs::directory_entry& file : fs::directory_iterator(torch / "lib", absent))
    libraries.insert(file.path().filename());
  const fs::path headers = torch / "include";
  return {libraries, fs::is_directory(headers)
                         ? folder_fingerprint(headers, cache_folder() / "fingerprints")
                         : ""};
}

void build(const protocol::Locate::Reply& found, const Json& built, const fs::path& worker,
           Progress& progress) {
  const fs::path source = built.at("source").get<std::string>();
  if (!fs::exists(source / "CMakeLists.txt")) {
    throw EnvironmentError(
        "the torch of {} needs a worker of its own, and the sources in {} are gone",
        found.executable, source.string());
  }
  progress.stage(fmt::format("building a worker for torch {}, once", found.versions.at("torch")));
  trim_cache();
  const TemporaryFolder tree(cache_folder() / "workers");
  const auto show = [&](const std::string& line) { progress.detail(line); };
  const std::string cmake = built.at("cmake");
  Command configure{.arguments = {cmake, "-S", source, "-B", tree.path(),
                                  "-DPython_EXECUTABLE=" + found.executable,
                                  "-DTORCHGAUGE_DASHBOARD=OFF"}};
  configure.environment = leading_python_path(fs::path(found.folders.at("torch")).parent_path());
  for (const Json& option : built.at("options")) configure.arguments.push_back(option);
  run_command(configure, show);
  run_command({.arguments = {cmake, "--build", tree.path(), "--target", "torchgauge-worker",
                             "--parallel", std::to_string(describe_machine().cores)}},
              show);
  seal_into(worker, tree.path() / "bin/torchgauge-worker", {{"torch", found.versions.at("torch")}});
}

}  // namespace

std::string worker_for(const protocol::Locate::Reply& found, const std::string& own_worker,
                       const Json& built, Progress& progress) {
  const Json needed = interface_of(found.folders.at("torch"));
  if (needed == interface_of(built.at("torch_folder").get<std::string>())) return own_worker;

  const fs::path folder = cache_folder() / "workers" /
                          digest(dump_json({needed, digest(MappedFile(own_worker).bytes())}));
  CacheScope::keep(folder);
  const FileDescriptor lock = lock_folder(folder);
  const fs::path worker = folder / "torchgauge-worker";
  if (!is_intact(worker)) build(found, built, worker, progress);
  return worker;
}

}  // namespace torchgauge
