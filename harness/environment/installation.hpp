#pragma once

#include <map>
#include <optional>
#include <string>

#include "harness/backends/backends.hpp"
#include "harness/cache/cache_entries.hpp"
#include "harness/process/connection.hpp"

namespace torchgauge {

/// What comes with the program: the Python tools and the hardware profiles.
fs::path share_folder();

/// The major and the minor number of a version such as "2.13.0+cpu".
std::pair<std::int64_t, std::int64_t> release_of(std::string_view version);

// What is said when a GPU vendor's toolkit is missing now, or was when the worker was built.
std::string no_toolkit_message(Device kind);
std::string no_graphs_message(Device kind);

/// Ends the advice about a worker that is missing or does not start.
std::string_view or_unset_the_worker();

struct PythonChoice {
  std::optional<std::string> executable;    ///< In place of the build's.
  std::optional<std::string> leading_path;  ///< Comes first in its `PYTHONPATH`.
  auto operator<=>(const PythonChoice&) const = default;
};

/// What puts a folder first in `PYTHONPATH`.
std::map<std::string, std::string> leading_python_path(const std::string& folder);

/// The worker, the Python tools, and the torch that they share.
class Installation {
 public:
  /// Stands for the version of a C++ compiler that does not run.
  static constexpr std::string_view kNoCompiler = "none";

  /// Throws an EnvironmentError if a part is missing, or torch is not the one the worker was built
  /// for. Another choice than the build's gets a worker for its own torch, which may take
  /// minutes.
  explicit Installation(Progress& progress, const PythonChoice& choice = {});

  [[nodiscard]] Command worker() const {
    return {.arguments = {worker_}, .environment = worker_environment_};
  }
  /// What hosts a backend.
  [[nodiscard]] Command worker_of(const std::string& backend,
                                  const Executables& executables = {}) const;
  [[nodiscard]] Command tool(std::string_view name) const {
    return {.arguments = {python_, tools_ / "run_tool.py", std::string(name)},
            .environment = python_environment_,
            .gets_hub_token = name == "fetch",
            .forks = name == "worker"};
  }

  [[nodiscard]] const std::map<std::string, std::string>& versions() const {
    return found_.versions;
  }
  /// The kind of GPU that this build of torch can drive.
  [[nodiscard]] std::optional<Device> gpu_kind() const { return found_.gpu_kind; }
  /// The folder of that vendor's toolkit.
  [[nodiscard]] std::optional<std::string> toolkit() const { return found_.toolkit; }
  [[nodiscard]] const std::string& python() const { return python_; }
  [[nodiscard]] bool has(const std::string& module) const {
    return found_.folders.contains(module);
  }
  /// If a module that the backend needs is missing, says so, with the command that installs it.
  [[nodiscard]] std::optional<std::string> missing_extra(const BackendKind& backend) const;
  [[nodiscard]] std::optional<std::string> missing_quantizer() const;
  [[nodiscard]] const protocol::Locate::Reply& python_code() const { return found_; }
  /// The folders whose code decides what model a config describes.
  [[nodiscard]] std::vector<fs::path> modeling_folders() const;
  /// The folders whose code decides what a backend's compile produces.
  [[nodiscard]] std::vector<fs::path> compiler_folders(std::string_view backend) const;

 private:
  std::string worker_;
  std::map<std::string, std::string> worker_environment_;
  std::string python_;
  std::map<std::string, std::string> python_environment_;
  fs::path tools_;
  protocol::Locate::Reply found_;
};

}  // namespace torchgauge
