#pragma once

#include "harness/protocol/checking.hpp"

namespace torchgauge::worker {

/// Scores a capture's tokens with the C++ model. It keeps the hidden states, and writes each
/// piece's logits straight into the mapped file, a slice of the vocabulary at a time.
protocol::Score::Reply score(const protocol::Score& request);

}  // namespace torchgauge::worker
