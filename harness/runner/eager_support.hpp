#pragma once

#include <map>
#include <variant>

#include "harness/runner/installation.hpp"
#include "harness/runner/workers.hpp"

namespace torchgauge {

/// Finds out which models `eager` can run. The C++ model says which keys of a config it has not
/// read, and transformers says whether any of those has an effect.
class EagerSupport {
 public:
  EagerSupport(const Installation& installation, Workers& workers, Progress& progress)
      : installation_(installation), workers_(workers), progress_(progress) {}

  /// Why `eager` declines the model, if it does. Throws a CaseFailure if that cannot be found out.
  /// A model gets one answer for the whole run.
  std::optional<std::string> obstacle(const protocol::ModelFiles& files, TimeLimit& limit);

 private:
  std::optional<std::string> find_obstacle(const protocol::ModelFiles& files, TimeLimit& limit);
  /// Kept in the cache, since starting Python takes seconds.
  protocol::TryKeys::Reply try_keys(const protocol::TryKeys& request, TimeLimit& limit);

  const Installation& installation_;
  Workers& workers_;
  Progress& progress_;
  std::map<Json, std::variant<std::optional<std::string>, CaseFailure>> answers_;
};

}  // namespace torchgauge
