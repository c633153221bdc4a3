#pragma once

#include "harness/bisect/revisions.hpp"
#include "harness/bisect/search.hpp"
#include "harness/measure/runner.hpp"

namespace torchgauge {

struct BisectPlan {
  Revisions revisions;
  Case spec;
  std::optional<Metric> metric;     ///< Absent for the status.
  bool may_turn_to_status = false;  ///< If the bad end fails.
  double least_percent = 0;
  RunnerOptions options;
  /// The path of the module's file in the repository, if it lies there.
  std::optional<fs::path> module_file;
};

/// What a question's measurements gave.
struct Answer {
  std::optional<std::string> obstacle;  ///< Why a revision could not be built or started.
  std::vector<Result> comparisons;
  JSON_FIELDS(obstacle, comparisons)
};

/// Two folders in which revisions are built, and then compared.
class Workbench {
 public:
  Workbench(const BisectPlan& plan, const fs::path& folder, Progress& progress)
      : plan_(plan),
        progress_(progress),
        trees_{Tree{.folder = folder / "a"}, Tree{.folder = folder / "b"}} {}

  /// With no metric, one short comparison shows the status.
  Answer answer(const Question& question, const std::optional<Metric>& metric);

 private:
  struct Tree {
    fs::path folder;
    std::optional<std::size_t> revision;
    PythonChoice python;
  };

  const Tree& tree_with(std::size_t revision, std::size_t other);
  Case case_in(const Tree& tree, Tools& tools, const Question& question,
               const std::optional<Metric>& metric) const;
  Result compare(const Question& question, const std::optional<Metric>& metric, bool explains);

  const BisectPlan& plan_;
  Progress& progress_;
  std::array<Tree, 2> trees_;
};

}  // namespace torchgauge
