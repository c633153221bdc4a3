#include "harness/operators/attention.hpp"

#include <algorithm>
#include <array>
#include <string_view>

namespace torchgauge {
namespace {

struct Sign {
  std::string_view in_name;
  std::string_view kernel;
};

/// An operator's name counts, and that of the GPU's kernel, which is all that a replayed graph
/// shows.
constexpr auto kSigns = std::to_array<Sign>({{"flex_attention", "flex"},
                                             {"flex_decoding", "flex"},
                                             {"_scaled_dot_product_flash", "sdpa (flash)"},
                                             {"pytorch_flash::", "sdpa (flash)"},
                                             {"_scaled_dot_product_efficient", "sdpa (efficient)"},
                                             {"fmha_cutlass", "sdpa (efficient)"},
                                             {"_scaled_dot_product_cudnn", "sdpa (cudnn)"},
                                             {"cudnn_generated", "sdpa (cudnn)"},
                                             {"_scaled_dot_product_attention_math", "sdpa (math)"},
                                             {"_safe_softmax", "sdpa (math)"},
                                             {"flash_attn", "flash_attention"}});

bool has(std::string_view name, std::string_view part) {
  return name.find(part) != std::string_view::npos;
}

}  // namespace

std::set<std::string> attention_kernels_in(const std::set<std::string>& event_names) {
  std::set<std::string> kernels;
  bool has_softmax = false;
  for (const std::string& name : event_names) {
    const auto* sign =
        std::ranges::find_if(kSigns, [&](Sign one) { return has(name, one.in_name); });
    if (sign != kSigns.end()) kernels.emplace(sign->kernel);
    has_softmax |= has(name, "softmax") && !has(name, "log_softmax");
  }
  if (kernels.empty() && has_softmax) kernels.emplace("eager");
  return kernels;
}

std::optional<bool> bear_out(const std::set<std::string>& kernels, const std::string& wanted) {
  const std::string family = wanted.starts_with("flash_attention") ? "flash_attention" : wanted;
  if (family != "eager" && family != "sdpa" && family != "flex" && family != "flash_attention")
    return std::nullopt;
  return !kernels.empty() && std::ranges::all_of(kernels, [&](const std::string& kernel) {
    return kernel.starts_with(family);
  });
}

}  // namespace torchgauge
