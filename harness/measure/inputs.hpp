#pragma once

#include "harness/base/files.hpp"
#include "harness/protocol/messages.hpp"
#include "harness/suite/case.hpp"

// The seeded inputs of a workload, which are the same for every backend.

namespace torchgauge {

using TokenRows = std::vector<std::vector<std::int64_t>>;

TokenRows random_prompts(const Case& spec, const protocol::Dimensions& dimensions);

/// The text's tokens in every row.
TokenRows text_prompts(const Case& spec, const protocol::Dimensions& dimensions,
                       const std::vector<std::int64_t>& tokens);

/// Writes the model's other inputs, spread evenly from -1 to 1, as log-mel features are.
void write_inputs(const Case& spec, const protocol::Dimensions& dimensions, const fs::path& path);

}  // namespace torchgauge
