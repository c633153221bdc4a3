#pragma once

#include <optional>
#include <set>
#include <string>

// Which attention ran, by the names in a profile.

namespace torchgauge {

/// Such as "sdpa (flash)" or "flex". A softmax with no fused kernel is "eager".
std::set<std::string> attention_kernels_in(const std::set<std::string>& event_names);

/// Whether these kernels are those of the attention that transformers calls `wanted`. Nothing for
/// an attention whose kernels are not known.
std::optional<bool> bear_out(const std::set<std::string>& kernels, const std::string& wanted);

}  // namespace torchgauge
