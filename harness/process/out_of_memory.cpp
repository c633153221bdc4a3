#include "harness/process/out_of_memory.hpp"

#include <algorithm>
#include <array>
#include <ranges>

#include "harness/base/text.hpp"

namespace torchgauge {
namespace {

bool says_so(std::string_view text) {
  // The last of them follows "CUDA error", "Triton Error [CUDA]" and their like.
  constexpr std::array kPhrases{
      "can't allocate memory", "cuda out of memory", "hip out of memory",    "ran out of memory",
      "_error_out_of_memory",  "erroroutofmemory",   "_status_alloc_failed", "statusallocfailed",
      "_allocation_failed",    "std::bad_alloc",     ": out of memory"};
  const std::string lower = lower_case(text);
  return std::ranges::any_of(
      kPhrases, [&](const char* phrase) { return lower.find(phrase) != std::string::npos; });
}

}  // namespace

std::optional<std::string> out_of_memory_words(std::string_view message, std::string_view log) {
  if (says_so(message)) return std::string(message);
  // Any other error may follow a shortage that the worker got over.
  if (message.find("API call failed") == std::string_view::npos) return std::nullopt;
  const std::vector<std::string> lines = split(log, '\n');
  const auto found = std::ranges::find_if(lines, says_so);
  return found == lines.end() ? std::nullopt : std::optional(*found);
}

bool says_device_is_taken(std::string_view message) {
  return message.find("busy or unavailable") != std::string_view::npos;
}

}  // namespace torchgauge
