#pragma once

#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "harness/base/secrets.hpp"
#include "harness/process/interrupt.hpp"
#include "harness/results/status.hpp"

namespace torchgauge {

/// Ends one case with a row. The run goes on. Secrets in its words are masked.
class CaseFailure : public std::runtime_error {
 public:
  CaseFailure(Status ending, const std::string& message, std::string_view output = "")
      : std::runtime_error(masked(message)),
        status(ending),
        log_(std::make_shared<std::string>(masked(output))) {}

  [[nodiscard]] const std::string& log() const { return *log_; }

  Status status;

 private:
  std::shared_ptr<const std::string> log_;  // Copying an exception must not throw.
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

/// For a step that a case can do without. `lack` says what its failure costs.
template <typename Step>
void attempt_or_warn(std::string_view lack, std::vector<std::string>& warnings, const Step& step) {
  if (const auto failure = attempt(step))
    warnings.push_back(std::string(lack) + ": " + failure->what());
}

}  // namespace torchgauge
