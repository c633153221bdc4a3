#include <fmt/ranges.h>

#include "harness/cli/common.hpp"

namespace torchgauge::cli {
namespace {

/// Its subcommands and long flags, and theirs too if `deep`.
std::string words_of(const CLI::App& app, bool deep) {
  std::vector<std::string> words;
  for (const CLI::Option* option : app.get_options()) {
    for (const std::string& name : option->get_lnames()) words.push_back("--" + name);
  }
  for (const CLI::App* command : app.get_subcommands({})) {
    words.push_back(command->get_name());
    if (deep) words.push_back(words_of(*command, deep));
  }
  return fmt::format("{}", fmt::join(words, " "));
}

std::string bash_script(const CLI::App& program) {
  std::string cases;
  for (const CLI::App* command : program.get_subcommands({}))
    cases += fmt::format("    {}) words='{}' ;;\n", command->get_name(), words_of(*command, true));
  return fmt::format(R"(_torchgauge() {{
  local words word=${{COMP_WORDS[COMP_CWORD]}}
  case ${{COMP_WORDS[1]}} in
{}  esac
  if ((COMP_CWORD == 1)); then
    words='{}'
  elif [[ $word != -* ]]; then
    # Where no subcommand fits, the shell offers files.
    ((COMP_CWORD == 2)) && words=$(tr ' ' '\n' <<<"$words" | grep -v '^-') || words=
  fi
  COMPREPLY=($(compgen -W "$words" -- "$word"))
}}
complete -o default -F _torchgauge torchgauge
)",
                     cases, words_of(program, false));
}

}  // namespace

Action declare_completion(CLI::App& app) {
  const auto shell = std::make_shared<std::string>();
  app.description("Print the script that completes commands and flags in a shell");
  app.add_option("shell", *shell, "bash or zsh")->required();
  return [shell, &app](const Invocation& /*invocation*/) {
    if (find_name("shell", *shell, {"bash", "zsh"}) == 1)
      print(
          "(( $+functions[compdef] )) || { autoload -U compinit && compinit; }\n"
          "autoload -U bashcompinit && bashcompinit\n");
    print(bash_script(*app.get_parent()));
    return kExitFine;
  };
}

}  // namespace torchgauge::cli
