#include "harness/environment/installation.hpp"

#include <fmt/ranges.h>

#include "harness/environment/worker_builds.hpp"

namespace torchgauge {
namespace {

/// The first line of `--version` from the compiler that Inductor will call.
std::string compiler_version() {
  Process compiler({.arguments = {environment_variable("CXX").value_or("g++"), "--version"}});
  return compiler.read_line(Seconds(10)).value_or(std::string(Installation::kNoCompiler));
}

std::string_view toolkit_remedy(Device kind) {
  return kind == Device::kRocm ? "install ROCm, or name its folder in ROCM_PATH"
                               : "install the CUDA Toolkit, or name its folder in CUDA_HOME";
}

fs::path bin_folder() { return fs::read_symlink("/proc/self/exe").parent_path(); }

std::vector<std::string> compiler_modules(std::span<const BackendKind> backends) {
  std::vector<std::string> modules{"torch", "transformers", "triton", "torchao"};
  for (const BackendKind& backend : backends)
    std::ranges::copy(backend.modules, std::back_inserter(modules));
  return modules;
}

std::map<std::string, std::string> leading_library_path(std::vector<std::string> folders) {
  if (folders.empty()) return {};
  if (const auto others = environment_variable("LD_LIBRARY_PATH")) folders.push_back(*others);
  return {{"LD_LIBRARY_PATH", fmt::format("{}", fmt::join(folders, ":"))}};
}

}  // namespace

std::pair<std::int64_t, std::int64_t> release_of(std::string_view version) {
  std::vector<std::string> parts = split(version, '.');
  parts.resize(2);
  return {parse_integer(parts[0]).value_or(0), parse_integer(parts[1]).value_or(0)};
}

fs::path share_folder() { return bin_folder().parent_path() / "share/torchgauge"; }

std::string no_toolkit_message(Device kind) {
  return fmt::format("aot_inductor cannot compile for {} with no toolkit; {}", name_of(kind),
                     toolkit_remedy(kind));
}

std::string no_graphs_message(Device kind) {
  return fmt::format(
      "the worker was built with no toolkit, so eager and aot_inductor have no cudagraphs; {}, and "
      "run scripts/setup again",
      toolkit_remedy(kind));
}

std::string_view or_unset_the_worker() {
  return environment_variable("TORCHGAUGE_WORKER") ? ", or unset TORCHGAUGE_WORKER" : "";
}

std::map<std::string, std::string> leading_python_path(const std::string& folder) {
  const std::optional<std::string> others = environment_variable("PYTHONPATH");
  return {{"PYTHONPATH", others ? folder + ":" + *others : folder}};
}

Installation::Installation(Progress& progress, const PythonChoice& choice) {
  const bool is_chosen = choice != PythonChoice{};
  if (choice.leading_path) python_environment_ = leading_python_path(*choice.leading_path);
  const fs::path share = share_folder();
  worker_ = environment_variable("TORCHGAUGE_WORKER").value_or(bin_folder() / "torchgauge-worker");
  tools_ = share / "python";
  for (const fs::path& part : {fs::path(worker_), share / "worker.json", tools_}) {
    if (!fs::exists(part))
      throw EnvironmentError("{} is missing; scripts/setup builds it{}", part.string(),
                             part == worker_ ? or_unset_the_worker() : "");
  }
  const Json built = read_json_object(share / "worker.json");
  // A wheel belongs to the environment that it is installed in, and not the one it was built in.
  const bool from_wheel = built.value("wheel", false);
  const fs::path neighbour = bin_folder() / "python3";
  python_ = choice.executable.value_or(from_wheel && fs::exists(neighbour)
                                           ? neighbour.string()
                                           : built.at("python").get<std::string>());
  const std::string rebuild =
      from_wheel
          ? fmt::format(
                "{} -m pip install --no-build-isolation --force-reinstall --no-deps CHECKOUT",
                shell_quote(python_))
          : fmt::format("{} --python {}",
                        shell_quote(built.at("source").get<std::string>() + "/scripts/setup"),
                        shell_quote(python_));

  TimeLimit limit{.allowed = Seconds(120)};
  try {
    Connection locate(tool("locate"), progress);
    locate.post(protocol::Locate{.packages = compiler_modules(built_in_backends())});
    const std::string compiler = compiler_version();
    found_ = locate.await<protocol::Locate>(limit);
    found_.versions["compiler"] = compiler;
  } catch (const CaseFailure& failure) {
    throw EnvironmentError("{} does not run: {}{}", python_, failure.what(),
                           is_chosen ? "" : "; scripts/setup builds against another");
  }
  if (!found_.folders.contains("torch"))
    throw EnvironmentError("{} has no torch; install it{}", python_,
                           is_chosen ? "" : ", then run " + rebuild);

  const auto describe = [](const std::string& version, const std::string& git,
                           const std::string& place) {
    return fmt::format("torch {} ({:.10}) in {}", version, git,
                       fs::weakly_canonical(place).string());
  };
  const std::string& torch = found_.versions.at("torch");
  const std::string& folder = found_.folders.at("torch");
  const bool moves = from_wheel && !is_chosen;
  std::vector<std::string> libraries = found_.library_folders;
  // Any torch with the same headers can stand in for the one that a worker was linked to.
  if (moves || is_chosen) libraries.insert(libraries.begin(), folder + "/lib");
  worker_environment_ = leading_library_path(std::move(libraries));
  const std::string wanted = describe(built.at("torch"), built.at("torch_git"),
                                      moves ? folder : built.at("torch_folder").get<std::string>());
  const std::string present = describe(torch, found_.versions.at("torch_git"), folder);
  if (present != wanted && is_chosen) {
    worker_ = worker_for(found_, worker_, built, progress);
  } else if (present != wanted) {
    throw EnvironmentError("the worker was built for {}, but {} has {}; rebuild it with {}", wanted,
                           python_, present, rebuild);
  }
}

Command Installation::worker_of(const std::string& backend, const Executables& executables) const {
  const Host host = kind_of(backend, executables).host;
  if (host == Host::kExecutable) {
    Command own{.arguments = executables.at(backend), .environment = python_environment_};
    own.environment["TORCHGAUGE_PYTHON"] = python_;
    return own;
  }
  if (host == Host::kOwnTool) return tool("runtimes." + backend);
  return host == Host::kCpp ? worker() : tool("worker");
}

std::optional<std::string> Installation::missing_extra(const BackendKind& backend) const {
  if (std::ranges::all_of(backend.modules, [&](const std::string& name) { return has(name); }))
    return std::nullopt;
  // Naming torch keeps pip from replacing it.
  const std::string& torch = versions().at("torch");
  return fmt::format(
      "{} is an optional extra, which is not installed; run: {} -m pip install {} torch=={}",
      backend.name, shell_quote(python_),
      fmt::format(fmt::runtime(backend.requirements),
                  release_of(torch).second - backend.release_lag),
      split(torch, '+').front());
}

std::optional<std::string> Installation::missing_quantizer() const {
  if (has("torchao") && (!versions().contains("torchao") ||
                         release_of(versions().at("torchao")) >= release_of("0.18")))
    return std::nullopt;
  return fmt::format(
      "quantize needs torchao 0.18 or newer, an optional extra that is not installed; run: {} -m "
      "pip install 'torchao>=0.18'",
      shell_quote(python_));
}

std::vector<fs::path> Installation::modeling_folders() const {
  std::vector<fs::path> folders{tools_ / "torchgauge/modeling"};
  if (has("transformers")) folders.emplace_back(found_.folders.at("transformers"));
  return folders;
}

std::vector<fs::path> Installation::compiler_folders(std::string_view backend) const {
  std::vector<fs::path> folders{tools_ / "torchgauge/compile", tools_ / "torchgauge/modeling"};
  for (const std::string& module : compiler_modules(std::array{kind_of(backend)})) {
    if (has(module)) folders.emplace_back(found_.folders.at(module));
  }
  return folders;
}

}  // namespace torchgauge
