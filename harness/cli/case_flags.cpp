#include "harness/cli/case_flags.hpp"

#include <algorithm>

#include "harness/cli/common.hpp"

namespace torchgauge::cli {

void CaseFlags::declare(CLI::App& app) {
  app.add_option("suite", suite_, "A YAML suite; not needed with --model")->type_name("FILE");

  for (const Key& key : keys()) {
    const std::string_view fallback =
        fallbacks_.contains(key.name) ? fallbacks_.at(key.name) : key.fallback;
    const std::string help =
        fallback.empty() ? std::string(key.help) : fmt::format("{} [{}]", key.help, fallback);
    // PyTorch's harness has these short forms.
    const std::map<std::string_view, std::string> also{
        {"device", ",-d,--devices"},
        {"threads", ",-t"},
        {"fullgraph", ",--nopython"},
        {"compile_mode", ",--inductor-compile-mode"}};
    const std::string names = flag_of(key) + (also.contains(key.name) ? also.at(key.name) : "");
    std::vector<std::string>& texts = given_[key.name];
    CLI::Option* option = nullptr;
    if (key.takes == Takes::kSwitch) {
      option = app.add_flag_function(
          names, [&texts](std::int64_t count) { texts = {count > 0 ? "true" : "false"}; }, help);
    } else if (key.takes == Takes::kList) {
      option = add_repeated_option(app, names, texts, help)->type_name("LIST");
    } else {
      option = add_repeated_option(app, names, texts, help)
                   ->type_name("VALUE")
                   ->multi_option_policy(CLI::MultiOptionPolicy::Throw);
    }
    option->group("Case flags, which override the suite's keys");
  }

  add_selection_options(app, selection_);
  app.add_flag("--no-skip", ignores_skips_, "Also run what the suite skips");
}

Settings CaseFlags::settings() const {
  Settings flags;
  for (const auto& [name, texts] : given_) {
    for (const std::string& text : texts)
      std::ranges::move(read_flag(key_named(name), text), std::back_inserter(flags[name]));
  }
  return flags;
}

Suite CaseFlags::suite() const {
  Suite suite = suite_.empty() ? Suite{} : read_suite(suite_);
  suite.ignores_skips = ignores_skips_;
  suite.is_for_accuracy = is_for_accuracy_;
  for (const auto& [name, text] : fallbacks_)
    suite.defaults.settings.emplace(name, read_flag(key_named(name), std::string(text)));
  return suite;
}

std::vector<Case> CaseFlags::cases(const std::function<Device()>& best_device) const {
  const auto is_selected = selection_.compile();
  const Settings flags = settings();
  std::vector<Case> cases = expand(suite(), flags, best_device);
  std::erase_if(cases, [&](const Case& spec) { return !is_selected(spec.series); });
  if (cases.empty()) selection_.refuse("`torchgauge run --dry-run` without it lists them");
  return cases;
}

std::vector<AbPair> CaseFlags::ab_pairs(const Settings& a, const Settings& b,
                                        const std::function<Device()>& best_device) const {
  const auto is_selected = selection_.compile();
  const Settings flags = settings();
  if (flags.contains("baseline"))
    throw InputError("--baseline: A is the baseline; choose its backend with --a-set backend=NAME");
  std::vector<AbPair> pairs = expand_ab_pairs(suite(), flags, a, b, best_device);
  std::erase_if(pairs, [&](const AbPair& pair) { return !is_selected(pair.b.series); });
  if (pairs.empty()) selection_.refuse("--dry-run without it lists them");
  return pairs;
}

}  // namespace torchgauge::cli
