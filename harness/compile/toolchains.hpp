#pragma once

#include "harness/environment/installation.hpp"

namespace torchgauge {

/// Describes the code that really compiles or runs a backend, by its content and not its place.
class Toolchains {
 public:
  explicit Toolchains(const Installation& installation) : installation_(installation) {}

  /// For what goes through Python. It is worked out on first use.
  const Json& of(const std::string& backend);
  /// For the C++ worker, which starts no Python.
  [[nodiscard]] Json libtorch() const;

 private:
  const Installation& installation_;
  std::map<std::string, Json> known_;
};

}  // namespace torchgauge
