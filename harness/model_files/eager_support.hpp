#pragma once

#include <map>
#include <variant>

#include "harness/environment/python_environment.hpp"

namespace torchgauge {

/// Finds out which models `eager` can run. The C++ model says which keys of a config it has not
/// read, and transformers says whether any of those has an effect.
class EagerSupport {
 public:
  explicit EagerSupport(PythonEnvironment& python) : python_(python) {}

  /// Why `eager` declines the model, if it does. Throws a CaseFailure if that cannot be found out.
  /// A model gets one answer for the whole run.
  std::optional<std::string> obstacle(const protocol::ModelFiles& files, TimeLimit& limit);

 private:
  std::optional<std::string> find_obstacle(const protocol::ModelFiles& files, TimeLimit& limit);
  /// Kept in the cache, since starting Python takes seconds.
  protocol::TryKeys::Reply try_keys(const protocol::TryKeys& request, TimeLimit& limit);

  PythonEnvironment& python_;
  std::map<Json, std::variant<std::optional<std::string>, CaseFailure>> answers_;
};

}  // namespace torchgauge
