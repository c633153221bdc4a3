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

std::string content_of(const fs::path& folder) {
  return fs::is_directory(folder) ? folder_fingerprint(folder, cache_folder() / "fingerprints")
                                  : "";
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
  const fs::path torch = found.folders.at("torch");
  const fs::path own_torch = built.at("torch_folder").get<std::string>();
  const std::string& version = found.versions.at("torch");
  const std::string headers = content_of(torch / "include");
  if (version == built.at("torch").get<std::string>() &&
      headers == content_of(own_torch / "include") &&
      content_of(torch / "lib") == content_of(own_torch / "lib"))
    return own_worker;

  // The libraries are loaded from the folder at each start, so their content is no part of the key.
  const fs::path folder = cache_folder() / "workers" /
                          digest(dump_json({torch.string(), version, found.versions.at("torch_git"),
                                            headers, digest(MappedFile(own_worker).bytes())}));
  CacheScope::keep(folder);
  const FileDescriptor lock = lock_folder(folder);
  const fs::path worker = folder / "torchgauge-worker";
  if (!is_intact(worker)) build(found, built, worker, progress);
  return worker;
}

}  // namespace torchgauge
