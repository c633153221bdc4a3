#pragma once

#include <optional>
#include <stdexcept>
#include <string>

#include "harness/results/status.hpp"
#include "harness/runner/interrupt.hpp"

namespace torchgauge {

/// Ends one case with a row. The run goes on.
class CaseFailure : public std::runtime_error {
 public:
  CaseFailure(Status ending, const std::string& message, std::string output = "")
      : std::runtime_error(message), status(ending), log(std::move(output)) {}

  Status status;
  std::string log;
};

/// Runs a step of a case, and returns how it failed, whatever it threw.
template <typename Step>
std::optional<CaseFailure> attempt(const Step& step) {
  try {
    step();
    return std::nullopt;
  } catch (const Interrupted&) {
    throw;
  } catch (const CaseFailure& failure) {
    return failure;
  } catch (const std::bad_alloc&) {
    return CaseFailure(Status::kOutOfMemory, "the runner ran out of memory");
  } catch (const std::exception& error) {
    return CaseFailure(Status::kFailToRun, error.what());
  }
}

}  // namespace torchgauge
