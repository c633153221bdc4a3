#pragma once

#include "harness/protocol/messages.hpp"

namespace torchgauge::worker {

/// Scores a capture's tokens with the C++ model. Memory stays bounded: it takes a row of the batch
/// and a slice of the vocabulary at a time, and writes straight into the mapped file.
protocol::Score::Reply score(const protocol::Score& request);

}  // namespace torchgauge::worker
