#pragma once

#include <filesystem>
#include <set>
#include <string>
#include <vector>

namespace torchgauge {

/// A Slurm job array, through sbatch, squeue and scancel. What is left of it is cancelled when this
/// goes.
class JobArray {
 public:
  /// Submits the script once for each task. `options` are sbatch's.
  JobArray(const std::filesystem::path& script, const std::set<std::int64_t>& tasks,
           const std::vector<std::string>& options);
  JobArray(const JobArray&) = delete;
  JobArray& operator=(const JobArray&) = delete;
  ~JobArray();

  [[nodiscard]] const std::string& id() const { return id_; }
  /// Those that are queued or running.
  [[nodiscard]] const std::set<std::int64_t>& unfinished() const { return unfinished_; }

  /// Waits until some more tasks have ended, however they did, and returns them.
  std::set<std::int64_t> await_some();

 private:
  /// The words, for the cluster that took the job.
  [[nodiscard]] std::vector<std::string> on_cluster(std::vector<std::string> words) const;
  [[nodiscard]] std::set<std::int64_t> queued() const;

  std::string id_;
  std::string cluster_;  ///< Empty for the local one.
  std::set<std::int64_t> unfinished_;
};

}  // namespace torchgauge
