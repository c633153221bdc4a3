#pragma once

#include "harness/model_files/eager_support.hpp"
#include "harness/model_files/model_sources.hpp"

namespace torchgauge {

/// A checked model, with weights on disk for every backend to map: in the case's dtype, and under
/// the names that transformers gives its parameters.
struct PreparedModel {
  protocol::ModelFiles files;
  protocol::Dimensions dimensions;
  bool untied = false;      ///< The config tied the head, but the checkpoint has one of its own.
  bool lacks_head = false;  ///< The checkpoint has none for the class, so one is drawn.
};

/// Has the reference's worker check a model, and convert or draw its weights if need be.
class ModelLibrary {
 public:
  explicit ModelLibrary(PythonEnvironment& python)
      : python_(python), sources_(python), eager_(python) {}

  [[nodiscard]] PythonEnvironment& python() { return python_; }
  [[nodiscard]] ModelSources& sources() { return sources_; }
  [[nodiscard]] EagerSupport& eager() { return eager_; }

  // Each throws a CaseFailure that names the cause.
  std::optional<protocol::ModelShape> describe(const Case& spec, const protocol::ModelFiles& files,
                                               TimeLimit& limit);
  /// Also checks that the model has room for the case's tokens.
  protocol::Inspect::Reply inspect(const Case& spec, const protocol::ModelFiles& files,
                                   TimeLimit& limit);
  PreparedModel prepare(const Case& spec, protocol::ModelFiles files, TimeLimit& limit);
  /// A prepared model with the case's attention and quantisation, and the weights for that.
  protocol::ModelFiles changed(const Case& spec, const protocol::ModelFiles& files,
                               TimeLimit& limit);

 private:
  fs::path quantized_weights(const Case& spec, const protocol::ModelFiles& files, TimeLimit& limit);
  PreparedModel own_module(const Case& spec, protocol::ModelFiles files, TimeLimit& limit);
  fs::path cached_weights(const Case& spec, const protocol::ModelFiles& files, TimeLimit& limit);

  PythonEnvironment& python_;
  ModelSources sources_;
  EagerSupport eager_;
};

/// With the case's attention and quantisation, but the same checkpoint.
protocol::ModelFiles with_changes(protocol::ModelFiles files, const Case& spec);

/// What a cache key holds of a model: its config and dtype, and any checkpoint's and code's
/// content.
Json key_of(const protocol::ModelFiles& files);

}  // namespace torchgauge
