#pragma once

#include "harness/runner/eager_support.hpp"
#include "harness/suite/case.hpp"

namespace torchgauge {

/// A checked model, with weights on disk for every backend to map: in the case's dtype, and under
/// the names that transformers gives its parameters.
struct PreparedModel {
  protocol::ModelFiles files;
  protocol::Dimensions dimensions;
  bool untied = false;  ///< The config tied the head, but the checkpoint has one of its own.
};

/// Has the reference's worker check a model, and convert or draw its weights if need be.
class ModelLibrary {
 public:
  ModelLibrary(const Installation& installation, Workers& workers, EagerSupport& eager,
               Progress& progress)
      : installation_(installation), workers_(workers), eager_(eager), progress_(progress) {}

  // Each throws a CaseFailure that names the cause.
  protocol::Anatomy describe(const Case& spec, const protocol::ModelFiles& files, TimeLimit& limit);
  /// Also checks that the model has room for the case's tokens.
  protocol::Inspect::Reply inspect(const Case& spec, const protocol::ModelFiles& files,
                                   TimeLimit& limit);
  PreparedModel prepare(const Case& spec, protocol::ModelFiles files, TimeLimit& limit);

 private:
  fs::path cached_weights(const Case& spec, const protocol::ModelFiles& files, TimeLimit& limit);

  const Installation& installation_;
  Workers& workers_;
  EagerSupport& eager_;
  Progress& progress_;
};

/// What a cache key holds of a model: its config and dtype, and any checkpoint's and code's
/// content.
Json key_of(const protocol::ModelFiles& files);

}  // namespace torchgauge
