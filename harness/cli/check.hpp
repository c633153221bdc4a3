#pragma once

#include "harness/cli/source.hpp"

namespace torchgauge::cli {

struct CheckFlags {
  std::string run;
  std::string actual;
  std::string checker = "both";
  Source source;
  std::string expected;
  std::string format;
  bool strict = false;
  bool update = false;
  std::string reason;

  [[nodiscard]] std::optional<std::string> given_reason() const {
    return trim(reason).empty() ? std::nullopt : std::optional(std::string(trim(reason)));
  }
};

/// `check --actual`. Returns the exit code.
int check_csv(const CheckFlags& flags, const Invocation& invocation);

}  // namespace torchgauge::cli
