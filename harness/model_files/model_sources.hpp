#pragma once

#include <map>
#include <variant>

#include "harness/environment/python_environment.hpp"
#include "harness/suite/case.hpp"

namespace torchgauge {

/// Finds a case's model in its folder or on the Hub. Each call throws a CaseFailure that names the
/// cause. A model is resolved once, so that a whole run measures one commit of it.
class ModelSources {
 public:
  explicit ModelSources(PythonEnvironment& python) : python_(python) {}

  /// From now on the Hub is not asked, and only what is in the cache is found.
  void stay_offline() { offline_ = true; }

  /// The config, with the suite's keys over it, and no checkpoint.
  protocol::ModelFiles config(const Case& spec, TimeLimit& limit);
  /// The same if it takes no request that has not been made, and else no keys.
  Json config_at_hand(const Case& spec);
  /// The same with the model's own code at hand, if the case uses it.
  protocol::ModelFiles without_weights(Case spec, TimeLimit& limit);
  /// The same with the checkpoint and the model's own code, as far as the case uses them.
  protocol::ModelFiles files(const Case& spec, TimeLimit& limit);

  std::vector<std::int64_t> encode(const Case& spec, const std::string& text, TimeLimit& limit);
  /// No tokens for a model that has no tokenizer. It throws if one cannot be fetched.
  std::vector<std::int64_t> encode_if_possible(const Case& spec, const std::string& text,
                                               TimeLimit& limit);
  std::string decode(const Case& spec, std::vector<std::int64_t> tokens, TimeLimit& limit);

  /// The commit that the Hub resolved the case's model to, if it was asked and did. For a user's
  /// own module, a digest of its file.
  [[nodiscard]] std::optional<std::string> revision(const Case& spec) const;

 private:
  /// Asks a tool, unless it has answered this request before, or failed to.
  template <typename Request>
  const Json& remembered(std::string_view tool, const Request& request, TimeLimit& limit);
  [[nodiscard]] protocol::Fetch config_request(const Case& spec) const;
  protocol::Tokenizer tokenizer(const Case& spec, TimeLimit& limit);

  PythonEnvironment& python_;
  bool offline_ = false;
  std::map<Json, std::variant<Json, CaseFailure>> answers_;
};

}  // namespace torchgauge
