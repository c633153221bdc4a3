#include "harness/cli/case_flags.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <regex>

namespace torchgauge::cli {
namespace {

std::regex compile_filter(const std::string& pattern) {
  try {
    return std::regex(pattern, std::regex::icase);
  } catch (const std::regex_error& error) {
    throw InputError("-k: \"{}\" is not a regular expression: {}", pattern, error.what());
  }
}

}  // namespace

void CaseFlags::declare(CLI::App& app) {
  app.add_option("suite", suite_, "A YAML suite; not needed with --model")->type_name("FILE");
  // These take their text whole: CLI11's own lists would cut a name in brackets to pieces.
  const auto collect = [](std::vector<std::string>& texts) {
    return [&texts](const CLI::results_t& given) {
      texts = given;
      return true;
    };
  };
  for (const Key& key : keys()) {
    const std::string help = key.fallback.empty() ? std::string(key.help)
                                                  : fmt::format("{} [{}]", key.help, key.fallback);
    std::vector<std::string>& texts = given_[key.name];
    const bool is_list = key.takes == Takes::kList;
    CLI::Option* option =
        key.takes == Takes::kSwitch
            ? app.add_flag_function(
                  flag_of(key),
                  [&texts](std::int64_t count) { texts = {count > 0 ? "true" : "false"}; }, help)
            : app.add_option(flag_of(key), collect(texts), help)
                  ->type_name(is_list ? "LIST" : "VALUE")
                  ->multi_option_policy(is_list ? CLI::MultiOptionPolicy::TakeAll
                                                : CLI::MultiOptionPolicy::Throw);
    option->group("Case flags, which override the suite's keys");
  }
  app.add_option("-k", collect(filters_), "Only the cases whose label matches; may be repeated")
      ->type_name("REGEX")
      ->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
}

std::vector<Case> CaseFlags::cases(const std::function<Device()>& best_device) const {
  Settings flags;
  for (const auto& [name, texts] : given_) {
    for (const std::string& text : texts)
      std::ranges::move(read_flag(key_named(name), text), std::back_inserter(flags[name]));
  }
  std::vector<std::regex> filters;
  std::ranges::transform(filters_, std::back_inserter(filters), compile_filter);

  std::vector<Case> cases =
      expand(suite_.empty() ? Suite{} : read_suite(suite_), flags, best_device);
  if (filters.empty()) return cases;
  std::erase_if(cases, [&](const Case& spec) {
    return std::ranges::none_of(filters, [&](const std::regex& filter) {
      return std::regex_search(spec.series.model, filter) ||
             std::regex_search(label(spec.series), filter);
    });
  });
  if (cases.empty())
    throw InputError("-k: no case matches \"{}\"; --dry-run without -k lists them",
                     fmt::join(filters_, "\" or \""));
  return cases;
}

}  // namespace torchgauge::cli
