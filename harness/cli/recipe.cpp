#include "harness/cli/recipe.hpp"

#include "harness/base/secrets.hpp"

namespace torchgauge::cli {

Recipe Recipe::of(const CLI::App& command) {
  Recipe recipe{.folder = std::filesystem::current_path()};
  for (const CLI::Option* option : command.get_options()) {
    const std::string type = option->get_type_name();
    const std::string name =
        option->get_lnames().empty() ? option->get_name() : "--" + option->get_lnames().front();
    for (const std::string& text : option->results()) {
      if (text.empty()) continue;
      const bool is_path = type == "FILE" || type == "DIR" || type == "PATH";
      recipe.options[name].push_back(is_path ? std::filesystem::absolute(text).string() : text);
    }
  }
  return recipe;
}

Recipe Recipe::without(std::initializer_list<const char*> names) const {
  Recipe rest = *this;
  for (const char* name : names) rest.options.erase(name);
  return rest;
}

Recipe Recipe::without_secrets() const {
  Recipe rest = *this;
  for (const auto& [name, texts] : options) {
    if (std::ranges::all_of(texts, [](const std::string& text) { return masked(text) == text; }))
      continue;
    rest.options.erase(name);
    rest.withheld.insert(name);
  }
  return rest;
}

std::vector<std::string> Recipe::arguments() const {
  std::vector<std::string> words;
  for (const auto& [name, texts] : options) {
    for (const std::string& text : texts)
      words.push_back(name.starts_with("--") ? fmt::format("{}={}", name, text) : text);
  }
  return words;
}

}  // namespace torchgauge::cli
