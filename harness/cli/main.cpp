#include <iostream>
#include <span>

#include "harness/base/secrets.hpp"
#include "harness/cli/common.hpp"
#include "harness/process/interrupt.hpp"

namespace torchgauge::cli {
namespace {

struct CommandEntry {
  const char* name;
  Action (*declare)(CLI::App&);
  const char* example;
};

// clang-format off
constexpr auto kCommands = std::to_array<CommandEntry>({
    {"run", declare_run, "torchgauge run --model HuggingFaceTB/SmolLM2-135M --mode generate --dtype bfloat16"},
    {"ab", declare_ab, "torchgauge ab --model HuggingFaceTB/SmolLM2-135M --b-set max_autotune=true"},
    {"check", declare_check, "torchgauge check --run latest --expected expected"},
    {"report", declare_report, "torchgauge report main~1 --format markdown"},
    {"history", declare_history, "torchgauge history --model Qwen/Qwen3-0.6B --branch main --format csv"},
    {"compare", declare_compare, "torchgauge compare main my-branch --format markdown"},
    {"regressions", declare_regressions, "torchgauge regressions --run latest"},
    {"explain", declare_explain, "torchgauge explain main~1 main"},
    {"bisect", declare_bisect, "torchgauge bisect 3f9c01d2ab --repo ~/pytorch --build ./build-in-place.sh"},
    {"accept", declare_accept, "torchgauge accept 3f9c01d2ab --reason 'the safer softmax'"},
    {"import", declare_import, "torchgauge import run.json --db history.db"},
    {"plan", declare_plan, "torchgauge plan --model Qwen/Qwen3-0.6B --dtype bfloat16 --hardware h100"},
    {"export", declare_export, "torchgauge export --model Qwen/Qwen3-0.6B --to stablehlo --output qwen"},
    {"db", declare_db, "torchgauge db prune --older-than 90"},
    {"cache", declare_cache, "torchgauge cache prune --older-than 30"},
    {"doctor", declare_doctor, "torchgauge doctor --device cuda"},
#ifdef TORCHGAUGE_DASHBOARD
    {"serve", declare_serve, "torchgauge serve --port 8080"},
    {"push", declare_push, "torchgauge push latest --to http://127.0.0.1:8080"},
#endif
    {"completion", declare_completion, "source <(torchgauge completion bash)"},
});
// clang-format on

/// CLI11 would list the words that it did not expect, with no suggestion.
void refuse_leftovers(const CLI::App& app) {
  const std::vector<std::string> leftovers = app.remaining();
  if (leftovers.empty()) return;
  std::vector<std::string> known;
  for (const CLI::Option* option : app.get_options()) known.push_back(option->get_name());
  for (const CLI::App* command : app.get_subcommands({})) known.push_back(command->get_name());
  const std::string word = split(leftovers.front(), '=').front();
  const auto meant = nearest(word, {known.begin(), known.end()});
  throw InputError("unexpected \"{}\"; {}", word,
                   meant ? fmt::format("did you mean \"{}\"?", *meant) : "see --help");
}

int dispatch(std::span<char*> arguments) {
  CLI::App app(
      "Times Hugging Face LLMs on PyTorch, eager against compiled, and checks their accuracy.",
      "torchgauge");
  app.set_version_flag("--version", "torchgauge " TORCHGAUGE_VERSION);
  app.allow_extras()->require_subcommand(0, 1);
  std::map<const CLI::App*, Action> actions;
  for (const CommandEntry& command : kCommands) {
    CLI::App* subcommand = app.add_subcommand(command.name);
    actions[subcommand] = command.declare(*subcommand);
    subcommand->footer(fmt::format("Example:\n  {}", command.example));
  }
  try {
    app.parse(static_cast<int>(arguments.size()), arguments.data());
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? kExitFine : kExitBadInput;
  }
  refuse_leftovers(app);
  if (app.get_subcommands().empty()) {
    std::cerr << app.help();
    return kExitBadInput;
  }
  const CLI::App* chosen = app.get_subcommands().front();
  refuse_leftovers(*chosen);

  Invocation invocation{.program = shell_quote(arguments.front())};
  invocation.command_line = invocation.program;
  for (const char* argument : arguments.subspan(1))
    invocation.command_line += " " + shell_quote(masked(argument));
  return actions.at(chosen)(invocation);
}

int report(const std::exception& error, int exit_code) {
  std::cerr << "torchgauge: " << printable(error.what()) << "\n";
  return exit_code;
}

}  // namespace
}  // namespace torchgauge::cli

int main(int argc, char** argv) {
  using namespace torchgauge;
  mask_standard_error();
  try {
    return cli::dispatch({argv, static_cast<std::size_t>(argc)});
  } catch (const Interrupted& interruption) {
    return cli::report(interruption, interruption.exit_code());
  } catch (const InputError& error) {
    return cli::report(error, cli::kExitBadInput);
  } catch (const std::exception& error) {
    return cli::report(error, cli::kExitBadEnvironment);
  }
}
