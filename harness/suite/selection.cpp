#include "harness/suite/selection.hpp"

#include <fmt/ranges.h>
#include <re2/re2.h>

#include <algorithm>
#include <memory>

namespace torchgauge {
namespace {

using Patterns = std::vector<std::shared_ptr<const RE2>>;

std::string_view remedy_for(const RE2& pattern) {
  const auto has = [&](const char* part) {
    return pattern.pattern().find(part) != std::string::npos;
  };
  const bool looks_around = pattern.error_code() != RE2::ErrorMissingParen &&
                            (has("(?!") || has("(?=") || has("(?<!") || has("(?<="));
  return looks_around ? "; RE2 has no lookaround, so keep cases with -k and drop others with -x"
                      : "";
}

Patterns compile_all(std::string_view flag, const std::vector<std::string>& patterns) {
  RE2::Options options(RE2::Quiet);
  options.set_case_sensitive(false);
  Patterns compiled;
  for (const std::string& text : patterns) {
    const RE2& pattern = *compiled.emplace_back(std::make_shared<const RE2>(text, options));
    if (!pattern.ok()) {
      throw InputError("{}: \"{}\" is not a regular expression: {}{}", flag, text, pattern.error(),
                       remedy_for(pattern));
    }
  }
  return compiled;
}

bool any_matches(const Patterns& patterns, const Series& series, bool by_model_alone) {
  return std::ranges::any_of(patterns, [&](const auto& pattern) {
    return RE2::PartialMatch(series.model, *pattern) ||
           (!by_model_alone && RE2::PartialMatch(label(series), *pattern));
  });
}

}  // namespace

std::function<bool(const Series&)> Selection::compile() const {
  return [in = compile_all("-k", wanted), out = compile_all("-x", unwanted),
          names = unwanted_models, alone = by_model_alone](const Series& series) {
    return (in.empty() || any_matches(in, series, alone)) && !any_matches(out, series, alone) &&
           std::ranges::count(names, series.model) == 0;
  };
}

void Selection::refuse(std::string_view remedy) const {
  if (unwanted.empty() && unwanted_models.empty())
    throw InputError("-k: no case matches \"{}\"; {}", fmt::join(wanted, "\" or \""), remedy);
  throw InputError("{}: no case is left; {}", wanted.empty() ? "-x" : "-k and -x", remedy);
}

}  // namespace torchgauge
