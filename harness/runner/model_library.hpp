#pragma once

#include <map>
#include <memory>
#include <string>
#include <variant>

#include "harness/runner/installation.hpp"
#include "harness/runner/workers.hpp"
#include "harness/suite/case.hpp"

namespace torchgauge {

/// A checked model, with weights on disk in the case's dtype for every backend to map.
struct PreparedModel {
  protocol::ModelFiles files;
  protocol::Dimensions dimensions;
};

/// Turns a case's model into files.
class ModelLibrary {
 public:
  ModelLibrary(const Installation& installation, Workers& workers, Progress& progress)
      : installation_(installation), workers_(workers), progress_(progress) {}

  /// Starts asking the Hub, so that the answer is there when `prepare` needs it.
  void look_up(const Case& spec);

  /// Throws a CaseFailure that names the cause.
  PreparedModel prepare(const Case& spec);

  /// The commit that the Hub resolved the case's model to, if it was asked and did.
  [[nodiscard]] std::optional<std::string> revision(const Case& spec) const;

 private:
  /// A model is resolved once, so that a whole run measures one commit of it.
  using Lookup = std::variant<std::unique_ptr<Client>, protocol::Fetch::Reply, CaseFailure>;

  fs::path folder_of(const Case& spec, TimeLimit& limit);
  protocol::ModelFiles read_files(const Case& spec, TimeLimit& limit);
  fs::path cached_weights(const Case& spec, const protocol::ModelFiles& files, TimeLimit& limit);

  const Installation& installation_;
  Workers& workers_;
  Progress& progress_;
  std::map<Json, Lookup> lookups_;
};

}  // namespace torchgauge
