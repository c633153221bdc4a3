#include "harness/suite/selection.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <regex>

namespace torchgauge {
namespace {

std::vector<std::regex> compile_all(std::string_view flag,
                                    const std::vector<std::string>& patterns) {
  std::vector<std::regex> compiled;
  for (const std::string& pattern : patterns) {
    try {
      compiled.emplace_back(pattern, std::regex::icase);
    } catch (const std::regex_error& error) {
      throw InputError("{}: \"{}\" is not a regular expression: {}", flag, pattern, error.what());
    }
  }
  return compiled;
}

bool any_matches(const std::vector<std::regex>& patterns, const Series& series,
                 bool by_model_alone) {
  return std::ranges::any_of(patterns, [&](const std::regex& pattern) {
    return std::regex_search(series.model, pattern) ||
           (!by_model_alone && std::regex_search(label(series), pattern));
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
