#include "harness/measure/attention_check.hpp"

#include <fmt/ranges.h>

#include "harness/operators/attention.hpp"

namespace torchgauge {

std::optional<std::string> check_attention(const Case& spec, const Timing& timing) {
  const std::optional<std::string>& wanted = spec.compile.attention;
  if (!wanted) return std::nullopt;
  if (timing.profiles.empty()) {
    throw Error("nothing shows that {} attention ran, since the profile failed: {}", *wanted,
                timing.profile_failure.value_or(""));
  }
  const std::set<std::string>& seen = timing.attention_kernels;
  const std::optional<bool> ran = bear_out(seen, *wanted);
  if (ran == true) return std::nullopt;
  const std::string shown =
      seen.empty() ? "no attention" : fmt::format("{}", fmt::join(seen, " and "));
  const bool is_compiled = spec.kind().compiles != Compiles::kNever;
  if (is_compiled && wanted == "eager" && bear_out(seen, "sdpa") == true)
    return fmt::format("Inductor fused the eager attention into {}", shown);
  std::string finding =
      fmt::format("the case has {} attention, and its profile shows {}", *wanted, shown);
  // A generated kernel has no name there under cpp_wrapper.
  if (!ran || (seen.empty() && spec.compile.cpp_wrapper)) return finding;
  throw Error("{}", finding);
}

}  // namespace torchgauge
