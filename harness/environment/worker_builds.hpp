#pragma once

#include "harness/base/json.hpp"
#include "harness/process/progress.hpp"
#include "harness/protocol/tools.hpp"

namespace torchgauge {

/// A C++ worker for the torch of another Python than the build's. That is `own_worker` where the
/// two have the same headers and libraries by name, and otherwise one that is built once and then
/// cached. `built` is worker.json.
std::string worker_for(const protocol::Locate::Reply& found, const std::string& own_worker,
                       const Json& built, Progress& progress);

}  // namespace torchgauge
